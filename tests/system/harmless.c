/* The job behaves as it does without apa, however it ends and whatever happens to apa. */
#include "tests/support/suites.h"

#include "user/job/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

static const struct {
    const char *command;
    bool same_output; /* a launcher's own message about a failure holds PIDs */
} jobs[] = {
    {"mpiexec.mpich -n 2 $PROGRAMS/endings.mpich fail", true},
    {"mpiexec.mpich -n 2 $PROGRAMS/endings.mpich fork", true},
    {"mpiexec.openmpi -n 2 $PROGRAMS/endings.openmpi fork", true},
    {"mpiexec.mpich -n 2 $PROGRAMS/throwing.mpich", true},
    {"mpiexec.openmpi -n 2 $PROGRAMS/throwing.openmpi", true},
    {"mpiexec.openmpi -n 2 $PROGRAMS/endings.openmpi abort", true},
    {"mpiexec.mpich -n 2 $PROGRAMS/endings.mpich crash", false},
    {"mpiexec.openmpi -n 2 $PROGRAMS/endings.openmpi kill", true},
};

START_TEST(job_ends_the_same_and_gets_a_report)
{
    g_auto(Outcome) bare = shell("%s", jobs[_i].command);
    g_auto(Outcome) watched = {0};
    json_auto_t *report = diagnose_job("", jobs[_i].command, &watched);
    ck_assert_int_eq(watched.status, bare.status);
    if (jobs[_i].same_output)
        ck_assert_str_eq(watched.out, bare.out);
    ASSERT_NEAR(number_at(report, "job.exit_code"), bare.code, 0);
    ck_assert_str_eq(text_at(report, "findings.0.ranks"), "0");
    ASSERT_HAS(watched.err, "Waiting ");
    if (strstr(jobs[_i].command, "throwing")) {
        ASSERT_HAS(bare.out, "caught 100");
        ck_assert_str_eq(text_at(report, "findings.0.site.function"), "solver::exchange<int>");
    }
}
END_TEST

START_TEST(job_inherits_what_it_would_without_apa)
{
    static const char *const line =
        "trap '' HUP; umask 027; echo input | %s bash -c 'cat; echo error >&2; umask; ulimit -a; "
        "grep -E \"^Sig(Blk|Ign)|^Cpus_allowed:\" /proc/self/status; ls /proc/self/fd; nice; chrt "
        "-p $$ | cut -d: -f2;"
        "env | grep -v ^_= | sort; printf \"[%%s]\" \"$@\"' - -o --help \"a b\" $'\\xff' "
        "7</dev/null";
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    g_auto(Outcome) bare = shell(line, "");
    g_auto(Outcome) watched = shell(line, "apa run -o job.apa --");
    ASSERT_HAS(bare.out, "input");
    ck_assert_str_eq(watched.out, bare.out);
    ck_assert(g_str_has_prefix(watched.err, "error\n"));
}
END_TEST

START_TEST(signal_to_apa_reaches_the_job)
{
    GPid apa = shell_start("apa run -o job.apa -- $PROGRAMS/endings.mpich normal 300");
    await("grep -q begun out");
    kill(apa, _i ? SIGTERM : SIGRTMIN);
    g_auto(Outcome) ended = shell_finish(apa);
    ASSERT_HAS(ended.err, "Job file: job.apa");
    ASSERT_HAS(ended.out, _i ? "begun" : "ended, 1 signals");
    ck_assert_int_eq(ended.status, _i ? SIGTERM : 0);
}
END_TEST

/* A real-time signal is queued, so the job can count how often it came. */
START_TEST(signal_to_the_group_reaches_the_job_once)
{
    GPid apa = shell_start("setsid apa run -o job.apa -- $PROGRAMS/endings.mpich normal 200");
    await("grep -q begun out");
    kill(-apa, SIGRTMIN);
    g_auto(Outcome) ended = shell_finish(apa);
    ck_assert_str_eq(ended.out, "begun\nended, 1 signals\n");
}
END_TEST

typedef struct {
    GPid pid;
    int changed;
} Check;

static void compare_with_file(const MappedCode *code, void *data)
{
    Check *check = data;
    if (!strstr(code->path, "libmpich") && !strstr(code->path, "endings"))
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", check->pid);
    g_autofree char *memory = g_malloc0(code->size), *file = g_malloc0(code->size);
    int fds[] = {open(path, O_RDONLY), open(code->path, O_RDONLY)};
    ck_assert_int_gt(pread(fds[0], memory, code->size, (off_t)code->start), 0);
    ck_assert_int_gt(pread(fds[1], file, code->size, (off_t)code->offset), 0);
    check->changed += memcmp(memory, file, code->size) != 0;
    close(fds[0]);
    close(fds[1]);
}

static bool has_breakpoints(GPid pid)
{
    Check check = {pid};
    proc_visit_code(pid, compare_with_file, &check);
    return check.changed;
}

static void await_breakpoints(GPid pid, bool present)
{
    for (int tries = 0; has_breakpoints(pid) != present; tries++) {
        ck_assert_msg(tries < 100, "the rank's probes never %s", present ? "came" : "went");
        g_usleep(20000);
    }
}

static GPid first_rank(GPid launcher)
{
    GPid rank = child_named(child_named(launcher, "hydra"), "endings");
    ck_assert_int_gt(rank, 0);
    return rank;
}

START_TEST(killing_apa_leaves_the_job_running_with_no_probe)
{
    GPid apa =
        shell_start("apa run -o job.apa -- mpiexec.mpich -n 2 $PROGRAMS/endings.mpich normal 400");
    await("grep -q begun out");
    GPid agent = child_named(apa, "apa-agent"), rank = first_rank(child_named(apa, "mpiexec"));
    ck_assert_int_gt(agent, 0);
    await_breakpoints(rank, true);
    if (_i != 1)
        kill(apa, SIGKILL);
    if (_i != 0)
        kill(agent, SIGKILL);
    await_breakpoints(rank, false);
    ck_assert_int_eq(kill(rank, 0), 0);
    await("grep -q ended out");
    g_auto(Outcome) ended = shell_finish(apa);
    json_auto_t *report = report_of("job.apa");
    ck_assert(json_is_false(json_at(report, "job.complete")));
    ck_assert_int_eq(ended.status, _i == 1 ? 0 : SIGKILL);
}
END_TEST

START_TEST(attaching_and_being_killed_at_any_moment_is_harmless)
{
    GPid job = shell_start("mpiexec.mpich -n 2 $PROGRAMS/endings.mpich normal 600");
    await("grep -q begun out");
    MUST("for ms in 020 080 120 160 200 250 400; do apa attach -o job.apa %d 2>/dev/null & "
         "sleep 0.$ms; kill -9 $! $(pgrep -P $!); wait $!; done; true",
         job);
    await_breakpoints(first_rank(job), false);
    g_auto(Outcome) ended = shell_finish(job);
    ck_assert_int_eq(ended.status, 0);
    ck_assert_str_eq(ended.out, "begun\nended, 0 signals\n");
}
END_TEST

/* With many ranks apa would probe whole files, were it alone. */
START_TEST(another_job_of_the_same_program_is_neither_probed_nor_counted)
{
    GPid other = shell_start("mpiexec.mpich -n 1 $PROGRAMS/endings.mpich normal 100000");
    await("grep -q begun out");
    GPid rank = first_rank(other);
    int ranks = _i ? 6 : 2;
    GPid apa = shell_start(
        "apa run -o job.apa -- mpiexec.mpich -n %d $PROGRAMS/endings.mpich normal 60", ranks);
    await("grep -q begun out");
    bool probed = false;
    for (int looks = 0; looks < 10; looks++, g_usleep(30000))
        probed |= has_breakpoints(rank);
    g_auto(Outcome) ended = shell_finish(apa);
    kill(other, SIGTERM);
    waitpid(other, NULL, 0);
    json_auto_t *report = report_of("job.apa");
    ck_assert(!probed);
    ASSERT_NEAR(number_at(report, "job.ranks"), ranks, 0);
    ck_assert_double_gt(
        number_at(report, "ranks.0.measured_s") + number_at(report, "ranks.1.measured_s"), 0);
}
END_TEST

TEST_CASE(system, harmless)
{
    ADD_FOR_EACH(cases, job_ends_the_same_and_gets_a_report, jobs);
    tcase_add_test(cases, job_inherits_what_it_would_without_apa);
    tcase_add_loop_test(cases, signal_to_apa_reaches_the_job, 0, 2);
    tcase_add_test(cases, signal_to_the_group_reaches_the_job_once);
    tcase_add_loop_test(cases, killing_apa_leaves_the_job_running_with_no_probe, 0, 3);
    tcase_add_test(cases, attaching_and_being_killed_at_any_moment_is_harmless);
    tcase_add_loop_test(cases, another_job_of_the_same_program_is_neither_probed_nor_counted, 0, 2);
}
