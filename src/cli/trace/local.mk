# Reading, converting and replaying traces: part of libcli.
PAGE_FILES += src/cli/page/trace.js
src_cli_libcli_la_LIBADD = src/trace/libformat.la src/pool/libpool.la
src_cli_libcli_la_SOURCES += \
	src/cli/cmd_replay.c \
	src/cli/cmd_trace.c \
	src/cli/trace/convert.h \
	src/cli/trace/file.c src/cli/trace/file.h \
	src/cli/trace/lanes.c src/cli/trace/lanes.h \
	src/cli/trace/line.h \
	src/cli/trace/model.c src/cli/trace/model.h \
	src/cli/trace/overview.c src/cli/trace/overview.h \
	src/cli/trace/page.c \
	src/cli/trace/perfetto.c \
	src/cli/trace/replay.c src/cli/trace/replay.h \
	src/cli/trace/rmm.c \
	src/cli/trace/summary.c \
	src/cli/trace/sweep.c src/cli/trace/sweep.h \
	src/cli/trace/table.c src/cli/trace/table.h \
	src/cli/trace/walk.c src/cli/trace/walk.h
