noinst_LTLIBRARIES += src/base/libbase.la
src_base_libbase_la_SOURCES = \
	src/base/clock.c src/base/clock.h \
	src/base/compiler.h \
	src/base/environment.c \
	src/base/figures.h \
	src/base/hash.h \
	src/base/io.c src/base/io.h \
	src/base/lock.c src/base/lock.h \
	src/base/log.c src/base/log.h \
	src/base/pattern.c src/base/pattern.h \
	src/base/quantity.c src/base/quantity.h \
	src/base/settings.c src/base/settings.h \
	src/base/text.c src/base/text.h
