/* The catalogue, on the two MPIs in turn. `make accept` runs each entry and near miss on both. */
#include "tests/support/planted.h"

START_TEST(problem_is_found_with_its_line_and_cause)
{
    assert_entry_is_found(&catalogue[_i], _i, 2.5, false);
}
END_TEST

static const char *const refinements[] = {"order", "broadcast", "chain", "serve", "master"};

START_TEST(near_miss_is_quiet)
{
    const Entry *entry = catalogue;
    while (!g_str_equal(entry->scenario, refinements[_i]))
        entry++;
    assert_near_miss_is_quiet(entry, _i);
}
END_TEST

/* With more ranks than cores, Open MPI yields all the time. That must not hide a rank's sleep. */
START_TEST(sleep_is_seen_among_ranks_that_yield)
{
    g_auto(Run) run = run_program("", "catalogue", 1, 4, "serve 2 20 near");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "slow_work");
    ck_assert_double_gt(number_at(run.report, "findings.0.causes.0.share"), 0.7);
    ck_assert_double_lt(number_at(run.report, "ranks.0.mpi_s"), 0.5);
}
END_TEST

/* These steps are too short to probe throughout, so the answer rests on windows. */
START_TEST(hot_calls_keep_their_problem)
{
    g_auto(Run) run = _i ? run_program("", "planted", 0, 2, "swapping 3 0.25")
                         : run_program("", "catalogue", 0, 2, "order 3 4");
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"),
                     _i ? "wait_at_barrier" : "wrong_order");
}
END_TEST

START_TEST(openshmem_is_diagnosed_from_yaml_alone)
{
    g_auto(Outcome) outcome = {0};
    g_auto(Run) run = {
        diagnose_job("", "oshrun --mca memory ^patcher -n 2 $PROGRAMS/shmem", &outcome),
        json_in(outcome.out)};
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "wait_at_barrier");
    ck_assert_str_eq(text_at(run.report, "findings.0.site.call"), "shmem_barrier_all");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.ranks"), "1");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "extra_work");
    ASSERT_TRUE_WITHIN(run, "findings.0.site.line", "site_line", 0, 0);
    ASSERT_TRUE_WITHIN(run, "findings.0.lost_s", "lost_s", 0.05, 0);
    MUST("cd $SOURCE && grep -ri --include='*.[ch]' shmem bpf kb aggregator user tools >&2; [ $? = "
         "1 ]");
}
END_TEST

/* The guide's own example, as it stands in the manual, beside a file that is wrong. */
START_TEST(rule_from_the_guide_is_found_live_and_in_a_stored_job)
{
    MUST("mkdir rules && sed -n '/^    problem: slow_root/,/^$/s/^    //p' "
         "$SOURCE/docs/writing-a-rule.md >rules/slow_root.yaml && apa kb test rules && "
         "echo 'problem: [' >rules/bad.yaml");
    g_auto(Outcome) live = {0};
    json_auto_t *plain = diagnose_job(
        "--kb rules", "mpiexec.mpich -n 2 $PROGRAMS/catalogue.mpich broadcast 2", &live);
    ck_assert_int_eq(live.code, 0);
    ASSERT_HAS(live.err, "rules/bad.yaml:2:1:");
    ASSERT_HAS(live.err, "1. A few values arrive late");
    ck_assert_str_eq(text_at(plain, "findings.0.problem"), "late_broadcast");
    g_auto(Outcome) stored = shell("apa report --kb rules --format json job.apa");
    json_auto_t *judged = json_in(stored.out);
    ck_assert_int_eq(stored.code, 0);
    ck_assert_str_eq(text_at(judged, "findings.0.problem"), "slow_root");
    ck_assert_str_eq(text_at(judged, "findings.0.path.1"), "late_broadcast");
    ASSERT_HAS(text_at(judged, "findings.0.advice"), "extra_work");
}
END_TEST

TEST_CASE(system, catalogue)
{
    ADD_FOR_EACH(cases, problem_is_found_with_its_line_and_cause, catalogue);
    ADD_FOR_EACH(cases, near_miss_is_quiet, refinements);
    tcase_add_test(cases, sleep_is_seen_among_ranks_that_yield);
    tcase_add_loop_test(cases, hot_calls_keep_their_problem, 0, 2);
    tcase_add_test(cases, openshmem_is_diagnosed_from_yaml_alone);
    tcase_add_test(cases, rule_from_the_guide_is_found_live_and_in_a_stored_job);
}
