UNIT_LIBS = src/stats/libstats.la src/base/libbase.la -lcmocka
UNIT_SUPPORT = tests/unit/unit.h tests/unit/seeded.h

if HAVE_CMOCKA
unit_tests = \
	tests/unit/test_activity \
	tests/unit/test_dump \
	tests/unit/test_log \
	tests/unit/test_settings \
	tests/unit/test_siblings \
	tests/unit/test_stats \
	tests/unit/test_summary \
	tests/unit/test_text
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

UNIT_CHILD = tests/unit/child.c tests/unit/child.h $(UNIT_SUPPORT)
tests_unit_test_dump_SOURCES = tests/unit/test_dump.c $(UNIT_CHILD)
tests_unit_test_dump_LDADD = $(UNIT_LIBS)
tests_unit_test_log_SOURCES = tests/unit/test_log.c $(UNIT_CHILD)
tests_unit_test_log_LDADD = $(UNIT_LIBS)
tests_unit_test_settings_SOURCES = tests/unit/test_settings.c $(UNIT_CHILD)
tests_unit_test_settings_LDADD = $(UNIT_LIBS)
tests_unit_test_siblings_SOURCES = tests/unit/test_siblings.c $(UNIT_CHILD)
tests_unit_test_siblings_LDADD = $(UNIT_LIBS)
tests_unit_test_activity_LDADD = $(UNIT_LIBS)
tests_unit_test_stats_LDADD = $(UNIT_LIBS)
tests_unit_test_summary_LDADD = $(UNIT_LIBS)
tests_unit_test_text_LDADD = $(UNIT_LIBS)

# The manual and the report format, checked against what the code prints.
check_PROGRAMS += tests/unit/print_report tests/unit/print_settings
tests_unit_print_report_LDADD = src/stats/libstats.la src/base/libbase.la
tests_unit_print_settings_LDADD = src/base/libbase.la
TESTS += tests/unit/test_formats.py
EXTRA_DIST += tests/unit/test_formats.py tests/fixtures

.PHONY: update-docs
update-docs: tests/unit/print_settings$(EXEEXT)
	tests/unit/print_settings$(EXEEXT) > $(srcdir)/docs/settings.md

include tests/fuzz/local.mk
include tests/unit/pool.mk
