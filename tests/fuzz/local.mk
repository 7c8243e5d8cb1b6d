# Each target is a libFuzzer entry point. `make check` drives it briefly from a fixed seed;
# `make fuzz` needs clang, and runs it under libFuzzer for FUZZ_SECONDS.
fuzz_targets = tests/fuzz/fuzz_pattern tests/fuzz/fuzz_settings
check_PROGRAMS += $(fuzz_targets)
TESTS += $(fuzz_targets)

FUZZ_DRIVER = tests/fuzz/driver.c tests/fuzz/fuzz.h
tests_fuzz_fuzz_pattern_SOURCES = tests/fuzz/fuzz_pattern.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_pattern_LDADD = src/base/libbase.la
tests_fuzz_fuzz_settings_SOURCES = tests/fuzz/fuzz_settings.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_settings_LDADD = src/base/libbase.la

FUZZ_SECONDS = 60
CLEANFILES += tests/fuzz/*.libfuzzer

.PHONY: fuzz
fuzz:
	$(MKDIR_P) tests/fuzz
	for target in $(fuzz_targets); do \
	    clang -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	        -I. $(AM_CPPFLAGS) $(srcdir)/$$target.c $(srcdir)/src/base/*.c -o $$target.libfuzzer && \
	    $$target.libfuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -close_fd_mask=2 \
	        -verbosity=0 -print_final_stats=1 || exit 1; \
	done
