lib_LTLIBRARIES += libgpushim.la
include_HEADERS = include/gpushim.h
libgpushim_la_SOURCES = \
	src/hook/api.c \
	src/hook/calls.h \
	src/hook/contexts.c \
	src/hook/dlsym.c \
	src/hook/dlsym_entry.S \
	src/hook/driver.c \
	src/hook/each_call.h \
	src/hook/exports.c \
	src/hook/handlers.h \
	src/hook/housekeeper.c \
	src/hook/housekeeper.h \
	src/hook/launches.c \
	src/hook/loader.c \
	src/hook/loader.h \
	src/hook/lookup.c \
	src/hook/memory.c \
	src/hook/observed.c \
	src/hook/observed.h \
	src/hook/pools.c \
	src/hook/process.c \
	src/hook/process.h \
	src/hook/profile.c \
	src/hook/profile.h \
	src/hook/queries.c \
	src/hook/sanitizer.c \
	src/hook/sanitizer.h \
	src/hook/shortage.c \
	src/hook/shortage.h \
	src/hook/streams.c \
	src/hook/wiring.c \
	src/hook/wiring.h \
	src/hook/calls.def \
	src/launch/chain.c \
	src/launch/chain.h \
	src/launch/driver.h \
	src/launch/name.c \
	src/launch/name.h \
	src/launch/turn.c \
	src/launch/turn.h \
	src/launch/launch.c \
	src/launch/launch.h
libgpushim_la_LIBADD = src/trace/libtrace.la src/pool/libpool.la src/stats/libstats.la src/base/libbase.la -ldl
# -Bsymbolic: the address of a hook must be this library's even when another preload comes first.
# -z now: nothing is bound lazily inside dlsym or a signal handler.
libgpushim_la_LDFLAGS = -avoid-version -no-undefined -Wl,-Bsymbolic -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/hook/exports.map
EXTRA_libgpushim_la_DEPENDENCIES = src/hook/exports.map
EXTRA_DIST += src/hook/exports.map
