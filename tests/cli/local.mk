CLI_TESTS = \
	tests/cli/test_compare.py \
	tests/cli/test_kernel_rows.py \
	tests/cli/test_page.py \
	tests/cli/test_programs.py \
	tests/cli/test_report.py \
	tests/cli/test_slips.py
EXTRA_DIST += $(CLI_TESTS) tests/cli/support.py

if HAVE_JANSSON
TESTS += $(CLI_TESTS)
endif
