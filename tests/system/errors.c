/* Each thing that can go wrong gets its cause and its remedy, and destroys nothing. */
#include "tests/support/suites.h"

/* The repository may be closed to other users, so they get a copy of the installed tree. */
#define COPY "cp -r \"$(dirname \"$(command -v apa)\")\"/../{bin,share} . && mkdir -m 777 open && "
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "
#define FROM_SUDO "SUDO_UID=65534 SUDO_GID=65534 ASAN_OPTIONS=detect_leaks=0 "

static const struct {
    const char *command;
    int code;
    const char *cause, *remedy;
} failures[] = {
    {COPY AS_NOBODY "bin/apa run -o old.apa -- touch ran", 125, "privilege", "sudo"},
    {"unshare -m bash -c 'mount -t tmpfs none /sys/kernel/btf && apa run -o old.apa -- touch ran'",
     125, "BTF", "CONFIG_DEBUG_INFO_BTF"},
    {"setpriv --bounding-set -all --inh-caps -all apa run -o old.apa -- touch ran", 125,
     "no permission", "CAP_BPF"},
    {"apa run -o old.apa -- no-such-command", 127, "no-such-command: command not found",
     "full path"},
    {"apa run -o old.apa -- ./old.apa", 126, "Permission denied", "that it is a program"},
    {"apa run -o old.apa -- true", 0, "never used MPI", "given the launcher"},
    {"apa run -o old.apa -- mpiexec.mpich -n 1 ./no-such-program", 255, "never used MPI",
     "is kept"},
    {"apa run -o missing/job.apa -- touch ran", 125, "No such file or directory", "-o FILE"},
    {"apa run -o . -- touch ran", 125, "not a regular file", "-o FILE"},
    {"apa run -o /dev/null -- touch ran", 125, "not a regular file", "-o FILE"},
    {FROM_SUDO "apa run -o old.apa -- touch ran", 125, "Permission denied", "-o FILE"},
    {"mkdir full; unshare -m bash -c 'mount -t tmpfs -o size=4k none full && apa run -o full/job "
     "-- touch ran'",
     125, "full", "-o FILE"},
    {"apa run -o old.apa --kb missing -- touch ran", 125, "no knowledge at missing",
     "Name a folder"},
    {"apa run -o old.apa --phase '' -- touch ran", 125, "--phase", "name of one"},
    {"apa run -o old.apa --budget 0 -- touch ran", 125, "--budget", "from 0.05 to 20"},
    {"apa run --frobnicate -- touch ran", 2, "--frobnicate", "apa run --help"},
    {"apa run", 2, "name a command", "mpiexec"},
    {"apa attach -o old.apa 2147483000", 1, "No such process", "PID of a running launcher"},
    {"apa report missing.apa", 1, "No such file", "that `apa run` wrote"},
    {"apa report old.apa", 1, "not a job file", "that `apa run` wrote"},
    {"apa run -o job -- true 2>/dev/null; truncate -s 6000 job; apa report job", 1, "damaged",
     "run the job again"},
    {"apa report old.apa --format xml", 2, "no format `xml`", "text or json"},
    {"apa frobnicate", 2, "no command `frobnicate`", "apa --help"},
};

START_TEST(failure_is_explained_and_destroys_nothing)
{
    MUST("echo an earlier job >old.apa");
    g_auto(Outcome) outcome = shell("%s", failures[_i].command);
    g_strdelimit(outcome.err, "\n", ' ');
    ASSERT_HAS(outcome.err, failures[_i].cause);
    ASSERT_HAS(outcome.err, failures[_i].remedy);
    ASSERT_LACKS(outcome.err, "Sanitizer");
    ck_assert_int_eq(outcome.code, failures[_i].code);
    MUST("[ ! -e ran ] && [ \"$(cat old.apa*)\" = 'an earlier job' ] && [ \"$(echo old.apa*)\" = "
         "old.apa ]");
}
END_TEST

START_TEST(under_sudo_the_job_and_its_file_are_the_callers)
{
    g_auto(Outcome) outcome =
        shell(COPY "cp $PROGRAMS/endings.mpich . && " FROM_SUDO "bin/apa run -o open/job.apa -- "
                   "mpiexec.mpich -n 2 bash -c 'id -u >open/$PMI_RANK; exec ./endings.mpich'");
    ck_assert_int_eq(outcome.code, 0);
    MUST("[ $(cat open/0) = 65534 ] && [ $(stat -c %%u open/job.apa) = 65534 ]");
    g_auto(Outcome) report =
        shell("chown 0 open/job.apa; chmod 755 open; " AS_NOBODY "bin/apa report open/job.apa");
    ASSERT_HAS(report.out, "endings.c:");
}
END_TEST

START_TEST(doctor_tells_what_works_and_what_to_do)
{
    g_auto(Outcome) able = shell("apa doctor");
    g_auto(Outcome) unable = shell(COPY AS_NOBODY "bin/apa doctor");
    ck_assert_int_eq(able.code, 0);
    ASSERT_HAS(able.out, "yes  latencies");
    ck_assert_str_eq(able.err, "");
    ck_assert_int_eq(unable.code, 1);
    ASSERT_HAS(unable.out, "sudo");
}
END_TEST

START_TEST(every_command_has_help)
{
    MUST("for name in run attach report doctor; do apa --help | grep -q \"apa $name\" && "
         "apa $name --help | grep -q \"apa $name\" || exit; done; apa --version | grep -qx "
         "'apa " APA_VERSION "'");
}
END_TEST

TEST_CASE(system, errors)
{
    ADD_FOR_EACH(cases, failure_is_explained_and_destroys_nothing, failures);
    tcase_add_test(cases, under_sudo_the_job_and_its_file_are_the_callers);
    tcase_add_test(cases, doctor_tells_what_works_and_what_to_do);
    tcase_add_test(cases, every_command_has_help);
}
