/* How a file of tests adds itself to the runner, and the assertions that they share. */
#ifndef APA_TESTS_SUITES_H
#define APA_TESTS_SUITES_H

#include "tests/support/command.h"

#include <check.h>
#include <math.h>

/*
 * Names the file's test case, in the suite `unit`, `system` (root, BPF and MPI) or `accept`.
 * The body that follows adds tests to `cases`. Each test runs in an empty folder of its own.
 */
#define TEST_CASE(suite, name)                                                                     \
    static void add_tests(TCase *cases);                                                           \
    __attribute__((constructor)) static void enlist(void)                                          \
    {                                                                                              \
        suites_enlist(#suite, #name, add_tests);                                                   \
    }                                                                                              \
    static void add_tests(TCase *cases)

void suites_enlist(const char *suite, const char *name, void (*add_tests)(TCase *cases));

/* Runs a test for each row of a table, with `_i` as its index. */
#define ADD_FOR_EACH(cases, test, table) tcase_add_loop_test(cases, test, 0, G_N_ELEMENTS(table))

#define ASSERT_HAS(text, part) assert_has(text, part, true, __FILE__, __LINE__)
#define ASSERT_LACKS(text, part) assert_has(text, part, false, __FILE__, __LINE__)
void assert_has(const char *text, const char *part, bool has, const char *file, int line);

#define ASSERT_NEAR(value, truth, margin)                                                          \
    ck_assert_msg(fabs((value) - (truth)) <= (margin), "%s is %g, not %g +/- %g", #value,          \
                  (double)(value), (double)(truth), (double)(margin))

/* Runs a shell command that must succeed. */
#define MUST(...)                                                                                  \
    do {                                                                                           \
        g_auto(Outcome) must = shell(__VA_ARGS__);                                                 \
        ck_assert_msg(must.code == 0, "exit code %d: %.1500s", must.code, must.err);               \
    } while (0)

/* Runs a job under apa with no complaint from a sanitizer, and returns the report of job.apa. */
json_t *diagnose_job(const char *options, const char *command, Outcome *outcome);

/* Waits for a shell command to succeed, and fails the test if that takes a minute. */
void await(const char *condition);

extern const char *const mpis[2];

#endif
