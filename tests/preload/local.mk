# Lazy binding lets it start on a driver that lacks the newer calls.
check_PROGRAMS += tests/preload/behaviour
tests_preload_behaviour_SOURCES = \
	tests/preload/check.c \
	tests/preload/gpu.c \
	tests/preload/harness.h \
	tests/preload/kernels.c \
	tests/preload/main.c \
	tests/preload/outcome.c \
	tests/preload/runner.h \
	tests/preload/cases/capture.c \
	tests/preload/cases/contexts.c \
	tests/preload/cases/counts.c \
	tests/preload/cases/errors.c \
	tests/preload/cases/inside.c \
	tests/preload/cases/legacy.c \
	tests/preload/cases/modes.c \
	tests/preload/cases/one_kernel.c \
	tests/preload/cases/pressure.c \
	tests/preload/cases/queries.c \
	tests/preload/cases/reuse.c \
	tests/preload/cases/routes.c \
	tests/preload/cases/serialize.c \
	tests/preload/cases/sharing.c \
	tests/preload/cases/streams.c \
	tests/preload/cases/strictness.c \
	tests/preload/cases/teardown.c \
	tests/preload/cases/waiting.c
tests_preload_behaviour_LDFLAGS = -Wl,-z,lazy
tests_preload_behaviour_LDADD = $(DRIVER_LIBS) -ldl
tests_preload_behaviour_DEPENDENCIES = $(DRIVER_STAND_IN)

TESTS += tests/preload/simulated.test
EXTRA_DIST += tests/preload/run.sh tests/preload/simulated.test
BUNDLE_BUILT += tests/preload/behaviour
BUNDLE_COPIED += tests/preload/run.sh
