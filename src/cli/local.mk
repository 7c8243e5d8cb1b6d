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
	src/cli/cmd_ab.c \
	src/cli/cmd_compare.c \
	src/cli/cmd_doctor.c \
	src/cli/cmd_merge.c \
	src/cli/cmd_report.c \
	src/cli/cmd_run.c \
	src/cli/cmd_top.c \
	src/cli/command.c src/cli/command.h \
	src/cli/commands.c \
	src/cli/memory.c src/cli/memory.h \
	src/cli/compare/comparison.c src/cli/compare/comparison.h \
	src/cli/compare/comparison_json.c \
	src/cli/compare/comparison_text.c \
	src/cli/compare/gate.c src/cli/compare/gate.h \
	src/cli/compare/metrics.c src/cli/compare/metrics.h \
	src/cli/compare/sample.c src/cli/compare/sample.h \
	src/cli/input/document.c src/cli/input/document.h \
	src/cli/input/follow.c src/cli/input/follow.h \
	src/cli/input/inputs.c src/cli/input/inputs.h \
	src/cli/input/reader.c src/cli/input/reader.h \
	src/cli/input/record.c src/cli/input/record.h \
	src/cli/input/resolve.c src/cli/input/resolve.h \
	src/cli/input/sections.c src/cli/input/sections.h \
	src/cli/input/sites.c src/cli/input/sites.h \
	src/cli/input/symbols.c src/cli/input/symbols.h \
	src/cli/input/triples.c src/cli/input/triples.h \
	src/cli/output/emit.c src/cli/output/emit.h \
	src/cli/output/export.c src/cli/output/export.h \
	src/cli/output/findings.c src/cli/output/findings.h \
	src/cli/output/guard.c src/cli/output/guard.h \
	src/cli/output/sink.c src/cli/output/sink.h \
	src/cli/output/sites_json.c src/cli/output/sites_json.h \
	src/cli/output/tables.c src/cli/output/tables.h \
	src/cli/output/terminal.c src/cli/output/terminal.h \
	src/cli/run/child.c src/cli/run/child.h \
	src/cli/run/destinations.c src/cli/run/destinations.h \
	src/cli/run/environment.c src/cli/run/environment.h \
	src/cli/run/library.c src/cli/run/library.h \
	src/cli/run/order.c src/cli/run/order.h \
	src/cli/run/probe.c src/cli/run/probe.h \
	src/cli/run/scratch.c src/cli/run/scratch.h \
	src/cli/run/trial.c src/cli/run/trial.h \
	src/cli/run/trial_answer.c \
	src/cli/run/trial_line.c
