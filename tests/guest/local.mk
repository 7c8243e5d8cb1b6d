# Everything here is linked without libtool, so that it lies in the build folder as in the bundle.
GUEST_CFLAGS = $(AM_CFLAGS) -fPIC
GUEST_PROGRAM = $(CC) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--no-as-needed -ldl -o $@
GUEST_LIBRARY = $(GUEST_PROGRAM) -shared -Wl,-soname,$(@F)

guest_built = \
	tests/guest/life \
	tests/guest/lookups \
	tests/guest/first.so \
	tests/guest/second.so \
	tests/guest/decoy.so \
	tests/guest/plugin.so \
	tests/guest/private/hidden.so \
	tests/guest/by_next.so \
	tests/guest/by_handle.so \
	tests/guest/by_dlsym.so \
	tests/guest/by_lookup.so
check_PROGRAMS += $(guest_built)

tests_guest_life_SOURCES = tests/guest/life.c tests/guest/signatures.c
tests_guest_life_LINK = $(GUEST_PROGRAM)
tests_guest_life_LDADD = $(DRIVER_LIBS)
tests_guest_life_DEPENDENCIES = $(DRIVER_STAND_IN)

tests_guest_lookups_LINK = $(GUEST_PROGRAM) -Wl,-rpath,'$$ORIGIN:$$ORIGIN/private'
tests_guest_lookups_LDADD = tests/guest/first.so tests/guest/second.so

tests_guest_plugin_so_SOURCES = tests/guest/plugin.c tests/guest/layer.c
tests_guest_plugin_so_LDADD = $(DRIVER_LIBS)
tests_guest_plugin_so_DEPENDENCIES = $(DRIVER_STAND_IN)
tests_guest_plugin_so_CFLAGS = $(GUEST_CFLAGS)
tests_guest_plugin_so_LINK = $(GUEST_LIBRARY)

tests_guest_private_hidden_so_SOURCES = tests/guest/layer.c
tests_guest_private_hidden_so_LDADD = tests/guest/decoy.so
tests_guest_private_hidden_so_CFLAGS = $(GUEST_CFLAGS)
tests_guest_private_hidden_so_LINK = $(GUEST_LIBRARY) -Wl,-rpath,'$$ORIGIN/..'

tests_guest_first_so_SOURCES = tests/guest/layer.c
tests_guest_first_so_CFLAGS = $(GUEST_CFLAGS)
tests_guest_first_so_LINK = $(GUEST_LIBRARY)

tests_guest_second_so_SOURCES = tests/guest/layer.c
tests_guest_second_so_CFLAGS = $(GUEST_CFLAGS)
tests_guest_second_so_LINK = $(GUEST_LIBRARY)

tests_guest_decoy_so_SOURCES = tests/guest/decoy.c
tests_guest_decoy_so_CFLAGS = $(GUEST_CFLAGS)
tests_guest_decoy_so_LINK = $(GUEST_LIBRARY)

tests_guest_by_next_so_SOURCES = tests/guest/interposer.c
tests_guest_by_next_so_CFLAGS = $(GUEST_CFLAGS) -DBY_NEXT
tests_guest_by_next_so_LINK = $(GUEST_LIBRARY)

tests_guest_by_handle_so_SOURCES = tests/guest/interposer.c
tests_guest_by_handle_so_CFLAGS = $(GUEST_CFLAGS) -DBY_HANDLE
tests_guest_by_handle_so_LINK = $(GUEST_LIBRARY)

tests_guest_by_dlsym_so_SOURCES = tests/guest/interposer.c
tests_guest_by_dlsym_so_CFLAGS = $(GUEST_CFLAGS) -DBY_DLSYM
tests_guest_by_dlsym_so_LINK = $(GUEST_LIBRARY)

tests_guest_by_lookup_so_SOURCES = tests/guest/interposer.c
tests_guest_by_lookup_so_CFLAGS = $(GUEST_CFLAGS) -DBY_LOOKUP
tests_guest_by_lookup_so_LINK = $(GUEST_LIBRARY)

# The hooks again, at a level of optimization that does not depend on CFLAGS.
guest_levels = tests/guest/libgpushim-O0.so tests/guest/libgpushim-O2.so
guest_archives = $(foreach la,$(filter %.la,$(libgpushim_la_LIBADD)),\
	$(dir $(la)).libs/$(notdir $(la:.la=.a)))
check_DATA = $(guest_levels)
CLEANFILES += $(guest_levels)
$(guest_levels): libgpushim.la tests/guest/$(am__dirstamp)
	$(AM_V_CCLD)$(COMPILE) -$(patsubst libgpushim-%.so,%,$(@F)) -g0 -fPIC -shared $(LDFLAGS) -o $@ \
		$(addprefix $(srcdir)/,$(filter %.c %.S,$(libgpushim_la_SOURCES))) $(guest_archives) \
		$(filter -Wl%,$(libgpushim_la_LDFLAGS)) -ldl

guest_scripts = \
	tests/guest/exports.txt \
	tests/guest/guest.py \
	tests/guest/run.py \
	tests/guest/test_interposers.py \
	tests/guest/test_life.py \
	tests/guest/test_lookups.py
TESTS += tests/guest/simulated.test
EXTRA_DIST += $(guest_scripts) tests/guest/simulated.test
BUNDLE_BUILT += $(guest_built)
BUNDLE_COPIED += $(guest_scripts)
