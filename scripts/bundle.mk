# `make gpu-bundle`: one folder to copy to a GPU node. Files keep their place in the tree.
# A folder adds what it builds to BUNDLE_BUILT, and what it ships as it is to BUNDLE_COPIED.
BUNDLE = gpushim-bundle
BUNDLE_BUILT =
BUNDLE_COPIED =

if HAVE_NVCC
BUNDLE_NVCC_BUILT = $(NVCC_BUILT)
BUNDLE_LIB_FILES = $(RMM_FILES) \
	$(firstword $(wildcard $(CUDA_DIR)/lib*/libcudart.so.?? $(CUDA_DIR)/lib/*/libcudart.so.??))
endif

EXTRA_DIST += scripts/bundle.sh scripts/portable.sh scripts/symbols.sh scripts/sysroot.py

# The lists are still growing here, so they are read only when the rule runs.
.PHONY: gpu-bundle portable-bundle cuda-runtimes clean-bundle
gpu-bundle:
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory libgpushim.la $(BUNDLE_BUILT) $(BUNDLE_NVCC_BUILT)
	@STRIP='$(STRIP)' $(srcdir)/scripts/bundle.sh $(BUNDLE) \
		--lib .libs/libgpushim.so $(BUNDLE_LIB_FILES) \
		--built $(BUNDLE_BUILT) $(BUNDLE_NVCC_BUILT) \
		--runtimes $(wildcard runtimes/*/lib/libcudart.so.*) \
		--copied $(BUNDLE_COPIED)

cuda-runtimes:
	@bash -ec '. "$$0"; for v in 11.8 12.9 13.0; do fetch_cuda_runtime runtimes/$$v $$v; done' \
		$(srcdir)/scripts/packages.sh

# The same bundle with NVIDIA's runtimes, and with a library and command that run on glibc 2.28.
portable-bundle: cuda-runtimes
	@MAKE='$(MAKE)' CC='$(CC)' $(srcdir)/scripts/portable.sh portable --with-cuda='$(CUDA_DIR)' \
		CFLAGS='$(CFLAGS)' $(WERROR:-Werror=--enable-werror)
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory gpu-bundle
	@cp portable/.libs/libgpushim.so $(BUNDLE)/lib/
	@$(STRIP) -o $(BUNDLE)/bin/gpushim portable/bin/gpushim

clean-local: clean-bundle
clean-bundle:
	rm -rf $(BUNDLE) portable runtimes
