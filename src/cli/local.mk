PAGE_FILES = \
	src/cli/page/common.js \
	src/cli/page/comparison.js \
	src/cli/page/frame.html \
	src/cli/page/style.css
EXTRA_DIST += $(PAGE_FILES) scripts/embed.sh
CLEANFILES += src/cli/page_files.c bin/gpushim$(EXEEXT)

src/cli/page_files.c: $(PAGE_FILES) scripts/embed.sh
	$(AM_V_GEN)$(MKDIR_P) src/cli && \
	$(srcdir)/scripts/embed.sh $(PAGE_FILES:%=$(srcdir)/%) >$@.new && mv $@.new $@

if HAVE_JANSSON
bin_PROGRAMS += gpushim
noinst_LTLIBRARIES += src/cli/libcli.la
BUNDLE_BUILT += bin/gpushim
endif

CLI_FOLDERS = -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
CLI_LIBS = src/cli/libcli.la src/stats/libstats.la src/base/libbase.la -lm -ldl
gpushim_SOURCES = src/cli/main.c
gpushim_LDADD = $(CLI_LIBS) -ljansson

# The GPU bundle's copy, for nodes that have no Jansson.
EXTRA_PROGRAMS = bin/gpushim
bin_gpushim_SOURCES = $(gpushim_SOURCES)
bin_gpushim_LDADD = $(CLI_LIBS) $(BUNDLE_JANSSON)
bin_gpushim_DEPENDENCIES = src/cli/libcli.la src/stats/libstats.la src/base/libbase.la

src_cli_libcli_la_CPPFLAGS = $(AM_CPPFLAGS) $(CLI_FOLDERS)
nodist_src_cli_libcli_la_SOURCES = src/cli/page_files.c
src_cli_libcli_la_SOURCES = \
	src/cli/child.c src/cli/child.h \
	src/cli/cmd_ab.c \
	src/cli/cmd_compare.c \
	src/cli/cmd_doctor.c \
	src/cli/cmd_merge.c \
	src/cli/cmd_report.c \
	src/cli/cmd_run.c \
	src/cli/cmd_top.c \
	src/cli/command.c src/cli/command.h \
	src/cli/commands.c \
	src/cli/comparison.c src/cli/comparison.h \
	src/cli/comparison_json.c \
	src/cli/comparison_text.c \
	src/cli/document.c src/cli/document.h \
	src/cli/emit.c src/cli/emit.h \
	src/cli/export.c src/cli/export.h \
	src/cli/findings.c src/cli/findings.h \
	src/cli/follow.c src/cli/follow.h \
	src/cli/gate.c src/cli/gate.h \
	src/cli/inputs.c src/cli/inputs.h \
	src/cli/library.c src/cli/library.h \
	src/cli/memory.c src/cli/memory.h \
	src/cli/metrics.c src/cli/metrics.h \
	src/cli/probe.c src/cli/probe.h \
	src/cli/reader.c src/cli/reader.h \
	src/cli/record.c src/cli/record.h \
	src/cli/resolve.c src/cli/resolve.h \
	src/cli/sample.c src/cli/sample.h \
	src/cli/scratch.c src/cli/scratch.h \
	src/cli/sections.c src/cli/sections.h \
	src/cli/sink.c src/cli/sink.h \
	src/cli/sites.c src/cli/sites.h \
	src/cli/symbols.c src/cli/symbols.h \
	src/cli/tables.c src/cli/tables.h \
	src/cli/terminal.c src/cli/terminal.h \
	src/cli/trial.c src/cli/trial.h \
	src/cli/triples.c src/cli/triples.h \
	src/cli/trial_answer.c
