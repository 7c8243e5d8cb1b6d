"""Checks that need a real GPU. They run from the folder that `make gpu-bundle` makes."""
