/* Debian's own binaries under apa, against their own checks and timers. */
#include "tests/support/suites.h"

#include <stdio.h>

/* The number that the first group of `pattern` matches. */
static double number_in(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    ck_assert_msg(g_regex_match(regex, text, 0, &match), "no %s in: %.1000s", pattern, text);
    g_autofree char *number = g_match_info_fetch(match, 1);
    return g_ascii_strtod(number, NULL);
}

/* Odd turns copy stacks for libunwind; even ones run with the defaults. */
static json_t *diagnose_application(int turn, const char *command, Outcome *outcome)
{
    json_t *report = diagnose_job(turn % 2 ? "--stacks 1000" : "", command, outcome);
    double samples = number_at(report, "sampling.samples"),
           agreed = number_at(report, "sampling.stacks_agreed");
    ck_assert_int_eq(outcome->code, 0);
    ASSERT_NEAR(number_at(report, "job.ranks"), 2, 0);
    ASSERT_NEAR(number_at(report, "sampling.unwound"), samples, 0.01 * samples);
    ASSERT_NEAR(number_at(report, "sampling.stacks_differed"), 0, 0);
    ck_assert_double_ge(agreed, turn % 2 ? 50 : 1);
    printf("%s\n    %.0f of %.0f samples unwound; libunwind agreed on %.0f stacks and could not "
           "walk %.0f\n",
           command, number_at(report, "sampling.unwound"), samples, agreed,
           number_at(report, "sampling.stacks_unchecked"));
    return report;
}

static void compare(const char *what, double by_apa, double by_itself, double margin)
{
    printf("    %s: %.3f by apa, %.3f by itself\n", what, by_apa, by_itself);
    (void)fflush(stdout);
    ASSERT_NEAR(by_apa, by_itself, margin);
}

START_TEST(lammps_agrees_with_its_timing_table)
{
    static const char *const sections[] = {"Pair", "Neigh", "Modify"};
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_application(
        _i,
        _i < 2 ? "mpiexec.openmpi -n 2 lmp -in $SOURCE/tests/inputs/uneven.lmp"
               : "mpiexec.openmpi -n 2 lmp -in $SOURCE/tests/inputs/uneven.lmp -var cells 10 -var "
                 "steps 20000",
        &outcome);
    double mean = 0, most = 0;
    for (size_t at = 0; at < G_N_ELEMENTS(sections); at++) {
        g_autofree char *mean_column = g_strdup_printf("^%s *\\|[^|]*\\| *(\\S+)", sections[at]);
        g_autofree char *most_column =
            g_strdup_printf("^%s *\\|[^|]*\\|[^|]*\\| *(\\S+)", sections[at]);
        mean += number_in(outcome.out, mean_column);
        most += number_in(outcome.out, most_column);
    }
    compare("load balance", number_at(report, "efficiency.load_balance"), mean / most, 0.03);
    compare("seconds", number_at(report, "job.mpi_elapsed_s"),
            number_in(outcome.out, "^Loop time of (\\S+)"), 0.2);
    ck_assert_str_eq(text_at(report, "findings.0.ranks"), "1");
    ck_assert_str_eq(text_at(report, "findings.0.site.function"),
                     "LAMMPS_NS::CommBrick::reverse_comm");
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.ranks"), "0");
    ck_assert_str_eq(text_at(report, "findings.0.causes.0.site.function"),
                     "LAMMPS_NS::PairLJCut::compute");
}
END_TEST

static double longest_interval_s(json_t *finding)
{
    double longest = 0;
    for (size_t at = 0; at < json_array_size(json_at(finding, "when")); at++) {
        json_t *span = json_array_get(json_at(finding, "when"), at);
        longest = MAX(longest, number_at(span, "end_s") - number_at(span, "start_s"));
    }
    return longest;
}

/* Its two RandomAccess kernels poll with MPI_Testany for as long as they run. */
START_TEST(hpcc_agrees_with_its_timers)
{
    MUST("sed 's/^1000 /4200 /; s/^2  *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt "
         ">hpccinf.txt");
    g_auto(Outcome) outcome = {0};
    /* Each kernel's polling is near the shipped threshold, and both must be reported. */
    MUST("echo '{problem: polling, threshold: 0.005}' >polling.yaml");
    g_setenv("APA_SITE_KB", "polling.yaml", TRUE);
    json_auto_t *report = diagnose_application(_i, "mpiexec.openmpi -n 2 hpcc", &outcome);
    g_auto(Outcome) results = shell("cat hpccoutf.txt");
    ASSERT_HAS(results.out, "Success=1");
    double polling_s = 0;
    for (size_t at = 0; at < json_array_size(json_at(report, "findings")); at++) {
        json_t *finding = json_array_get(json_at(report, "findings"), at);
        polling_s += g_str_equal(text_at(finding, "site.call"), "MPI_Testany")
                         ? longest_interval_s(finding)
                         : 0;
    }
    double own_s = number_in(results.out, "^MPIRandomAccess_time=(.*)") +
                   number_in(results.out, "^MPIRandomAccess_LCG_time=(.*)");
    compare("seconds of RandomAccess", polling_s, own_s, 0.15 * own_s);
}
END_TEST

/* It prints the repeats and the best of three one-way times for each size. */
START_TEST(netpipe_agrees_with_its_timers)
{
    g_auto(Outcome) outcome = {0};
    json_auto_t *report =
        diagnose_application(_i,
                             _i % 2 ? "mpiexec.openmpi -n 2 NPopenmpi -u 64 -p 0 -n 200000"
                                    : "mpiexec.mpich -n 2 NPmpich2 -u 64 -p 0 -n 200000",
                             &outcome);
    g_auto(Outcome) own = shell("awk '{s += 3 * 200000 * 2 * $3} END {print s}' np.out");
    double least_s = g_ascii_strtod(own.out, NULL), mpi_s = number_at(report, "ranks.0.mpi_s");
    compare("seconds in MPI, and at its best speed", mpi_s, least_s,
            mpi_s > least_s ? least_s : 0.05 * least_s);
    ck_assert_double_lt(number_at(report, "efficiency.parallel"), 0.1);
    ck_assert_str_eq(text_at(report, "findings.0.problem"), "small_messages");
    ck_assert_double_le(number_at(report, "sites.0.mean_bytes"), 64);
}
END_TEST

/* The tool misses part of its own time, which apa counts as MPI. */
#define TOOL_SHARE 0.03

/* Its own timers cover only the solver, so a PMPI tool gives the time in MPI beside them. */
START_TEST(scalapack_agrees_with_its_timers)
{
    const char *mpi = mpis[_i / 2];
    MUST("cp $SOURCE/tests/inputs/LU.dat .");
    g_autofree char *command = g_strdup_printf(
        "mpiexec.%s -n 2 env LD_PRELOAD=%s%s%s /usr/lib/x86_64-linux-gnu/scalapack/%s-tests/xdlu",
        mpi, _i % 2 ? "" : "$PROGRAMS/timer.", _i % 2 ? "" : mpi, _i % 2 ? "" : ".so", mpi);
    g_auto(Outcome) outcome = {0};
    json_auto_t *report = diagnose_application(_i, command, &outcome);
    double elapsed_s = number_at(report, "job.mpi_elapsed_s");
    ASSERT_NEAR(number_in(outcome.out, "(\\d+) tests completed and passed"), 384, 0);
    ck_assert(g_file_set_contents("table", outcome.out, -1, NULL));
    g_auto(Outcome) own = shell("awk '/^WALL/ {s += $9 + $10} END {print s}' table");
    ck_assert_double_gt(g_ascii_strtod(own.out, NULL), 0);
    ck_assert_double_lt(g_ascii_strtod(own.out, NULL), elapsed_s);
    double samples = number_at(report, "sampling.samples") / 2;
    json_auto_t *timer = json_in(outcome.err);
    if (_i % 2 == 0)
        compare("share of rank 0 in MPI", number_at(report, "ranks.0.mpi_s") / elapsed_s,
                number_at(timer, "mpi_s") / elapsed_s, TOOL_SHARE + 3 * sqrt(0.25 / samples));
}
END_TEST

TEST_CASE(accept, applications)
{
    tcase_add_loop_test(cases, lammps_agrees_with_its_timing_table, 0, 3);
    tcase_add_loop_test(cases, hpcc_agrees_with_its_timers, 0, 2);
    tcase_add_loop_test(cases, netpipe_agrees_with_its_timers, 0, 2);
    tcase_add_loop_test(cases, scalapack_agrees_with_its_timers, 0, 4);
}
