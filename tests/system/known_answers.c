/* Each planted problem, on both MPIs, against what the program measured of itself in that run. */
#include "tests/support/planted.h"

static const struct {
    const char *arguments, *problem, *call, *function, *cause;
} planted[] = {
    {"barrier", "wait_at_barrier", "MPI_Barrier", "barrier", "extra_work"},
    {"allreduce", "wait_at_nxn", "MPI_Allreduce", "allreduce", "extra_work"},
    {"receive", "late_sender", "MPI_Recv", "receive", "extra_work"},
    {"halo 4 25", "late_sender", "MPI_Waitall", "halo", "extra_work"},
    {"synchronous_send", "late_receiver", "MPI_Ssend", "synchronous_send", "extra_work"},
    {"tail_call", "wait_at_barrier", "MPI_Barrier", "synchronise", "extra_work"},
    {"sleeper", "wait_at_barrier", "MPI_Barrier", "sleeper", "nap"},
    {"hot_and_slow", "wait_at_nxn", "MPI_Allreduce", "hot_and_slow", "extra_work"},
    /* These take the same paths on both MPIs, so each runs on one. */
    {"sendrecv", "late_sender", "MPI_Sendrecv", "sendrecv", "extra_work"},
    {"subcommunicator", "wait_at_nxn", "MPI_Allreduce", "subcommunicator", "extra_work"},
    {"pointer", "wait_at_barrier", "MPI_Barrier", "pointer", "extra_work"},
    {"staged", "wait_at_barrier", "MPI_Barrier", "staged", "extra_work"},
    {"barrier 4 10.3", "wait_at_barrier", "MPI_Barrier", "barrier", "extra_work"},
    {"copied_requests 4 30", "late_sender", "MPI_Wait", "copied_requests", "extra_work"},
    {"receive 4 1000", "late_sender", "MPI_Recv", "receive", "extra_work"},
};
#define ON_BOTH 8

static Run run_planted(int mpi, int ranks, const char *arguments)
{
    return run_program("", "planted", mpi, ranks, arguments);
}

static void assert_totals(Run run)
{
    ASSERT_TRUE_WITHIN(run, "efficiency.parallel", "parallel", 0, 0.02);
    ASSERT_TRUE_WITHIN(run, "efficiency.load_balance", "load_balance", 0, 0.02);
    ASSERT_TRUE_WITHIN(run, "efficiency.communication", "communication", 0, 0.02);
    ASSERT_TRUE_WITHIN(run, "phases.median_s", "step_s", 0.02, 0);
    ck_assert_double_ge(number_at(run.report, "sampling.unwound"),
                        0.99 * number_at(run.report, "sampling.samples"));
    ASSERT_NEAR(number_at(run.report, "sampling.stacks_differed"), 0, 0);
}

START_TEST(planted_problem_is_the_worst_finding)
{
    int row = _i < 2 * ON_BOTH ? _i / 2 : _i - ON_BOTH;
    g_auto(Run) run = run_planted(_i, 2, planted[row].arguments);
    json_t *worst = json_at(run.report, "findings.0");
    ck_assert_str_eq(text_at(worst, "problem"), planted[row].problem);
    ck_assert_str_eq(text_at(worst, "ranks"), "0");
    ck_assert_str_eq(text_at(worst, "site.call"), planted[row].call);
    ck_assert_str_eq(text_at(worst, "site.function"), planted[row].function);
    ck_assert_str_eq(text_at(worst, "site.file"), "planted.c");
    ck_assert_str_eq(text_at(worst, "causes.0.cause"), "compute_imbalance");
    ck_assert_str_eq(text_at(worst, "causes.0.ranks"), "1");
    ck_assert_str_eq(text_at(worst, "causes.0.site.function"), planted[row].cause);
    ASSERT_HAS(text_at(worst, "advice"), planted[row].cause);
    ASSERT_TRUE_WITHIN(run, "findings.0.site.line", "site_line", 0, 0);
    ASSERT_TRUE_WITHIN(run, "findings.0.causes.0.site.line", "cause_line", 0, 0);
    ASSERT_TRUE_WITHIN(run, "findings.0.lost_s", "lost_s", 0.05, 0);
    ASSERT_TRUE_WITHIN(run, "phases.count", "steps", 0.1, 0);
    ck_assert_double_gt(number_at(worst, "causes.0.share"), 0.7);
    ck_assert_str_eq(text_at(worst, "causes.0.evidence.imbalance"), "lasting");
    ck_assert_ptr_nonnull(json_at(worst, "when.0"));
    assert_totals(run);
}
END_TEST

START_TEST(balanced_program_has_no_finding)
{
    g_auto(Run) run = run_planted(_i, 2, "balanced");
    /* On a busy machine even this program waits, and then says so itself. */
    double waited = 1 - number_at(run.truth, "parallel");
    ck_assert(!(number_at(run.report, "findings.0.severity") >= MAX(0.03, waited + 0.01)));
    assert_totals(run);
}
END_TEST

START_TEST(small_messages_are_found)
{
    g_auto(Run) run = run_planted(_i, 2, "chatty");
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "small_messages");
    ck_assert_str_eq(text_at(run.report, "findings.0.ranks"), "0-1");
    ck_assert_str_eq(text_at(run.report, "findings.0.basis"), "estimated");
    ck_assert_ptr_nonnull(json_at(run.report, "findings.0.lost_s_95.1"));
    ASSERT_NEAR(number_at(run.report, "sites.0.mean_bytes"), 8, 0);
    ASSERT_TRUE_WITHIN(run, "findings.0.site.line", "site_line", 0, 0);
    ASSERT_TRUE_WITHIN(run, "findings.0.lost_s", "lost_s", 0.05, 0);
}
END_TEST

START_TEST(transfer_is_not_waiting)
{
    g_auto(Run) run = run_planted(_i, 2, "transfer 12");
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "large_transfers");
    ASSERT_NEAR(number_at(run.report, "sites.0.mean_bytes"), 1 << 20, 0);
    ck_assert_double_lt(number_at(run.report, "sites.0.parts_s.late_send") +
                            number_at(run.report, "sites.0.parts_s.late_receive"),
                        0.25 * number_at(run.report, "sites.0.seconds"));
}
END_TEST

START_TEST(imbalance_that_swaps_is_found_with_its_cause)
{
    g_auto(Run) run = run_planted(_i, 2, "swapping");
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "wait_at_barrier");
    ck_assert_str_eq(text_at(run.report, "findings.0.ranks"), "0-1");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.ranks"), "0-1");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "extra_work");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.evidence.imbalance"), "moving");
    ASSERT_TRUE_WITHIN(run, "findings.0.lost_s", "lost_s", 0.05, 0);
    assert_totals(run);
}
END_TEST

START_TEST(each_wait_gets_the_work_before_it)
{
    g_auto(Run) run = run_planted(_i, 2, "two_problems 4 40");
    ck_assert_str_eq(text_at(run.report, "findings.0.site.call"), "MPI_Barrier");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "extra_work");
    ck_assert_str_eq(text_at(run.report, "findings.1.site.call"), "MPI_Allreduce");
    ck_assert_str_eq(text_at(run.report, "findings.1.causes.0.site.function"), "other_work");
    ck_assert_ptr_null(json_at(run.report, "findings.0.causes.1"));
    ck_assert_ptr_null(json_at(run.report, "findings.1.causes.1"));
}
END_TEST

/* More ranks than cores distort the times, so this checks only who is blamed, and where. */
START_TEST(culprit_is_found_among_many_ranks)
{
    int ranks = _i ? 6 : 3;
    g_auto(Run) run = run_planted(0, ranks, _i ? "subcommunicator 4 200" : "receive 4 200");
    ASSERT_TRUE_WITHIN(run, "findings.0.site.line", "site_line", 0, 0);
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), _i ? "wait_at_nxn" : "late_sender");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.ranks"), _i ? "5" : "2");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "extra_work");
}
END_TEST

TEST_CASE(system, known_answers)
{
    tcase_add_loop_test(cases, planted_problem_is_the_worst_finding, 0,
                        G_N_ELEMENTS(planted) + ON_BOTH);
    ADD_FOR_EACH(cases, balanced_program_has_no_finding, mpis);
    ADD_FOR_EACH(cases, small_messages_are_found, mpis);
    ADD_FOR_EACH(cases, transfer_is_not_waiting, mpis);
    tcase_add_test(cases, imbalance_that_swaps_is_found_with_its_cause);
    ADD_FOR_EACH(cases, each_wait_gets_the_work_before_it, mpis);
    tcase_add_loop_test(cases, culprit_is_found_among_many_ranks, 0, 2);
}
