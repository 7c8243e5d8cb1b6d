check_PROGRAMS += tests/bench/scale
tests_bench_scale_LDADD = $(DRIVER_LIBS)
tests_bench_scale_DEPENDENCIES = $(DRIVER_STAND_IN)

BENCH_CXX_FILES = \
	tests/bench/allocators.cpp \
	tests/bench/meter.cpp \
	tests/bench/peer_rmm.cpp \
	tests/bench/peers.cu \
	tests/bench/scenarios.cu
BENCH_NV_FILES = $(addsuffix .nv.o,$(basename $(BENCH_CXX_FILES)))
NVCC_BUILT += tests/bench/allocators

# RMM is among the peers once `make rmm` has fetched it. Its own copy of CCCL must come first.
RMM_DIR = rmm
RMM_PACKAGE = librmm-cu13==26.10.0
# No * here: in `make rmm bench`, make would match it against the folder as it was before the fetch.
RMM_FILES = $(wildcard $(RMM_DIR)/librmm/lib64/librmm.so \
	$(RMM_DIR)/rapids_logger/lib64/librapids_logger.so)
RMM_INCLUDES = librmm/include/rapids librmm/include rapids_logger/include
RMM_COMPILE = -DHAVE_RMM -std=c++20 -DNDEBUG $(RMM_INCLUDES:%=-I$(RMM_DIR)/%)

$(BENCH_NV_FILES): NVCC_EXTRA = -O2
tests/bench/peer_rmm.nv.o: NVCC_EXTRA += $(if $(RMM_FILES),$(RMM_COMPILE))
tests/bench/peer_rmm.nv.o: $(RMM_FILES)
tests/bench/allocators: $(BENCH_NV_FILES)
	$(NVCC_LINK) $^ -ldl $(foreach file,$(RMM_FILES),-Xlinker $(file))

BENCH_PYTHON_FILES = \
	tests/bench/__init__.py \
	tests/bench/__main__.py \
	tests/bench/catalog.py \
	tests/bench/chart.py \
	tests/bench/measure.py \
	tests/bench/server.py \
	tests/bench/tables.py \
	tests/bench/targets.py \
	tests/bench/training.py

EXTRA_DIST += $(BENCH_CXX_FILES) $(BENCH_PYTHON_FILES) \
	tests/bench/allocator.h tests/bench/meter.h tests/bench/scenario.h \
	tests/bench/instructions.py tests/bench/merge.py tests/bench/test_results.py
TESTS += tests/bench/test_results.py
BUNDLE_BUILT += tests/bench/scale
BUNDLE_COPIED += $(BENCH_PYTHON_FILES)

.PHONY: rmm bench bench-instructions
rmm:
	python3 -m pip install --quiet --upgrade --target $(RMM_DIR) $(RMM_PACKAGE)

bench: gpu-bundle
	$(BUNDLE)/bench $(BENCH_FLAGS)

bench-instructions: libgpushim.la tests/bench/scale
	python3 $(srcdir)/tests/bench/instructions.py $(BENCH_FLAGS)
