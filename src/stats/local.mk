noinst_LTLIBRARIES += src/stats/libstats.la
src_stats_libstats_la_SOURCES = \
	src/stats/busy.c src/stats/busy.h \
	src/stats/dump.c src/stats/dump.h \
	src/stats/gather.c src/stats/gather.h \
	src/stats/modules.c src/stats/modules.h \
	src/stats/output.c src/stats/output.h \
	src/stats/path.c src/stats/path.h \
	src/stats/process.c src/stats/process.h \
	src/stats/roster.c src/stats/roster.h \
	src/stats/rows.h \
	src/stats/sibling.c src/stats/sibling.h \
	src/stats/stacks.c src/stats/stacks.h \
	src/stats/stats.c src/stats/stats.h
src_stats_libstats_la_LIBADD = src/report/libreport.la
