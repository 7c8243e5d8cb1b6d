# GPUSHIM_KERNELS without a GPU. -rpath only makes libtool build a shared library.
check_LTLIBRARIES += tests/kernels/libcupti.la
tests_kernels_libcupti_la_SOURCES = tests/kernels/fake_cupti.c tests/kernels/fake_cupti.h
tests_kernels_libcupti_la_LDFLAGS = -rpath /nowhere -version-number 13

check_PROGRAMS += tests/kernels/abi tests/kernels/subject
tests_kernels_subject_SOURCES = tests/kernels/ranges.c tests/kernels/subject.c tests/kernels/subject.h
tests_kernels_subject_LDADD = -Ltests/sim/.libs -l:libcuda.so.1 -ldl
tests_kernels_subject_DEPENDENCIES = tests/sim/libcuda.la

TESTS += tests/kernels/abi tests/kernels/test_kernels.py
EXTRA_DIST += tests/kernels/scenes.py tests/kernels/test_kernels.py
