noinst_PROGRAMS += examples/driver_api
examples_driver_api_LDADD = $(DRIVER_LIBS)
examples_driver_api_DEPENDENCIES = $(DRIVER_STAND_IN)

noinst_PROGRAMS += examples/warm_up
examples_warm_up_LDADD = $(DRIVER_LIBS)
examples_warm_up_DEPENDENCIES = $(DRIVER_STAND_IN)
EXTRA_DIST += examples/warm_up.py

# Each is built with nvcc's defaults, and again in the two other ways that programs are.
CU_EXAMPLES = examples/vector_add examples/thrust_sort examples/columns
CU_EXAMPLES_PER_THREAD = $(CU_EXAMPLES:%=%-per-thread)
CU_EXAMPLES_SHARED = $(CU_EXAMPLES:%=%-shared)
NVCC_BUILT += $(CU_EXAMPLES) $(CU_EXAMPLES_PER_THREAD) $(CU_EXAMPLES_SHARED)

$(CU_EXAMPLES) $(CU_EXAMPLES_PER_THREAD): %: %.nv.o
	$(NVCC_LINK) $<
$(CU_EXAMPLES_SHARED): %-shared: %.nv.o
	$(NVCC_LINK) $< -cudart shared

EXTRA_DIST += examples/example.h examples/columns.cuh $(CU_EXAMPLES:%=%.cu)
BUNDLE_BUILT += examples/driver_api

if HAVE_NVCC
DEMO_EXAMPLE = examples/thrust_sort
else
DEMO_EXAMPLE = examples/driver_api
endif

EXTRA_DIST += scripts/demo.sh
.PHONY: demo
demo: libgpushim.la examples/driver_api
	@MAKE='$(MAKE)' $(srcdir)/scripts/demo.sh $(DEMO_EXAMPLE)
