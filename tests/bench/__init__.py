"""The benchmark: gpushim beside other GPU allocators. It runs from the GPU bundle."""
