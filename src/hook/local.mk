lib_LTLIBRARIES += libgpushim.la
include_HEADERS = include/gpushim.h
libgpushim_la_SOURCES = \
	src/hook/api.c \
	src/hook/calls.def \
	src/hook/calls.h \
	src/hook/driver.c \
	src/hook/each_call.h \
	src/hook/exports.c \
	src/hook/handlers.h \
	src/hook/housekeeper.c \
	src/hook/housekeeper.h \
	src/hook/process.c \
	src/hook/process.h \
	src/hook/profile.c \
	src/hook/profile.h \
	src/hook/sanitizer.c \
	src/hook/sanitizer.h \
	src/hook/wiring.c \
	src/hook/wiring.h \
	src/hook/handlers/captures.c \
	src/hook/handlers/contexts.c \
	src/hook/handlers/contexts.h \
	src/hook/handlers/launches.c \
	src/hook/handlers/memory.c \
	src/hook/handlers/observed.c \
	src/hook/handlers/observed.h \
	src/hook/handlers/pools.c \
	src/hook/handlers/queries.c \
	src/hook/handlers/shortage.c \
	src/hook/handlers/shortage.h \
	src/hook/handlers/streams.c \
	src/hook/lookup/claims.c \
	src/hook/lookup/claims.h \
	src/hook/lookup/dlsym.c \
	src/hook/lookup/dlsym_entry.S \
	src/hook/lookup/injection.c \
	src/hook/lookup/loader.c \
	src/hook/lookup/loader.h \
	src/hook/lookup/proc_address.c
libgpushim_la_LIBADD = src/trace/libtrace.la src/pool/libpool.la src/stats/libstats.la src/base/libbase.la -ldl
# -Bsymbolic: the address of a hook must be this library's even when another preload comes first.
# -z now: nothing is bound lazily inside dlsym or a signal handler.
libgpushim_la_LDFLAGS = -avoid-version -no-undefined -Wl,-Bsymbolic -Wl,-z,now -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/hook/exports.map
EXTRA_libgpushim_la_DEPENDENCIES = src/hook/exports.map
EXTRA_DIST += src/hook/exports.map
