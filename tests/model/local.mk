# Linked to the simulated driver by file name, so that it has no wrapper script and no RPATH.
check_PROGRAMS += tests/model/model
tests_model_model_SOURCES = \
	tests/model/blocks.c \
	tests/model/main.c \
	tests/model/memory.c \
	tests/model/model.h \
	tests/model/phase.c \
	tests/model/questions.c \
	tests/model/streams.c \
	tests/model/verdict.c \
	tests/model/worker.c
tests_model_model_LDADD = -Ltests/sim/.libs -l:libcuda.so.1 -ldl
tests_model_model_DEPENDENCIES = tests/sim/libcuda.la

check_LTLIBRARIES += tests/model/liar.la
tests_model_liar_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_model_liar_la_LIBADD = -ldl

TESTS += tests/model/model.test
EXTRA_DIST += tests/model/model.test
