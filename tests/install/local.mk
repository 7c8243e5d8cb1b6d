EXTRA_DIST += tests/install/installed.sh tests/install/test_manual.py
if HAVE_JANSSON
TESTS += tests/install/test_manual.py

installcheck-local: examples/driver_api
	$(srcdir)/tests/install/installed.sh examples/driver_api tests/sim/.libs \
		'$(DESTDIR)$(bindir)/gpushim' '$(DESTDIR)$(libdir)/libgpushim.so'
endif
