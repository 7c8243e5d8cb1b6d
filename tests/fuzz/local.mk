# Each target is a libFuzzer entry point. `make check` drives it briefly from a fixed seed;
# `make fuzz` needs clang, and runs it under libFuzzer for FUZZ_SECONDS.
fuzz_targets = tests/fuzz/fuzz_pattern tests/fuzz/fuzz_settings
if HAVE_JANSSON
fuzz_targets += tests/fuzz/fuzz_gate tests/fuzz/fuzz_reader
endif
check_PROGRAMS += $(fuzz_targets)
TESTS += $(fuzz_targets)

FUZZ_DRIVER = tests/fuzz/driver.c tests/fuzz/fuzz.h
tests_fuzz_fuzz_pattern_SOURCES = tests/fuzz/fuzz_pattern.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_pattern_LDADD = src/base/libbase.la
tests_fuzz_fuzz_settings_SOURCES = tests/fuzz/fuzz_settings.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_settings_LDADD = src/base/libbase.la
tests_fuzz_fuzz_gate_SOURCES = tests/fuzz/fuzz_gate.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_gate_LDADD = $(CLI_LIBS) -ljansson
tests_fuzz_fuzz_reader_SOURCES = tests/fuzz/fuzz_reader.c $(FUZZ_DRIVER)
tests_fuzz_fuzz_reader_LDADD = $(CLI_LIBS) -ljansson

# All that the targets reach, for libFuzzer to instrument.
FUZZ_CLI_PARTS = memory \
	compare/comparison compare/comparison_json compare/comparison_text compare/gate \
	compare/metrics compare/sample \
	output/emit output/export output/findings output/sites_json output/tables output/terminal \
	input/document input/inputs input/reader input/record input/sections input/sites input/triples
FUZZ_FILES = $(srcdir)/src/base/*.c $(srcdir)/src/report/*.c \
	$(FUZZ_CLI_PARTS:%=$(srcdir)/src/cli/%.c) src/cli/page_files.c

FUZZ_SECONDS = 60
CLEANFILES += tests/fuzz/*.libfuzzer

.PHONY: fuzz
fuzz: src/cli/page_files.c
	$(MKDIR_P) tests/fuzz
	for target in $(fuzz_targets); do \
	    clang -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	        -I. $(AM_CPPFLAGS) $(srcdir)/$$target.c $(FUZZ_FILES) -ljansson -lm \
	        -o $$target.libfuzzer && \
	    $$target.libfuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -close_fd_mask=2 \
	        -verbosity=0 -print_final_stats=1 || exit 1; \
	done
