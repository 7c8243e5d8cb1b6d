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

EXTRA_DIST += bootstrap scripts/bundle.sh scripts/demo.sh scripts/packages.sh

# The lists are still growing here, so they are read only when the rule runs.
.PHONY: gpu-bundle clean-bundle
gpu-bundle:
	@$(MAKE) $(AM_MAKEFLAGS) --no-print-directory libgpushim.la $(BUNDLE_BUILT) $(BUNDLE_NVCC_BUILT)
	@STRIP='$(STRIP)' $(srcdir)/scripts/bundle.sh $(BUNDLE) \
		--lib .libs/libgpushim.so $(BUNDLE_LIB_FILES) \
		--built $(BUNDLE_BUILT) $(BUNDLE_NVCC_BUILT) \
		--copied $(BUNDLE_COPIED)

clean-local: clean-bundle
clean-bundle:
	rm -rf gpushim-bundle
