/* Runs the suites that its arguments name. CK_RUN_CASE=NAME picks one file's tests. */
#include "tests/support/suites.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_CASES 64
#define TIMEOUT_S 240

const char *const mpis[2] = {"mpich", "openmpi"};

static struct {
    const char *suite, *name;
    void (*add_tests)(TCase *cases);
} enlisted[MAX_CASES];
static int count;

void suites_enlist(const char *suite, const char *name, void (*add_tests)(TCase *cases))
{
    g_assert(count < MAX_CASES);
    enlisted[count].suite = suite;
    enlisted[count].name = name;
    enlisted[count++].add_tests = add_tests;
}

void assert_has(const char *text, const char *part, bool has, const char *file, int line)
{
    ck_assert_msg(text && (strstr(text, part) != NULL) == has, "%s:%d: `%s` is %s: %.1500s", file,
                  line, part, has ? "missing from" : "in", text ? text : "(null)");
}

json_t *diagnose_job(const char *options, const char *command, Outcome *outcome)
{
    *outcome = shell("exec apa run -o job.apa %s -- %s", options, command);
    ASSERT_LACKS(outcome->err, "Sanitizer");
    ASSERT_LACKS(outcome->err, "runtime error");
    json_t *report = report_of("job.apa");
    ck_assert_msg(report, "there is no report: %.1500s", outcome->err);
    ck_assert(json_is_true(json_at(report, "job.complete")));
    return report;
}

void await(const char *condition)
{
    MUST("for _ in {1..1200}; do { %s; } && exit; sleep 0.05; done; exit 1", condition);
}

static Suite *make_suite(const char *name)
{
    Suite *suite = suite_create(name);
    for (int at = 0; at < count; at++)
        if (g_str_equal(enlisted[at].suite, name)) {
            TCase *cases = tcase_create(enlisted[at].name);
            tcase_set_timeout(cases, TIMEOUT_S);
            tcase_set_tags(cases, enlisted[at].name);
            tcase_add_checked_fixture(cases, scratch_enter, scratch_leave);
            enlisted[at].add_tests(cases);
            suite_add_tcase(suite, cases);
        }
    return suite;
}

int main(int argc, char **argv)
{
    commands_prepare();
    SRunner *runner = srunner_create(NULL);
    int skipped = 0;
    for (int at = 1; at < argc; at++) {
        if (geteuid() && !g_str_equal(argv[at], "unit"))
            skipped += printf("SKIPPED the suite %s: it needs root, to load BPF\n", argv[at]) > 0;
        else
            srunner_add_suite(runner, make_suite(argv[at]));
    }
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed || skipped || !run;
}
