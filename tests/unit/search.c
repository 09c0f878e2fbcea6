/* What the search asks to have measured, as made-up summaries arrive. */
#include "tests/support/sketch.h"
#include "tests/support/suites.h"

#include "aggregator/guide.h"

enum {
    LATENCY = 1,
    CAUSES = 2,
    PARTNER = 4
};

static void note_request(const Wire__Requests *requests, void *measures)
{
    ck_assert_uint_eq(requests->n_sites, 1);
    *(unsigned *)measures = requests->sites[0]->measures;
}

/* Ten seconds in which rank 1 waits so long, with its partner looked at or not. */
static void feed(Guide *guide, Summary *steps, double age_s, double waited_s, bool examined)
{
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t site = sketch_site(summary, "MPI_Recv", "receive", "exchange");
    sketch_wait(summary, PART_LATE_SEND, 1, site, 0, waited_s);
    sketch_add(summary, KIND(EXAMINED), 1, site, sketch_index(PART_LATE_SEND, 0),
               examined ? (uint64_t)(waited_s * NS_PER_S) : 0, waited_s);
    g_autoptr(GBytes) bytes = summary_pack(summary);
    g_autoptr(GBytes) taken =
        guide_receive(guide, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), age_s);
    if (taken)
        summary_merge(steps, g_bytes_get_data(taken, NULL), g_bytes_get_size(taken), NULL);
}

static char *verdicts_on(const Summary *steps, const char *problem)
{
    GString *text = g_string_new(NULL);
    for (GTreeNode *at = g_tree_node_first(steps->steps); at; at = g_tree_node_next(at)) {
        const Wire__Step *step = g_tree_node_value(at);
        if (g_str_equal(step->problem, problem))
            g_string_append_c(text, "RSC"[step->verdict]);
    }
    return g_string_free(text, FALSE);
}

START_TEST(search_refines_drops_and_looks_again)
{
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    g_autoptr(Summary) steps = summary_new();
    unsigned measures = 0;
    Guide *guide = guide_new(knowledge, 1e6, note_request, &measures);
    feed(guide, steps, 100, 2, false);
    ck_assert_uint_eq(measures, LATENCY | CAUSES | PARTNER);
    feed(guide, steps, 110, 2, true);
    ck_assert_uint_eq(measures, LATENCY | CAUSES);
    feed(guide, steps, 120, 2, false);
    ck_assert_uint_eq(measures, LATENCY | CAUSES);
    feed(guide, steps, 130, 6, false);
    ck_assert_uint_eq(measures, LATENCY | CAUSES | PARTNER);
    feed(guide, steps, 140, 0.01, true);
    ck_assert_uint_eq(measures, 0);
    guide_free(guide);
    g_autofree char *order = verdicts_on(steps, "wrong_order");
    g_autofree char *sender = verdicts_on(steps, "late_sender");
    g_autofree char *barrier = verdicts_on(steps, "wait_at_barrier");
    ck_assert_str_eq(order, "SRSR");
    ck_assert_str_eq(sender, "CR");
    ck_assert_str_eq(barrier, "");
}
END_TEST

START_TEST(rule_that_never_ends_does_not_stop_the_search)
{
    MUST("echo 'problem: bad\nsummary: a\nadvice: b\nwhen: CASE WHEN call IS NOT NULL THEN (SELECT "
         "count(*) FROM (WITH t AS (VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9)) SELECT 1 "
         "FROM t a, t b, t c, t d, t e, t f, t g, t h, t i, t j, t k)) END' >bad.yaml");
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    g_autoptr(Summary) steps = summary_new();
    knowledge_add(knowledge, ".", NULL);
    ck_assert_ptr_nonnull(knowledge_rule(knowledge, "bad"));
    unsigned measures = 0;
    Guide *guide = guide_new(knowledge, 1e6, note_request, &measures);
    feed(guide, steps, 100, 2, true);
    guide_free(guide);
    ck_assert_uint_eq(measures, LATENCY | CAUSES);
}
END_TEST

TEST_CASE(unit, search)
{
    tcase_add_test(cases, search_refines_drops_and_looks_again);
    tcase_add_test(cases, rule_that_never_ends_does_not_stop_the_search);
}
