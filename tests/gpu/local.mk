GPU_TESTS = tests/gpu/planted tests/gpu/sites-debug \
	tests/gpu/stress tests/gpu/runtime tests/gpu/ordered_free tests/gpu/overlap
GPU_TESTS += tests/gpu/timed
NVCC_BUILT += $(GPU_TESTS)

$(GPU_TESTS): %: %.nv.o
	$(NVCC_LINK) $<

tests/gpu/sites-debug.nv.o: NVCC_EXTRA = -g -O2

check_LTLIBRARIES += tests/gpu/witness.la
tests_gpu_witness_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_gpu_witness_la_LIBADD = -ldl

check_PROGRAMS += tests/gpu/any_runtime
tests_gpu_any_runtime_LDADD = $(DRIVER_LIBS) -ldl
tests_gpu_any_runtime_DEPENDENCIES = $(DRIVER_STAND_IN)
BUNDLE_BUILT += tests/gpu/any_runtime

# Plain PTX, since older runtimes know neither this nvcc's compression nor its machine code.
NVCC_BUILT += tests/gpu/any_runtime.fatbin
EXTRA_DIST += tests/gpu/any_runtime_kernel.cu
tests/gpu/any_runtime.fatbin: tests/gpu/any_runtime_kernel.cu
	$(NVCC_LINK) --fatbin --no-compress -gencode arch=compute_75,code=compute_75 $<

GPU_PYTHON_FILES = \
	tests/gpu/__init__.py \
	tests/gpu/__main__.py \
	tests/gpu/bundle.py \
	tests/gpu/harness.py \
	tests/gpu/suite_cluster.py \
	tests/gpu/suite_command.py \
	tests/gpu/suite_debugging.py \
	tests/gpu/suite_examples.py \
	tests/gpu/suite_frameworks.py \
	tests/gpu/suite_kernels.py \
	tests/gpu/suite_safety.py \
	tests/gpu/suite_serialize.py \
	tests/gpu/suite_trace.py \
	tests/gpu/suite_versions.py \
	tests/gpu/apps/cupy_app.py \
	tests/gpu/apps/jax_app.py \
	tests/gpu/apps/torch_app.py \
	tests/gpu/apps/torch_ranges_app.py \
	tests/gpu/apps/triton_app.py

EXTRA_DIST += tests/gpu/pattern.cuh $(GPU_TESTS:%=%.cu) $(GPU_PYTHON_FILES)
BUNDLE_BUILT += tests/gpu/witness.la
BUNDLE_COPIED += $(GPU_PYTHON_FILES)
