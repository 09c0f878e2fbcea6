/* Jobs whose behaviour changes as they go: episodes, onsets, stages and loops within loops. */
#include "tests/support/planted.h"

static bool has_step(json_t *report, const char *problem, const char *verdict, double after_s)
{
    json_t *steps = json_at(report, "search");
    for (size_t at = 0; at < json_array_size(steps); at++) {
        json_t *step = json_array_get(steps, at);
        if (g_str_equal(text_at(step, "problem"), problem) &&
            g_str_equal(text_at(step, "verdict"), verdict) && number_at(step, "time_s") > after_s)
            return true;
    }
    return false;
}

/* A busy machine can add small episodes of its own. */
static json_t *longest_span(json_t *spans)
{
    json_t *longest = NULL;
    for (size_t at = 0; at < json_array_size(spans); at++) {
        json_t *span = json_array_get(spans, at);
        if (!(number_at(span, "end_s") - number_at(span, "start_s") <=
              number_at(longest, "end_s") - number_at(longest, "start_s")))
            longest = span;
    }
    return longest;
}

/* Over the whole run, it is under the rule's threshold. */
START_TEST(episode_is_reported_with_its_time)
{
    g_auto(Run) run = run_program("", "courses", _i, 2, "episode 24 15 14");
    json_t *worst = json_at(run.report, "findings.0");
    json_t *span = longest_span(json_at(worst, "episodes.when"));
    double start_s = number_at(run.report, "job.start_unix_s");
    ck_assert_str_eq(text_at(worst, "problem"), "wait_at_nxn");
    ck_assert_str_eq(text_at(worst, "causes.0.site.function"), "extra_work");
    ASSERT_NEAR(number_at(span, "start_s"), number_at(run.truth, "onset_unix_s") - start_s, 0.3);
    ASSERT_NEAR(number_at(span, "end_s"), number_at(run.truth, "end_unix_s") - start_s, 0.3);
    ASSERT_NEAR(number_at(worst, "episodes.severity"), 0.2, 0.05);
    ck_assert(has_step(run.report, "wait_at_nxn", "confirmed", 14));
}
END_TEST

/* The job file's own clock says how old the news was, so a slow test cannot fail this. */
START_TEST(problem_is_named_within_three_seconds_of_its_onset)
{
    GPid apa =
        shell_start("apa run -o job.apa -- mpiexec.%s -n 2 $PROGRAMS/courses.%s onset 9 15 5",
                    mpis[_i], mpis[_i]);
    await("[ -e onset ] && sleep 0.2 && apa report --format json job.apa >live && grep -q "
          "'\"cause\": ' live");
    g_auto(Outcome) ended = shell_finish(apa);
    g_auto(Outcome) live = shell("cat live");
    g_auto(Run) run = {json_in(live.out), json_in(ended.out)};
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "wait_at_nxn");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "new_work");
    ck_assert_double_lt(number_at(run.report, "job.start_unix_s") +
                            number_at(run.report, "job.wall_s"),
                        number_at(run.truth, "onset_unix_s") + 3);
}
END_TEST

START_TEST(start_up_loops_and_output_are_told_apart)
{
    static const char *const kinds[] = {"start_up", "loop", "loop", "output"};
    g_auto(Run) run = run_program("", "courses", _i, 2, "stages 1 1000");
    json_t *stages = json_at(run.report, "stages");
    ck_assert_uint_eq(json_array_size(stages), G_N_ELEMENTS(kinds));
    for (size_t at = 0; at < G_N_ELEMENTS(kinds); at++) {
        json_t *stage = json_array_get(stages, at);
        ck_assert_str_eq(text_at(stage, "kind"), kinds[at]);
        ASSERT_NEAR(number_at(stage, "end_s") - number_at(stage, "start_s"), 1, 0.3);
    }
    ck_assert_str_eq(text_at(run.report, "findings.0.problem"), "late_broadcast");
    ck_assert_str_eq(text_at(run.report, "findings.0.stage"), "start_up");
    ck_assert_str_eq(text_at(run.report, "findings.0.causes.0.site.function"), "read_input");
}
END_TEST

START_TEST(nested_and_alternating_loops_are_found)
{
    g_auto(Run) run = run_program("", "courses", _i, 2, "alternating 3 160");
    json_t *loops =
        json_at(json_array_get(json_at(run.report, "stages"),
                               g_str_equal(text_at(run.report, "stages.0.kind"), "start_up")),
                "loops");
    ASSERT_NEAR(number_at(loops, "0.period_s"), 0.16, 0.03);
    ck_assert_str_eq(text_at(loops, "1.site.function"), "second_loop");
    ck_assert_str_eq(text_at(loops, "2.site.function"), "inner_loop");
    ASSERT_NEAR(number_at(loops, "2.period_s"), 0.01, 0.002);
    ASSERT_NEAR(number_at(loops, "2.within"), 0, 0);
    ck_assert(json_is_true(json_at(loops, "2.alternates")));
}
END_TEST

START_TEST(steps_of_two_lengths_are_told_apart)
{
    g_auto(Run) run = run_program("", "courses", _i, 2, "long_and_short 2 30");
    ASSERT_NEAR(number_at(run.report, "phases.lengths.0.median_s"), 0.018, 0.002);
    ASSERT_NEAR(number_at(run.report, "phases.lengths.1.median_s"), 0.042, 0.002);
}
END_TEST

START_TEST(named_function_marks_the_phase)
{
    g_auto(Run) run = run_program(_i ? "--phase inner_lop" : "--phase inner_loop", "courses", _i, 2,
                                  "nested 2 60");
    g_autofree char *gaps = json_dumps(json_at(run.report, "not_measured"), 0);
    if (_i) {
        ASSERT_HAS(gaps, "no function inner_lop");
        return;
    }
    ck_assert_str_eq(text_at(run.report, "phases.marker.function"), "inner_loop");
    ASSERT_TRUE_WITHIN(run, "phases.median_s", "step_s", 0.02, 0);
    ASSERT_TRUE_WITHIN(run, "phases.count", "steps", 0.1, 0);
}
END_TEST

TEST_CASE(system, courses)
{
    tcase_add_test(cases, episode_is_reported_with_its_time);
    tcase_add_loop_test(cases, problem_is_named_within_three_seconds_of_its_onset, 1, 2);
    tcase_add_test(cases, start_up_loops_and_output_are_told_apart);
    tcase_add_test(cases, nested_and_alternating_loops_are_found);
    tcase_add_test(cases, steps_of_two_lengths_are_told_apart);
    tcase_add_loop_test(cases, named_function_marks_the_phase, 0, 2);
}
