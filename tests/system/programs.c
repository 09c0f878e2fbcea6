/* The ways in which programs are built and started. */
#include "tests/support/suites.h"

static const struct {
    const char *command, *problem, *function, *file, *cause;
} forms[] = {
    {"mpiexec.mpich -n 2 $PROGRAMS/library", "wait_at_barrier", "synchronise", "library.c", "main"},
    {"mpiexec.openmpi -n 2 $PROGRAMS/vectors.openmpi", "late_sender", "exchange", "vectors.cpp",
     "rebin"},
    {"mpiexec.mpich -n 2 $PROGRAMS/fortran.mpich", "wait_at_nxn", "fortran", "fortran.f90",
     "work::refine"},
    {"mpiexec.openmpi -n 2 $PROGRAMS/fortran.openmpi", "wait_at_nxn", "fortran", "fortran.f90",
     "work::refine"},
    {"mpiexec.mpich -n 2 $PROGRAMS/loader $PROGRAMS/planted.so barrier 2", "wait_at_barrier",
     "barrier", "planted.c", "extra_work"},
    {"mpiexec.mpich -n 2 $PROGRAMS/planted.no-plt receive 2", "late_sender", "receive", "planted.c",
     "extra_work"},
    {"mpiexec.openmpi -n 2 bash -c '\"$0\" \"$@\"; true' $PROGRAMS/planted.openmpi halo 2",
     "late_sender", "halo", "planted.c", "extra_work"},
    {"mpiexec.mpich -n 2 env LD_PRELOAD=$PROGRAMS/timer.mpich.so $PROGRAMS/planted.mpich barrier 2",
     "wait_at_barrier", "barrier", "planted.c", "extra_work"},
    {"mpiexec.mpich -n 2 $PROGRAMS/planted.stripped barrier 2", "wait_at_barrier", "", "", ""},
};

START_TEST(site_and_cause_are_the_users)
{
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_job("", forms[_i].command, &outcome);
    ck_assert_int_eq(outcome.code, 0);
    ASSERT_NEAR(number_at(report, "job.ranks"), 2, 0);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), forms[_i].problem);
    ck_assert_str_eq(text_at(report, "findings.0.site.function"), forms[_i].function);
    ck_assert_str_eq(text_at(report, "findings.0.site.file"), forms[_i].file);
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.ranks"), "1");
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.site.function"), forms[_i].cause);
    ck_assert_double_gt(number_at(report, "sites.0.measured_s"), 0);
}
END_TEST

START_TEST(kernel_unwinder_agrees_with_libunwind)
{
    g_autofree char *command =
        g_strdup_printf("mpiexec.%s -n 2 $PROGRAMS/planted.%s halo 2", mpis[_i], mpis[_i]);
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_job("--stacks 200", command, &outcome);
    ck_assert_double_gt(number_at(report, "sampling.stacks_agreed"), 50);
    ASSERT_NEAR(number_at(report, "sampling.stacks_differed"), 0, 0);
    ck_assert_str_eq(text_at(report, "findings.0.site.call_path.1.function"), "main");
}
END_TEST

START_TEST(site_that_turns_hot_loses_its_probes)
{
    g_auto(Outcome) outcome = {0};
    json_auto_t *report =
        diagnose_job("", "mpiexec.mpich -n 2 $PROGRAMS/rapid.mpich pingpong 1.5 1", &outcome);
    json_auto_t *truth = json_in(outcome.out);
    ck_assert_double_gt(number_at(report, "sites.0.probed_calls"), 0);
    ck_assert_double_lt(number_at(report, "sites.0.probed_calls"),
                        0.005 * number_at(truth, "rounds"));
}
END_TEST

START_TEST(programs_in_turn_are_added_up)
{
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_job("",
                                       "bash -c 'for mpi in mpich openmpi; do "
                                       "mpiexec.$mpi -n 2 $PROGRAMS/endings.$mpi; done'",
                                       &outcome);
    ck_assert_double_gt(number_at(report, "job.mpi_elapsed_s"), 1.99);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "wait_at_barrier");
    ck_assert_str_eq(text_at(report, "findings.1.problem"), "wait_at_barrier");
    ASSERT_HAS(g_strdelimit(outcome.err, "\n", ' '), "each MPI program apart");
}
END_TEST

START_TEST(attach_diagnoses_a_running_job_and_leaves_it_running)
{
    GPid job = shell_start("mpiexec.%s -n 2 $PROGRAMS/endings.%s normal 500", mpis[_i], mpis[_i]);
    await("grep -q begun out");
    g_auto(Outcome) attach = shell("apa attach -o job.apa --duration 2 %d", job);
    g_auto(Outcome) ended = shell_finish(job);
    json_auto_t *report = report_of("job.apa");
    ck_assert_int_eq(attach.code, 0);
    ASSERT_HAS(attach.err, "Waiting at a barrier");
    ck_assert_int_eq(ended.code, 0);
    ASSERT_HAS(ended.out, "ended");
    ck_assert_ptr_null(json_at(report, "job.exit_code"));
    ASSERT_NEAR(number_at(report, "job.mpi_elapsed_s"), 2, 0.3);
    ASSERT_NEAR(number_at(report, "findings.0.severity"), 0.25, 0.05);
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.ranks"), "1");
}
END_TEST

START_TEST(job_file_can_be_read_while_the_job_runs)
{
    GPid apa =
        shell_start("apa run -o job.apa -- mpiexec.mpich -n 2 $PROGRAMS/endings.mpich normal 300");
    await("apa report job.apa | grep -q 'Waiting at a barrier'");
    json_auto_t *early = report_of("job.apa");
    ck_assert(json_is_false(json_at(early, "job.complete")));
    ck_assert_ptr_null(json_at(early, "job.exit_code"));
    MUST("while [ -d /proc/%d/fd/0 -o -e /proc/%d/exe ]; do apa report job.apa || exit; done", apa,
         apa);
    g_auto(Outcome) ended = shell_finish(apa);
    json_auto_t *late = report_of("job.apa");
    ck_assert(json_is_true(json_at(late, "job.complete")));
    ck_assert_double_gt(number_at(late, "findings.0.lost_s"),
                        number_at(early, "findings.0.lost_s"));
    MUST("[ \"$(echo job.apa*)\" = job.apa ]");
}
END_TEST

TEST_CASE(system, programs)
{
    ADD_FOR_EACH(cases, site_and_cause_are_the_users, forms);
    ADD_FOR_EACH(cases, kernel_unwinder_agrees_with_libunwind, mpis);
    tcase_add_test(cases, site_that_turns_hot_loses_its_probes);
    tcase_add_test(cases, programs_in_turn_are_added_up);
    ADD_FOR_EACH(cases, attach_diagnoses_a_running_job_and_leaves_it_running, mpis);
    tcase_add_test(cases, job_file_can_be_read_while_the_job_runs);
}
