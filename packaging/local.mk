# What is installed besides the library, the command and the header.
dist_doc_DATA = CONTRIBUTING.md LICENSE README.md

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/gpushim.pc
EXTRA_DIST += packaging/gpushim.pc.in packaging/completion.bash packaging/deb.sh
CLEANFILES += packaging/gpushim.pc

# Made here and not by configure, so that `make prefix=DIR` is honoured too.
packaging/gpushim.pc: packaging/gpushim.pc.in FORCE
	@$(MKDIR_P) packaging && rm -f $@ && sed -e 's|[@]prefix@|$(prefix)|' \
		-e 's|[@]libdir@|$(libdir:$(prefix)/%=$${prefix}/%)|' \
		-e 's|[@]includedir@|$(includedir:$(prefix)/%=$${prefix}/%)|' \
		-e 's|[@]VERSION@|$(VERSION)|' $(srcdir)/$@.in >$@
.PHONY: FORCE
FORCE:

# The man pages and the completion are kept in the tree, since a cross-build cannot run the
# programs that print them. `make update-docs` remakes them, and a test holds them to the tables.
dist_man_MANS = packaging/libgpushim.7
completiondir = $(datadir)/bash-completion/completions
if HAVE_JANSSON
dist_man_MANS += packaging/gpushim.1
dist_completion_DATA = packaging/gpushim
check_PROGRAMS += $(PRINTERS)
endif

PRINTERS = packaging/print_completion packaging/print_manual
packaging_print_completion_LDADD = $(gpushim_LDADD)
packaging_print_manual_LDADD = $(gpushim_LDADD)

.PHONY: update-manual deb
update-docs: update-manual
update-manual: $(PRINTERS)
	packaging/print_manual 1 >$(srcdir)/packaging/gpushim.1
	packaging/print_manual 7 >$(srcdir)/packaging/libgpushim.7
	packaging/print_completion | cat - $(srcdir)/packaging/completion.bash >$(srcdir)/packaging/gpushim

# The loader finds a bare libgpushim.so in /usr/local/lib only through its cache.
REFRESH_LOADER = if test -z '$(DESTDIR)' && test -w /etc/ld.so.cache; then \
	PATH="$$PATH:/sbin" ldconfig || echo 'ldconfig failed; LD_PRELOAD may need the full path'; fi

install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libgpushim.la'
	@$(REFRESH_LOADER)

# The manual keeps its folder, so that the README's links hold.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/*.* '$(DESTDIR)$(docdir)/docs'

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libgpushim.so'
	for page in $(srcdir)/docs/*.*; do rm -f '$(DESTDIR)$(docdir)/docs/'"$${page##*/}"; done
	@rmdir '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)' 2>/dev/null || true
	@$(REFRESH_LOADER)

CLEANFILES += $(PACKAGE)_$(VERSION)_*.deb
deb: distdir
	MAKE='$(MAKE)' $(srcdir)/packaging/deb.sh $(distdir) $(VERSION) --with-cuda='$(CUDA_DIR)'
	$(am__post_remove_distdir)

AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda='$(CUDA_DIR)'
