if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_pool tests/unit/test_pool_random
TESTS += tests/unit/test_pool tests/unit/test_pool_random
endif

POOL_TEST_SUPPORT = $(UNIT_SUPPORT) \
	tests/unit/fake_device.c tests/unit/fake_device.h \
	tests/unit/pool_check.c tests/unit/pool_check.h
POOL_TEST_LIBS = src/pool/libpool.la src/base/libbase.la -lcmocka
tests_unit_test_pool_SOURCES = tests/unit/test_pool.c $(POOL_TEST_SUPPORT)
tests_unit_test_pool_LDADD = $(POOL_TEST_LIBS)
tests_unit_test_pool_random_SOURCES = tests/unit/test_pool_random.c $(POOL_TEST_SUPPORT)
tests_unit_test_pool_random_LDADD = $(POOL_TEST_LIBS)
