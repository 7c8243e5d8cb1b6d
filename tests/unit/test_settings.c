#include "base/clock.h"
#include "base/settings.h"
#include "child.h"

TEST(defaults_hold_in_an_empty_environment)
{
    settings_load_from(ENVIRONMENT("GPUSHIM_POOL=  "));
    assert_true(settings.pool && settings.stats && settings.summary);
    assert_int_equal(settings.free_mode, FREE_WAIT);
    assert_int_equal(settings.fill, FILL_NONE);
    assert_int_equal(settings.serialize, SERIALIZE_OFF);
    assert_int_equal(settings.log, LOG_LEVEL_WARN);
    assert_int_equal(settings_pool_limit(80 * GIB), 8 * GIB);
    assert_int_equal(settings.pool_decay_ns, 5 * NS_PER_S);
    assert_int_equal(settings.serialize_timeout_ns, 10 * NS_PER_S);
    assert_int_equal(settings.interval_ns, NS_PER_S);
    assert_int_equal(settings.rank, NO_RANK);
    assert_string_equal(settings.output, "");
}

TEST(values_ignore_case_and_blanks)
{
    settings_load_from(
        ENVIRONMENT("GPUSHIM_POOL= No", "GPUSHIM_FREE=ORDERED\r", "GPUSHIM_POOL_LIMIT=1.5GiB",
                    "GPUSHIM_POOL_DECAY=Off", "GPUSHIM_FILL=\tpoison", "GPUSHIM_SERIALIZE=true",
                    "GPUSHIM_SERIALIZE_TIMEOUT=250 MS", "GPUSHIM_STATS=0", "GPUSHIM_SUMMARY=false",
                    "GPUSHIM_OUTPUT= My File.%p ", "GPUSHIM_INTERVAL=0", "GPUSHIM_LOG=Debug"));
    assert_false(settings.pool || settings.stats || settings.summary);
    assert_int_equal(settings.free_mode, FREE_ORDERED);
    assert_int_equal(settings.fill, FILL_POISON);
    assert_int_equal(settings.serialize, SERIALIZE_SUBMIT);
    assert_int_equal(settings.log, LOG_LEVEL_DEBUG);
    assert_int_equal(settings_pool_limit(80 * GIB), 1536 * MIB);
    assert_int_equal(settings.pool_decay_ns, DURATION_OFF);
    assert_int_equal(settings.serialize_timeout_ns, 250 * NS_PER_MS);
    assert_int_equal(settings.interval_ns, DURATION_OFF);
    assert_string_equal(settings.output, "My File.%p");

    settings_load_from(ENVIRONMENT("GPUSHIM_POOL_DECAY=0", "GPUSHIM_POOL_LIMIT=100%"));
    assert_int_equal(settings.pool_decay_ns, 0);
    assert_int_equal(settings_pool_limit(UINT64_MAX), UINT64_MAX);
}

static int rank_in(char **environment)
{
    settings_load_from(environment);
    return settings.rank;
}

TEST(the_innermost_launcher_gives_the_rank)
{
    assert_int_equal(rank_in(ENVIRONMENT("SLURM_PROCID=1")), 1);
    assert_int_equal(rank_in(ENVIRONMENT("SLURM_PROCID=1", "PMI_RANK=2")), 2);
    assert_int_equal(rank_in(ENVIRONMENT("SLURM_PROCID=1", "OMPI_COMM_WORLD_RANK=3")), 3);
    assert_int_equal(rank_in(ENVIRONMENT("OMPI_COMM_WORLD_RANK=3", "RANK=4")), 4);
    assert_int_equal(rank_in(ENVIRONMENT("RANK=4th", "PMI_RANK=99999999999")), NO_RANK);
}

TEST(only_rank_0_has_a_summary_unless_asked)
{
    settings_load_from(ENVIRONMENT("RANK=0"));
    assert_true(settings.summary);
    settings_load_from(ENVIRONMENT("RANK=1", "GPUSHIM_SUMMARY="));
    assert_false(settings.summary);
    settings_load_from(ENVIRONMENT("RANK=1", "GPUSHIM_SUMMARY=on"));
    assert_true(settings.summary);
}

TEST(the_first_locale_variable_decides_on_utf8)
{
    settings_load_from(ENVIRONMENT("LC_ALL=", "LANG=de_DE.utf8"));
    assert_true(settings.utf8);
    settings_load_from(ENVIRONMENT("LC_ALL=C", "LANG=en_US.UTF-8"));
    assert_false(settings.utf8);
}

static void load_and_expect_defaults(void)
{
    settings_load();
    REQUIRE(settings.pool && settings.fill == FILL_NONE && !settings.output[0]);
    REQUIRE(settings_pool_limit(1000) == 100 && settings.interval_ns == NS_PER_S);
}

TEST(each_bad_value_gets_one_warning)
{
    child_run(load_and_expect_defaults,
              ENVIRONMENT("GPUSHIM_POOL=\033[2J", "GPUSHIM_FILL=ones", "GPUSHIM_POOL_LIMIT=101%",
                          "GPUSHIM_INTERVAL=1ns", "GPUSHIM_OUTPUT=r.%q"));
    const char *said = children_stderr();
    assert_occurs(5, said, "\n");
    assert_occurs(1, said, "GPUSHIM_POOL=\\x1b[2J is not valid: expected on or off; using on\n");
    assert_occurs(1, said, "=ones is not valid: expected none, zero or poison; using none\n");
    assert_occurs(1, said, "up to 100%; using 10%\n");
    assert_occurs(1, said, "%e (program) or %%; ignoring it\n");
}

TEST(an_overlong_value_is_refused_and_quoted_in_short)
{
    static char entry[100000] = "GPUSHIM_OUTPUT=";
    memset(entry + strlen(entry), 'x', sizeof entry - strlen(entry) - 1);
    child_run(load_and_expect_defaults, ENVIRONMENT(entry));
    assert_occurs(1, children_stderr(), "x... is not valid: expected a path under 4096 bytes");
}

TEST(a_misspelt_name_gets_the_nearest)
{
    child_run(load_and_expect_defaults,
              ENVIRONMENT("GPUSHIM_POLO=off", "GPUSHIM_SERIALISE=on", "gpushim_fill=zero",
                          "GPUSHIM_LIMIT=1G", "GPUSHIM_XYZZY=1", "GPUSHIMMER=1"));
    const char *said = children_stderr();
    assert_occurs(5, said, "\n");
    assert_occurs(1, said, "GPUSHIM_POLO is not a setting; did you mean GPUSHIM_POOL?");
    assert_occurs(1, said, "did you mean GPUSHIM_SERIALIZE?");
    assert_occurs(1, said, "did you mean GPUSHIM_FILL?");
    assert_occurs(1, said, "did you mean GPUSHIM_POOL_LIMIT?");
    assert_occurs(1, said, "XYZZY is not a setting; expected GPUSHIM_ and one of POOL, FREE");
}

TEST(log_off_silences_warnings)
{
    child_run(load_and_expect_defaults,
              ENVIRONMENT("GPUSHIM_POOL=x", "GPUSHIM_X=1", "GPUSHIM_LOG=off"));
    assert_string_equal(children_stderr(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(defaults_hold_in_an_empty_environment),
        SCRATCH_TEST(values_ignore_case_and_blanks),
        SCRATCH_TEST(the_innermost_launcher_gives_the_rank),
        SCRATCH_TEST(only_rank_0_has_a_summary_unless_asked),
        SCRATCH_TEST(the_first_locale_variable_decides_on_utf8),
        SCRATCH_TEST(each_bad_value_gets_one_warning),
        SCRATCH_TEST(an_overlong_value_is_refused_and_quoted_in_short),
        SCRATCH_TEST(a_misspelt_name_gets_the_nearest),
        SCRATCH_TEST(log_off_silences_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
