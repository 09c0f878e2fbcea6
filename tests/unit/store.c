/* Summaries merge in any order, and come back whole from a job file or not at all. */
#include "tests/support/sketch.h"
#include "tests/support/suites.h"

#include "aggregator/aggregator.h"
#include "kb/engine/facts.h"

#define PIECES 6

static GBytes *random_summary(GRand *random)
{
    static const char *const names[] = {"a", "b", "c"};
    g_autoptr(Summary) summary = sketch_new(2);
    for (int count = 0; count < 40; count++) {
        const char *name = names[g_rand_int_range(random, 0, 3)];
        sketch_add(summary, g_rand_int_range(random, 0, 4), g_rand_int_range(random, -1, 3),
                   sketch_code(summary, name), g_rand_int_range(random, 0, 2), 1,
                   g_rand_double(random));
    }
    summary_add_gap(summary, "something", "reason %d", g_rand_int_range(random, 0, 9));
    summary_add_node(summary, names[g_rand_int_range(random, 0, 3)]);
    return summary_pack(summary);
}

static GBytes *merged(GBytes *a, GBytes *b)
{
    g_autoptr(Summary) summary = summary_new();
    ck_assert(summary_merge(summary, g_bytes_get_data(a, NULL), g_bytes_get_size(a), NULL));
    ck_assert(summary_merge(summary, g_bytes_get_data(b, NULL), g_bytes_get_size(b), NULL));
    return summary_pack(summary);
}

static GBytes *merged_at_random(guint32 parts_seed, guint32 order_seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(parts_seed);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (int count = 0; count < PIECES; count++)
        g_ptr_array_add(parts, random_summary(random));
    g_rand_set_seed(random, order_seed);
    while (parts->len > 1) {
        g_autoptr(GBytes) a = g_ptr_array_steal_index(parts, g_rand_int(random) % parts->len);
        g_autoptr(GBytes) b = g_ptr_array_steal_index(parts, g_rand_int(random) % parts->len);
        g_ptr_array_add(parts, merged(a, b));
    }
    return parts->pdata[0];
}

START_TEST(any_tree_of_merges_gives_the_same_bytes)
{
    g_autoptr(GBytes) one = merged_at_random(_i, 1);
    g_autoptr(GBytes) other = merged_at_random(_i, 100 + _i);
    g_autoptr(Summary) total = summary_new();
    ck_assert(g_bytes_equal(one, other));
    ck_assert(summary_merge(total, g_bytes_get_data(one, NULL), g_bytes_get_size(one), NULL));
    ck_assert_uint_eq(summary_get(total, KIND(ELAPSED), 1, 0, 0).sum, NS_PER_S * 10 * PIECES);
}
END_TEST

START_TEST(summary_of_another_version_is_refused)
{
    g_autoptr(Summary) summary = summary_new();
    g_autoptr(GError) error = NULL;
    ck_assert(!summary_merge(summary, "\x08\x63", 2, &error));
    ASSERT_HAS(error->message, "version 99");
    ck_assert(!summary_merge(summary, "\x12\xff", 2, NULL));
}
END_TEST

static void receive(Aggregator *aggregator, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    while (count--) {
        g_autoptr(GBytes) bytes = random_summary(random);
        aggregator_receive(aggregator, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
}

static Aggregator *write_job(int summaries)
{
    Aggregator *aggregator = aggregator_new("job.apa", NULL);
    aggregator->info =
        (JobInfo){g_strdup("17"), g_strdup("it's; DROP TABLE job"), 1798874090.125, 4.5, 3};
    receive(aggregator, summaries);
    return aggregator;
}

/* False if the file is refused; otherwise it must hold all that the aggregator has. */
static bool reads_whole(const char *path, const Aggregator *aggregator, GError **error)
{
    g_auto(JobInfo) info = {0};
    g_autoptr(Summary) read = summary_new();
    if (!job_file_read(path, &info, read, error))
        return false;
    g_autoptr(GBytes) expected = summary_pack(aggregator->total);
    g_autoptr(GBytes) found = summary_pack(read);
    ck_assert(g_bytes_equal(expected, found));
    ck_assert_str_eq(info.command, aggregator->info.command);
    ck_assert_double_eq(info.start_unix_s, aggregator->info.start_unix_s);
    ck_assert_int_eq(info.exit_code, 3);
    return true;
}

START_TEST(job_file_holds_all_and_stays_small)
{
    g_autoptr(Aggregator) aggregator = write_job(1000);
    ck_assert(reads_whole("job.apa", aggregator, NULL));
    MUST("[ $(stat -c %%s job.apa) -lt 500000 ]");
}
END_TEST

START_TEST(summary_that_meets_a_lock_is_written_later)
{
    g_autoptr(Aggregator) aggregator = write_job(2);
    g_autoptr(sqlite3) reader = NULL;
    sqlite3_open("job.apa", &reader);
    sqlite3_exec(reader, "BEGIN; SELECT * FROM job", NULL, NULL, NULL);
    receive(aggregator, 1);
    ck_assert_ptr_nonnull(aggregator->error);
    sqlite3_exec(reader, "COMMIT", NULL, NULL, NULL);
    receive(aggregator, 3);
    ck_assert(reads_whole("job.apa", aggregator, NULL));
}
END_TEST

START_TEST(damaged_job_file_is_refused_or_right)
{
    g_autoptr(Aggregator) aggregator = write_job(12);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree char *sound = NULL;
    size_t size = 0;
    int refused = 0;
    ck_assert(g_file_get_contents("job.apa", &sound, &size, NULL));
    for (int trial = 0; trial < 600; trial++) {
        g_autofree char *copy = g_memdup2(sound, size);
        size_t at = g_rand_int(random) % size;
        copy[at] ^= (char)(1 << trial % 8);
        ck_assert(g_file_set_contents_full("damaged", copy, (gssize)(trial % 10 ? size : at), 0,
                                           0600, NULL));
        g_autoptr(GError) error = NULL;
        if (!reads_whole("damaged", aggregator, &error)) {
            ASSERT_HAS(error->message, "damaged");
            refused++;
        }
    }
    ck_assert_int_gt(refused, 200);
}
END_TEST

TEST_CASE(unit, store)
{
    tcase_add_loop_test(cases, any_tree_of_merges_gives_the_same_bytes, 0, 10);
    tcase_add_test(cases, summary_of_another_version_is_refused);
    tcase_add_test(cases, job_file_holds_all_and_stays_small);
    tcase_add_test(cases, summary_that_meets_a_lock_is_written_later);
    tcase_add_test(cases, damaged_job_file_is_refused_or_right);
}
