noinst_LTLIBRARIES += src/stats/libstats.la
src_stats_libstats_la_SOURCES = \
	src/stats/dump.h \
	src/stats/rows.h \
	src/stats/stats.c src/stats/stats.h
src_stats_libstats_la_LIBADD = src/report/libreport.la
