noinst_LTLIBRARIES += src/report/libreport.la
src_report_libreport_la_SOURCES = \
	src/report/activity.c src/report/activity.h \
	src/report/activity_text.c src/report/activity_text.h \
	src/report/bound.c src/report/bound.h \
	src/report/build_id.h \
	src/report/chart.c src/report/chart.h \
	src/report/histogram.c src/report/histogram.h \
	src/report/json.c \
	src/report/list.c src/report/list.h \
	src/report/readable.c src/report/readable.h \
	src/report/report.h \
	src/report/screen.c src/report/screen.h \
	src/report/sites.c src/report/sites.h \
	src/report/sparse.c src/report/sparse.h \
	src/report/summary.c
