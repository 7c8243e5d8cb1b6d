DEBUGGING_TESTS = tests/debugging/test_sanitizer.py
EXTRA_DIST += $(DEBUGGING_TESTS) tests/debugging/programs.py
TESTS += $(DEBUGGING_TESTS)
