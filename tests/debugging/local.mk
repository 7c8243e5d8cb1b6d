check_PROGRAMS += tests/debugging/sites
tests_debugging_sites_CFLAGS = $(AM_CFLAGS) -g -fno-optimize-sibling-calls
tests_debugging_sites_LDADD = $(DRIVER_LIBS)
tests_debugging_sites_DEPENDENCIES = $(DRIVER_STAND_IN)

DEBUGGING_TESTS = tests/debugging/test_api.py tests/debugging/test_stacks.py
EXTRA_DIST += $(DEBUGGING_TESTS) tests/debugging/caller.c tests/debugging/programs.py \
	tests/debugging/test_sanitizer.py

TESTS += tests/debugging/test_sanitizer.py
if HAVE_JANSSON
TESTS += $(DEBUGGING_TESTS)
endif
