# Rules for the programs that nvcc builds. It is slow, so `make` and `make check` leave them out.
# A folder lists its programs in NVCC_BUILT, and the other files that nvcc reads in EXTRA_DIST.
NVCC_BUILT =
NVCC_SHOW = @$(MKDIR_P) $(@D); $(AM_V_P) && set -x || echo "  NVCC     $@";
NVCC_COMPILE = $(NVCC_SHOW) $(NVCC) $(NVCC_WARNINGS) $(NVCCFLAGS) -MMD -MP -MF $@.d -c -o $@ $<
NVCC_LINK = $(NVCC_SHOW) $(NVCC) $(NVCCFLAGS) -o $@
NVCC_WARNINGS = -Xcompiler -Wall,-Wextra $(WERROR:-Werror=-Werror all-warnings)
NVCC_OUTPUT = examples/*.nv.o* tests/*/*.nv.o*

%.nv.o: %.cu
	$(NVCC_COMPILE) $(NVCC_EXTRA)
%.nv.o: %.cpp
	$(NVCC_COMPILE) $(NVCC_EXTRA)
%-per-thread.nv.o: %.cu
	$(NVCC_COMPILE) --default-stream per-thread

-include $(wildcard $(NVCC_OUTPUT:%*=%.d))

CLEANFILES += $(NVCC_BUILT) $(NVCC_OUTPUT)
