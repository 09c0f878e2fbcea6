#include "tests/support/planted.h"

/* With more ranks than cores, steps are long, so that waiting for a core is a small part of them.
 */
#define STEP_MS 15
#define CROWDED_STEP_MS 150

const Entry catalogue[ENTRIES] = {
    {"barrier", "wait_at_barrier", "MPI_Barrier", "0", "1", "extra_work"},
    {"alltoall", "wait_at_nxn", "MPI_Alltoall", "0", "1", "extra_work"},
    {"started_allreduce", "wait_at_nxn", "MPI_Wait", "0", "1", "extra_work"},
    {"reversed_receive", "late_sender", "MPI_Recv", "0", "1", "extra_work"},
    {"persistent", "late_sender", "MPI_Waitall", "0", "1", "extra_work"},
    {"wildcard_receiver", "late_receiver", "MPI_Ssend", "0", "1", "extra_work"},
    {"order", "wrong_order", "MPI_Recv", "0", "1", "extra_work"},
    {"broadcast", "late_broadcast", "MPI_Bcast", "0", "1", "extra_work"},
    {"started_broadcast", "late_broadcast", "MPI_Wait", "0", "1", "extra_work"},
    {"reduce", "early_reduce", "MPI_Reduce", "0", "1", "extra_work"},
    {"scan", "early_scan", "MPI_Scan", "0", "1", "extra_work"},
    {"fence", "rma_wait", "MPI_Win_fence", "0", "1", "extra_work"},
    {"epoch", "rma_wait", "MPI_Win_wait", "0", "1", "extra_work"},
    {"polling", "polling", "MPI_Test", "0", "1", "extra_work"},
    {"large", "large_transfers", "MPI_Bcast", "0-1", "", ""},
    {"small", "small_messages", "MPI_Sendrecv", "0-1", "", ""},
    {"chain", "blocked_sender", "MPI_Recv", "2", "0", "slow_work", .size = 3},
    {"serve", "multiple_output", "MPI_Recv", "1-2", "0", "slow_work", .size = 3},
    {"master", "overloaded_master", "MPI_Recv", "1-2", "0", "slow_work", .size = 3},
    /* These have no near miss of their own. */
    {"subset", "late_broadcast", "MPI_Bcast", "1", "3", "slow_work", "grid", 4},
    {"subset", "late_broadcast", "MPI_Bcast", "1", "3", "slow_work", "group", 4},
    {"master", "overloaded_master", "MPI_Recv", "1-2", "0", "slow_work", "synchronous", 3},
    {"lock", "rma_wait", NULL, "0", "1", "extra_work", "held"},
    {"self_sender", "wait_at_barrier", "MPI_Barrier", "0", "1", "self_sender", "plain"},
};

void run_clear(Run *run)
{
    json_decref(run->report);
    json_decref(run->truth);
}

Run run_program(const char *options, const char *program, int mpi, int ranks, const char *arguments)
{
    g_autofree char *command = g_strdup_printf("mpiexec.%s -n %d $PROGRAMS/%s.%s %s", mpis[mpi % 2],
                                               ranks, program, mpis[mpi % 2], arguments);
    g_auto(Outcome) outcome = {0};
    Run run = {diagnose_job(options, command, &outcome), json_in(outcome.out)};
    ck_assert_int_eq(outcome.code, 0);
    ck_assert_ptr_nonnull(run.truth);
    ASSERT_NEAR(number_at(run.report, "job.ranks"), ranks, 0);
    return run;
}

json_t *finding_of(json_t *report, const char *problem)
{
    json_t *findings = json_at(report, "findings");
    for (size_t at = 0; at < json_array_size(findings); at++)
        if (g_str_equal(text_at(json_array_get(findings, at), "problem"), problem))
            return json_array_get(findings, at);
    return NULL;
}

static Run run_entry(const Entry *entry, int mpi, double seconds, const char *variant)
{
    g_autofree char *arguments =
        g_strdup_printf("%s %g %d %s", entry->scenario, seconds,
                        entry->size ? CROWDED_STEP_MS : STEP_MS, variant ? variant : "");
    return run_program("", "catalogue", mpi, entry->size ? entry->size : 2, arguments);
}

void assert_entry_is_found(const Entry *entry, int mpi, double seconds, bool strictly)
{
    g_auto(Run) run = run_entry(entry, mpi, seconds, entry->variant);
    json_t *finding = finding_of(run.report, entry->problem);
    ck_assert_msg(finding, "%s has no %s", entry->scenario, entry->problem);
    /* In a chain, the rank in the middle loses as much. */
    ck_assert_double_gt(number_at(finding, "lost_s"),
                        0.8 * number_at(run.report, "findings.0.lost_s"));
    ck_assert_str_eq(text_at(finding, "ranks"), entry->ranks);
    ck_assert_str_eq(text_at(finding, "site.function"), entry->scenario);
    if (entry->call)
        ck_assert_str_eq(text_at(finding, "site.call"), entry->call);
    ck_assert_str_eq(text_at(finding, "causes.0.ranks"), entry->culprit);
    ck_assert_str_eq(text_at(finding, "causes.0.site.function"), entry->cause);
    ASSERT_NEAR(number_at(finding, "site.line"), number_at(run.truth, "site_line"), 0);
    double margin_s = number_at(finding, "lost_s_95.1") - number_at(finding, "lost_s_95.0");
    ASSERT_NEAR(number_at(finding, "lost_s"), number_at(run.truth, "lost_s"),
                0.05 * number_at(run.truth, "lost_s") + (strictly ? 0 : fmax(margin_s, 0)));
    ASSERT_HAS(text_at(finding, "advice"), *entry->cause ? entry->cause : entry->call);
    ASSERT_LACKS(text_at(finding, "summary"), "not measured");
    ASSERT_LACKS(text_at(finding, "advice"), "not measured");
    if (g_str_equal(entry->cause, entry->scenario))
        ck_assert_str_eq(text_at(finding, "causes.0.cause"), "communication_imbalance");
}

void assert_near_miss_is_quiet(const Entry *entry, int mpi)
{
    g_auto(Run) run = run_entry(entry, mpi, 1.5, "near");
    json_t *finding = finding_of(run.report, entry->problem);
    /* On a busy machine even this program waits there, and then says so itself. */
    ck_assert_msg(!finding || number_at(finding, "lost_s") <= 1.05 *
                                                                  number_at(run.truth, "lost_s") *
                                                                  !*text_at(finding, "path.2"),
                  "%s: %s", entry->scenario, text_at(finding, "summary"));
}
