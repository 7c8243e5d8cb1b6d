AC_PREREQ([2.69])
AC_INIT([gpushim], [0.1.0])
AC_CONFIG_SRCDIR([src/base/figures.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
LT_INIT([disable-static])

GPUSHIM_CUDA

AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing (Debian: uthash-dev)])])
AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

have_jansson=no
AC_CHECK_HEADER([jansson.h], [AC_CHECK_LIB([jansson], [json_loadb], [have_jansson=yes])])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
# The GPU bundle's copy of the command carries Jansson inside it, where that is possible.
AC_CHECK_LIB([:libjansson.a], [json_loadb], [BUNDLE_JANSSON=-l:libjansson.a], [BUNDLE_JANSSON=-ljansson])
AC_SUBST([BUNDLE_JANSSON])

# The command loads libdw when it has call sites to name, so only the header is needed here.
AC_CHECK_HEADERS([elfutils/libdwfl.h])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_jansson" = no],
      [AC_MSG_WARN([Jansson is missing (Debian: libjansson-dev), so only the library will be built, and not the gpushim command])])
