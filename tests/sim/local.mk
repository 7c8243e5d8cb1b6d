# The simulated driver, once for each version that it poses as (see sim.h). Never installed:
# -rpath only makes libtool build a shared library.
noinst_LTLIBRARIES += tests/sim/libsimulator.la
tests_sim_libsimulator_la_SOURCES = \
	tests/sim/block.c \
	tests/sim/calls.h \
	tests/sim/capture.c \
	tests/sim/context.c \
	tests/sim/control.c \
	tests/sim/copy.c \
	tests/sim/device.c \
	tests/sim/driver.h \
	tests/sim/event.c \
	tests/sim/graph.c \
	tests/sim/history.c \
	tests/sim/kernel.c \
	tests/sim/memory.c \
	tests/sim/order.c \
	tests/sim/order.h \
	tests/sim/pointer.c \
	tests/sim/pool.c \
	tests/sim/process.c \
	tests/sim/sim.h \
	tests/sim/stream.c \
	tests/sim/work.c

SIM_LDFLAGS = -rpath /nowhere -version-number 1 -Wl,-Bsymbolic -Wl,-z,nodelete

noinst_LTLIBRARIES += tests/sim/libcuda.la
tests_sim_libcuda_la_SOURCES = tests/sim/entry.c
tests_sim_libcuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DSIM_VERSION=13000
tests_sim_libcuda_la_LDFLAGS = $(SIM_LDFLAGS)
tests_sim_libcuda_la_LIBADD = tests/sim/libsimulator.la

noinst_LTLIBRARIES += tests/sim/11.8/libcuda.la
tests_sim_11_8_libcuda_la_SOURCES = tests/sim/entry.c
tests_sim_11_8_libcuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DSIM_VERSION=11080
tests_sim_11_8_libcuda_la_LDFLAGS = $(SIM_LDFLAGS)
tests_sim_11_8_libcuda_la_LIBADD = tests/sim/libsimulator.la

noinst_LTLIBRARIES += tests/sim/12.0/libcuda.la
tests_sim_12_0_libcuda_la_SOURCES = tests/sim/entry.c
tests_sim_12_0_libcuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DSIM_VERSION=12000
tests_sim_12_0_libcuda_la_LDFLAGS = $(SIM_LDFLAGS)
tests_sim_12_0_libcuda_la_LIBADD = tests/sim/libsimulator.la

noinst_LTLIBRARIES += tests/sim/future/libcuda.la
tests_sim_future_libcuda_la_SOURCES = tests/sim/entry.c
tests_sim_future_libcuda_la_CPPFLAGS = $(AM_CPPFLAGS) -DSIM_VERSION=14000
tests_sim_future_libcuda_la_LDFLAGS = $(SIM_LDFLAGS)
tests_sim_future_libcuda_la_LIBADD = tests/sim/libsimulator.la
