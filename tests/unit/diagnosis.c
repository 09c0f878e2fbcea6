/* What is concluded from made-up summaries, and how it is worded. */
#include "tests/support/planted.h"
#include "tests/support/sketch.h"

#include "aggregator/analysis/estimate.h"
#include "kb/engine/wording.h"

static Summary *imbalanced(const char *extra_function)
{
    Summary *summary = sketch_new(2);
    uint64_t common = sketch_code(summary, "common");
    sketch_work(summary, 0, common, 6);
    sketch_work(summary, 1, common, 6);
    sketch_work(summary, 0, sketch_code(summary, extra_function), 4);
    sketch_wait(summary, PART_LATE_SEND, 1, sketch_site(summary, "MPI_Recv", "receive", "exchange"),
                0, 4);
    return summary;
}

START_TEST(cause_is_the_extra_work_and_not_the_hottest)
{
    g_autoptr(Summary) summary = imbalanced("refine");
    json_auto_t *report = sketch_json(summary, NULL);
    ASSERT_NEAR(number_at(report, "efficiency.parallel"), 0.8, 1e-6);
    ASSERT_NEAR(number_at(report, "efficiency.load_balance"), 0.8, 1e-6);
    ASSERT_NEAR(number_at(report, "efficiency.communication"), 1, 1e-6);
    ASSERT_NEAR(number_at(report, "findings.0.lost_s"), 4, 1e-6);
    ASSERT_NEAR(number_at(report, "findings.0.gain"), 0.2, 1e-6);
    ck_assert_str_eq(text_at(report, "findings.0.basis"), "measured");
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.site.function"), "refine");
    ck_assert_str_eq(
        text_at(report, "findings.0.summary"),
        "Rank 1 spends 40% of its time waiting in MPI_Recv, in exchange (solver.c:41), "
        "for messages that rank 0 has not sent yet.");
    ck_assert_ptr_null(json_at(report, "findings.0.causes.1"));
    ck_assert_ptr_null(json_at(report, "findings.1"));
    ck_assert_ptr_null(json_at(report, "phases.median_s"));
}
END_TEST

START_TEST(chain_of_waits_blames_its_origin)
{
    g_autoptr(Summary) summary = sketch_new(3);
    for (int rank = 0; rank < 3; rank++)
        sketch_work(summary, rank, sketch_code(summary, "common"), 6);
    sketch_work(summary, 0, sketch_code(summary, "refine"), 4);
    sketch_wait(summary, PART_LATE_SEND, 1, sketch_site(summary, "MPI_Recv", "receive", "middle"),
                0, 3.9);
    sketch_wait(summary, PART_LATE_SEND, 2, sketch_site(summary, "MPI_Recv", "receive", "last"), 1,
                4);
    json_auto_t *report = sketch_json(summary, NULL);
    ck_assert_str_eq(text_at(report, "findings.0.ranks"), "2");
    ck_assert_str_eq(text_at(report, "findings.0.waits_for"), "1");
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.ranks"), "0");
}
END_TEST

/* Every rank does the same in all, so only what the kernel saw of the chain leads to its start. */
START_TEST(blocked_sender_inherits_the_cause_of_its_own_wait)
{
    g_autoptr(Summary) summary = sketch_new(3);
    uint64_t site = sketch_site(summary, "MPI_Recv", "receive", "pass_on");
    uint64_t refine = sketch_code(summary, "refine");
    for (int rank = 1; rank < 3; rank++) {
        uint32_t index = sketch_index(PART_LATE_SEND, rank - 1);
        sketch_wait(summary, PART_LATE_SEND, rank, site, rank - 1, 3);
        sketch_add(summary, KIND(EXAMINED), rank, site, index, 3 * NS_PER_S, 3);
    }
    summary_add(summary, (Tally){KIND(RELAYED), 2, site, sketch_index(PART_LATE_SEND, 1), 1,
                                 3 * NS_PER_S, site});
    summary_add(summary, (Tally){KIND(DELAY), 0, refine, 0, 3 * NS_PER_S, 0, site});
    sketch_add(summary, KIND(DELAYED), 0, site, PART_LATE_SEND, 1000, 3);
    sketch_work(summary, 0, refine, 3);
    json_auto_t *report = sketch_json(summary, NULL);
    json_t *blocked = finding_of(report, "blocked_sender"),
           *late = finding_of(report, "late_sender");
    ck_assert_str_eq(text_at(late, "ranks"), "1");
    ck_assert_str_eq(text_at(blocked, "ranks"), "2");
    ck_assert_str_eq(text_at(blocked, "waits_for"), "1");
    ck_assert_str_eq(text_at(blocked, "causes.0.ranks"), "0");
    ASSERT_NEAR(number_at(blocked, "causes.0.share"), 1, 1e-6);
    ASSERT_NEAR(number_at(blocked, "severity"), 0.1, 1e-6);
    ASSERT_NEAR(number_at(blocked, "gain"), 0.2, 1e-6);
}
END_TEST

/* Spreading all six seconds would make rank 1 the late one. */
START_TEST(advice_allows_for_the_waiters_own_work)
{
    g_autoptr(Summary) summary = sketch_new(2);
    for (int rank = 0; rank < 2; rank++) {
        sketch_work(summary, rank, sketch_code(summary, "common"), 4);
        sketch_work(summary, rank, sketch_code(summary, rank ? "radiation" : "chemistry"),
                    rank ? 3 : 6);
    }
    sketch_wait(summary, PART_LATE_BARRIER, 1,
                sketch_site(summary, "MPI_Barrier", "barrier", "step"), 0, 3);
    json_auto_t *report = sketch_json(summary, NULL);
    ASSERT_HAS(text_at(report, "findings.0.advice"),
               "Move about 25% of the extra work of chemistry");
    ASSERT_NEAR(number_at(report, "findings.0.gain"), 0.15, 1e-6);
}
END_TEST

START_TEST(critical_path_runs_through_the_late_rank)
{
    g_autoptr(Summary) summary = imbalanced("refine");
    json_auto_t *report = sketch_json(summary, NULL);
    ck_assert_str_eq(text_at(report, "critical_path.1.site.function"), "refine");
    ASSERT_NEAR(number_at(report, "critical_path.0.seconds"), 6, 1e-6);
    ASSERT_NEAR(number_at(report, "critical_path.1.seconds"), 4, 1e-6);
    ASSERT_NEAR(number_at(report, "critical_path.1.mean_s"), 2, 1e-6);
}
END_TEST

START_TEST(episode_is_not_averaged_away_in_an_hour)
{
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t site = sketch_site(summary, "MPI_Barrier", "barrier", "step");
    for (int rank = 0; rank < 2; rank++)
        sketch_add(summary, KIND(ELAPSED), rank, 0, 0, 0, 3590);
    sketch_add(summary, KIND(PROBED), NO_RANK, site, 0, 0, 3590);
    sketch_wait(summary, PART_LATE_BARRIER, 1, site, 0, 90);
    sketch_interval(summary, 1, site, 0, 0, 3600, 90);
    sketch_interval(summary, 1, site, 2, 100, 100.3, 0.06);
    sketch_interval(summary, 1, site, 2, 2000, 2002, 0.8);
    json_auto_t *report = sketch_json(summary, NULL);
    ASSERT_NEAR(number_at(report, "findings.0.lost_s"), 0.8, 1e-6);
    ASSERT_NEAR(number_at(report, "findings.0.when.0.start_s"), 2000, 1e-6);
    ASSERT_NEAR(number_at(report, "findings.0.episodes.severity"), 0.2, 1e-6);
    ck_assert_ptr_null(json_at(report, "findings.0.when.1"));
}
END_TEST

START_TEST(work_of_another_stage_is_no_cause)
{
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t input = sketch_site(summary, "MPI_Bcast", "one_to_all", "setup");
    uint64_t loop = sketch_site(summary, "MPI_Barrier", "barrier", "step");
    const uint32_t era_from_5_s = 13 << SUMMARY_STATE_BITS;
    ASSERT_NEAR(fine_bucket_start(13, SUMMARY_ERA_BITS) * seconds_of(SUMMARY_ERA_UNIT_NS), 5, 0);
    sketch_work(summary, 0, sketch_code(summary, "read_input"), 5);
    sketch_add(summary, KIND(SAMPLED), 1, input, 0, 500, 5);
    sketch_interval(summary, 1, input, 0, 0, 5, 5);
    sketch_add(summary, KIND(CODE), 0, sketch_code(summary, "refine"), era_from_5_s, 500, 5);
    sketch_wait(summary, PART_LATE_BARRIER, 1, loop, 0, 4.9);
    sketch_interval(summary, 1, loop, 0, 5.012, 10, 4.9);
    json_auto_t *report = sketch_json(summary, NULL);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "mpi_time");
    ck_assert_ptr_null(json_at(report, "findings.0.gain"));
    ck_assert_str_eq(text_at(report, "findings.1.causes.0.site.function"), "refine");
    ck_assert_ptr_null(json_at(report, "findings.1.causes.1"));
    ASSERT_NEAR(number_at(report, "findings.1.when.0.start_s"), 5.012, 1e-6);
}
END_TEST

/* Samples alone show the receiver in MPI while its partner computes; that need not be waiting. */
START_TEST(ticks_prove_a_wait_only_with_extra_work)
{
    bool partner_works_more = _i;
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t site = sketch_site(summary, "MPI_Recv", "receive", "drain");
    sketch_add(summary, KIND(SAMPLED), 1, site, 0, 400, 4);
    sketch_add(summary, KIND(JUDGED), 1, site, 0, 400, 4);
    sketch_add(summary, KIND(JUDGED_WAITING), 1, site, 0, 400, 4);
    if (!partner_works_more)
        sketch_add(summary, KIND(SAMPLED), 0, sketch_site(summary, "MPI_Send", "send", "fill"), 0,
                   400, 4);
    json_auto_t *report = sketch_json(summary, NULL);
    ck_assert_str_eq(text_at(report, "findings.0.problem"),
                     partner_works_more ? "late_sender" : "mpi_time");
    ck_assert_str_eq(text_at(report, "findings.0.basis"), "estimated");
    ck_assert_double_lt(number_at(report, "findings.0.lost_s_95.0"), 4);
    ck_assert_double_gt(number_at(report, "findings.0.lost_s_95.1"), 4);
}
END_TEST

START_TEST(one_stall_in_a_window_does_not_stand_for_a_stream)
{
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t site = sketch_site(summary, "MPI_Recv", "receive", "stream");
    sketch_add(summary, KIND(SAMPLED), 1, site, 0, 900, 9);
    sketch_add(summary, KIND(JUDGED), 1, site, 0, 900, 9);
    summary_add(summary, (Tally){KIND(SIZE), 1, site, 5, 201, UINT64_C(201) * 8});
    sketch_add(summary, KIND(LATENCY), 1, site, 12, 200, 200 * 3e-6);
    sketch_add(summary, KIND(LATENCY), 1, site, 25, 1, 0.03);
    sketch_add(summary, KIND(MATCHED), 1, site, 0, 201, 0.0306);
    sketch_add(summary, KIND(WAIT), 1, site, 0, 1, 0.03);
    sketch_add(summary, KIND(PROBED), NO_RANK, site, 0, 0, 0.032);
    json_auto_t *report = sketch_json(summary, NULL);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "small_messages");
    ck_assert_ptr_null(json_at(report, "findings.1"));
}
END_TEST

START_TEST(rank_that_ends_early_waits_in_finalize)
{
    g_autoptr(Summary) summary = sketch_new(2);
    uint64_t site = sketch_site(summary, "MPI_Finalize", "finalize", "main");
    sketch_add(summary, KIND(ELAPSED), 1, 0, 0, 0, 10);
    for (int rank = 0; rank < 2; rank++) {
        sketch_add(summary, KIND(SIZE), rank, site, 0, 1, 0);
        sketch_add(summary, KIND(FINALIZED), rank, 0, 0, 1, 10 + 10 * rank);
        sketch_work(summary, rank, sketch_code(summary, "solve"), 10 + 10 * rank);
    }
    json_auto_t *report = sketch_json(summary, NULL);
    ASSERT_NEAR(number_at(report, "efficiency.load_balance"), 0.75, 1e-6);
    ASSERT_NEAR(number_at(report, "findings.0.lost_s"), 10, 1e-6);
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.site.function"), "solve");
}
END_TEST

START_TEST(windows_sharpen_samples_unless_contradicted)
{
    Evidence steady = {.elapsed_s = 4,
                       .probed_s = 0.1,
                       .timed_s = 0.04,
                       .timed_calls = 100,
                       .long_calls = 100,
                       .timed_squares = 100 * 4e-4 * 4e-4,
                       .sampled_s = 1.74,
                       .sampled_in_timed_s = 0.04,
                       .tick_s = 0.01};
    ASSERT_NEAR(estimate_time(&steady).seconds, 1.6, 0.01);
    Evidence ended_early = steady, distorted = steady;
    ended_early.sampled_s = 0.5;
    ASSERT_NEAR(estimate_time(&ended_early).seconds, 0.5, 1e-9);
    distorted.timed_calls = 1e5;
    ASSERT_NEAR(estimate_time(&distorted).seconds, 1.74, 1e-9);
}
END_TEST

START_TEST(names_stay_text_and_the_report_fits_a_screen)
{
    g_autoptr(Summary) summary = imbalanced("\x1b[2J{who}%s\"'\xff\xc2\x9b\n<b>");
    summary_count(summary, EVENT(LOST_TALLIES), 3);
    g_autofree char *text = sketch_text(summary, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    ck_assert(g_utf8_validate(text, -1, NULL));
    ASSERT_LACKS(text, "\x1b");
    ASSERT_LACKS(text, "\xc2\x9b");
    ASSERT_HAS(text, "?[2J{who}%s\"'");
    ASSERT_HAS(text, "some samples and calls");
    ck_assert_uint_le(g_strv_length(lines), 24);
    for (char **line = lines; *line; line++)
        ck_assert_int_lt(g_utf8_strlen(*line, -1), 80);
    json_auto_t *report = sketch_json(summary, NULL);
    ASSERT_HAS(text_at(report, "findings.0.causes.0.site.function"), "\x1b[2J{who}%s\"'");
}
END_TEST

static uint64_t any_size(GRand *random)
{
    return (uint64_t)ldexp(g_rand_double(random), g_rand_int_range(random, 0, 64));
}

/* However senseless the tallies, there is a report, and no second is charged twice. */
START_TEST(any_summary_gives_a_report_that_adds_up)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autoptr(Summary) summary = sketch_new(3);
    uint64_t places[] = {0, 99, sketch_code(summary, "work"),
                         sketch_site(summary, "MPI_Recv", "receive", "one"),
                         sketch_site(summary, "MPI_Barrier", "barrier", "two")};
    for (int count = 0; count < 150; count++)
        summary_add(summary, (Tally){g_rand_int_range(random, 0, KIND(BEGAN) + 2),
                                     g_rand_int_range(random, -1, 3),
                                     places[g_rand_int_range(random, 0, G_N_ELEMENTS(places))],
                                     _i % 2 ? (uint32_t)any_size(random) : g_rand_int(random) % 4,
                                     any_size(random) >> (_i % 2 ? 0 : 54),
                                     any_size(random) >> (_i % 2 ? 0 : 31),
                                     places[g_rand_int_range(random, 0, G_N_ELEMENTS(places))] *
                                         g_rand_boolean(random)});
    g_autofree char *text = sketch_text(summary, NULL);
    json_auto_t *report = sketch_json(summary, NULL);
    double severity = 0;
    for (size_t at = 0; at < json_array_size(json_at(report, "findings")); at++)
        severity += number_at(json_array_get(json_at(report, "findings"), at), "severity");
    ASSERT_HAS(text, "Efficiency");
    ck_assert_double_le(severity, 1 - number_at(report, "efficiency.parallel") + 1e-6);
}
END_TEST

START_TEST(ranks_are_written_as_ranges)
{
    g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_vals(ranks, (int[]){0, 1, 2, 3, 7, 9, 10}, 7);
    g_autofree char *text = words_ranks(ranks);
    ck_assert_str_eq(text, "0-3,7,9-10");
}
END_TEST

TEST_CASE(unit, diagnosis)
{
    tcase_add_test(cases, cause_is_the_extra_work_and_not_the_hottest);
    tcase_add_test(cases, chain_of_waits_blames_its_origin);
    tcase_add_test(cases, blocked_sender_inherits_the_cause_of_its_own_wait);
    tcase_add_test(cases, advice_allows_for_the_waiters_own_work);
    tcase_add_test(cases, critical_path_runs_through_the_late_rank);
    tcase_add_test(cases, episode_is_not_averaged_away_in_an_hour);
    tcase_add_test(cases, work_of_another_stage_is_no_cause);
    tcase_add_loop_test(cases, ticks_prove_a_wait_only_with_extra_work, 0, 2);
    tcase_add_test(cases, one_stall_in_a_window_does_not_stand_for_a_stream);
    tcase_add_test(cases, rank_that_ends_early_waits_in_finalize);
    tcase_add_test(cases, windows_sharpen_samples_unless_contradicted);
    tcase_add_test(cases, names_stay_text_and_the_report_fits_a_screen);
    tcase_add_loop_test(cases, any_summary_gives_a_report_that_adds_up, 0, 40);
    tcase_add_test(cases, ranks_are_written_as_ranges);
}
