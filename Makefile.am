# One non-recursive makefile. Each folder lists its own files in a local.mk.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/src -I$(srcdir)/include $(CUDA_CPPFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra $(WERROR) -fvisibility=hidden -pthread

bin_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
TESTS =
EXTRA_DIST = bootstrap docs mypy.ini ruff.toml scripts/packages.sh
CLEANFILES =

# How a driver API program is linked where there may be no driver: the simulator lends its
# soname, and no path to it is recorded. So the program runs on whichever driver the loader finds.
DRIVER_STAND_IN = tests/sim/libcuda.la
DRIVER_LIBS = tests/sim/.libs/libcuda.so.1

include scripts/nvcc.mk
include scripts/bundle.mk
include src/base/local.mk
include src/report/local.mk
include src/stats/local.mk
include src/pool/local.mk
include src/trace/local.mk
include src/hook/local.mk
include src/cli/local.mk
include src/cli/trace/local.mk
include src/launch/local.mk
include src/profile/local.mk
include packaging/local.mk
include examples/local.mk
include tests/unit/local.mk
include tests/sim/local.mk
include tests/preload/local.mk
include tests/model/local.mk
include tests/guest/local.mk
include tests/cli/local.mk
include tests/kernels/local.mk
include tests/gpu/local.mk
include tests/bench/local.mk
include tests/trace/local.mk
include tests/debugging/local.mk
include tests/install/local.mk
