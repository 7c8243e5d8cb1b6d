check_PROGRAMS += tests/trace/workload
tests_trace_workload_SOURCES = \
	tests/trace/endings.c \
	tests/trace/patterns.c \
	tests/trace/tour.c \
	tests/trace/workload.c tests/trace/workload.h
tests_trace_workload_LDFLAGS = -Wl,-z,lazy
tests_trace_workload_LDADD = $(DRIVER_LIBS) -ldl
tests_trace_workload_DEPENDENCIES = $(DRIVER_STAND_IN)
BUNDLE_BUILT += tests/trace/workload

TRACE_TESTS = tests/trace/test_convert.py tests/trace/test_record.py tests/trace/test_replay.py
EXTRA_DIST += $(TRACE_TESTS) tests/trace/speed.py tests/trace/traces.py

if HAVE_JANSSON
TESTS += $(TRACE_TESTS) tests/trace/fuzz_trace
check_PROGRAMS += tests/trace/fuzz_trace
endif
tests_trace_fuzz_trace_SOURCES = tests/trace/fuzz_trace.c $(FUZZ_DRIVER)
tests_trace_fuzz_trace_LDADD = $(CLI_LIBS) -ljansson

FUZZ_TRACE_FILES = src/base/*.c src/pool/*.c src/pool/*/*.c src/report/readable.c src/trace/format.c \
	src/cli/trace/*.c src/cli/output/emit.c src/cli/memory.c src/cli/output/terminal.c tests/trace/fuzz_trace.c
CLEANFILES += tests/trace/*.libfuzzer

.PHONY: bench-trace fuzz-trace
bench-trace: libgpushim.la gpushim$(EXEEXT) tests/trace/workload
	python3 -B $(srcdir)/tests/trace/speed.py $(BENCH_FLAGS)

# The pool never frees its records, so the work is spread over short-lived processes.
fuzz-trace: src/cli/page_files.c
	$(MKDIR_P) tests/trace
	clang -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	    -I. $(AM_CPPFLAGS) $(FUZZ_TRACE_FILES:%=$(srcdir)/%) $< -ljansson -lm \
	    -o tests/trace/fuzz_trace.libfuzzer
	tests/trace/fuzz_trace.libfuzzer -fork=1 -max_total_time=$(FUZZ_SECONDS) -max_len=4096 \
	    -close_fd_mask=2 -timeout=10 -ignore_timeouts=0
