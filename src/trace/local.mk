# The format, which the command shares with the library.
noinst_LTLIBRARIES += src/trace/libformat.la
src_trace_libformat_la_SOURCES = src/trace/format.c src/trace/format.h

noinst_LTLIBRARIES += src/trace/libtrace.la
src_trace_libtrace_la_SOURCES = \
	src/trace/file.c src/trace/file.h \
	src/trace/lane.c src/trace/lane.h \
	src/trace/place.c src/trace/place.h \
	src/trace/trace.c src/trace/trace.h
src_trace_libtrace_la_LIBADD = src/trace/libformat.la
