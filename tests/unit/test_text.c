/* Text buffers, escaping, quantities and path patterns. */
#include "base/pattern.h"
#include "base/quantity.h"
#include "seeded.h"
#include "unit.h"

#include <errno.h>

static char buffer[256];

TEST(text_without_a_drain_is_cut_and_says_so)
{
    struct text text = text_in(buffer, 6);
    text_add(&text, "12345");
    assert_int_equal(text.error, 0);
    text_add(&text, "6");
    assert_int_equal(text.error, ENAMETOOLONG);
    text = text_in(buffer, 6);
    text_printf(&text, "%d", 1234567);
    assert_int_equal(text.error, ENAMETOOLONG);
    assert_string_equal(text.data, "12345");
}

static int drain_to_text(void *context, const char *bytes, size_t length)
{
    text_add_bytes(context, bytes, length);
    return 0;
}

TEST(a_drain_gets_every_byte_whatever_the_buffer_size)
{
    for (size_t size = 8; size < 40; size++) {
        char small[40];
        struct text whole = text_in(buffer, sizeof buffer), text = text_in(small, size);
        text.drain = drain_to_text;
        text.context = &whole;
        text_add(&text, "the quick brown fox");
        text_printf(&text, " %d", 123456);
        text_repeat(&text, "ab", 5);
        assert_int_equal(text_flush(&text), 0);
        assert_string_equal(whole.data, "the quick brown fox 123456ababababab");
    }
}

static const char *printable(const char *string, bool utf8, size_t columns)
{
    struct text text = text_in(buffer, sizeof buffer);
    text_add_printable(&text, string, utf8, columns);
    return buffer;
}

TEST(terminals_get_only_plain_text)
{
    assert_string_equal(printable("a\033[2J\n\x7f", true, 99), "a\\x1b[2J\\x0a\\x7f");
    assert_string_equal(printable("é\xc2\x9b", true, 99), "é\\xc2\\x9b");
    assert_string_equal(printable("é", false, 99), "\\xc3\\xa9");
    assert_string_equal(printable("\xe2\x80\x8f", true, 99), "\\xe2\\x80\\x8f");
    assert_string_equal(printable("\xc0\xaf\xed\xa0\x80\xe2\x82", true, 99),
                        "\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
    assert_string_equal(printable("abcdefgh", true, 8), "abcdefgh");
    assert_string_equal(printable("abcdefghi", true, 8), "abcde...");
    assert_string_equal(printable("核核核核核", true, 8), "核核...");
}

static uint64_t parsed(const char *string, const struct unit *units)
{
    uint64_t value = UINT64_MAX;
    quantity_parse(string, units, &value);
    return value;
}

TEST(quantities_are_read_exactly)
{
    assert_int_equal(parsed("512M", size_units), 512 * MIB);
    assert_int_equal(parsed("1.5 gib", size_units), 1536 * MIB);
    assert_int_equal(parsed("4096", size_units), 4096);
    assert_int_equal(parsed("0.1", duration_units), 100000000);
    assert_int_equal(parsed(".25ms", duration_units), 250000);
    assert_int_equal(parsed("2m", duration_units), 120000000000);
    assert_int_equal(parsed("12.5%", share_units), 125000);

    const char *bad[] = {"",
                         ".",
                         "1.",
                         "-1",
                         "+1",
                         "1e3",
                         "0x10",
                         "1,5G",
                         "G",
                         "1GG",
                         "1.2.3",
                         "9223372036854775808",
                         "18446744073709551617",
                         "8388608T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(parsed(bad[i], size_units), UINT64_MAX);
}

TEST(a_printed_quantity_reads_back_the_same)
{
    const struct unit *lists[] = {size_units, duration_units, share_units};
    uint64_t seed = 1;
    for (size_t i = 0; i < 30000; i++) {
        uint64_t value = (seeded_magnitude(&seed, 32) + 1) << seeded_next(&seed) % 30;
        struct text text = text_in(buffer, sizeof buffer);
        quantity_print(&text, value, lists[i % 3]);
        assert_int_equal(parsed(buffer, lists[i % 3]), value);
    }
}

static const char *expanded(const char *pattern, int rank, const char *program)
{
    struct text text = text_in(buffer, 40);
    struct pattern_values values = {.pid = 42, .rank = rank, .host = "node7", .program = program};
    return pattern_expand(&text, pattern, &values) ? buffer : "(refused)";
}

TEST(patterns_expand)
{
    assert_string_equal(expanded("o/%e-%h.%r.%p%%p", 3, "app"), "o/app-node7.3.42%p");
    assert_string_equal(expanded("%r", -1, "app"), "0");
    assert_string_equal(expanded("%e/%e", 0, "../%p"), "_._%p/_._%p");
    assert_string_equal(expanded("%e", 0, ""), "unknown");
    assert_string_equal(expanded("a%q", 0, "app"), "(refused)");
    assert_string_equal(expanded("a%", 0, "app"), "(refused)");
    assert_string_equal(expanded("%h%h%h%h%h%h%h%h", 0, "app"), "(refused)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_without_a_drain_is_cut_and_says_so),
        cmocka_unit_test(a_drain_gets_every_byte_whatever_the_buffer_size),
        cmocka_unit_test(terminals_get_only_plain_text),
        cmocka_unit_test(quantities_are_read_exactly),
        cmocka_unit_test(a_printed_quantity_reads_back_the_same),
        cmocka_unit_test(patterns_expand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
