/* Random programs with planted problems, and clean ones. GENERATED_FROM sets the first seed. */
#include "tests/support/generator.h"
#include "tests/support/suites.h"

#include <stdio.h>

#define PROGRAMS 100
#define SECONDS 2.0
#define CLEAN_SECONDS 1.5

typedef struct {
    int programs, found, explained;
} Score;

static guint32 first_seed(void)
{
    const char *text = g_getenv("GENERATED_FROM");
    return text ? strtoul(text, NULL, 10) : 0;
}

static json_t *diagnose_program(const Program *program, guint32 seed)
{
    const char *mpi = mpis[seed % 2];
    ck_assert(g_file_set_contents("program.c", program->source, -1, NULL));
    MUST("mpicc.%s -O2 -g -w -I$SOURCE -o program program.c", mpi);
    g_autofree char *command = g_strdup_printf("mpiexec.%s -n 2 ./program", mpi);
    g_auto(Outcome) outcome = {0};
    json_t *report = diagnose_job("", command, &outcome);
    ck_assert_int_eq(outcome.code, 0);
    return report;
}

static void print_miss(guint32 seed, const Program *program, json_t *worst)
{
    printf("seed %u, %s, steps of %.0f ms: planted %s in %s by %d:%s; found %s (%.1f%%) in %s by "
           "%s:%s\n",
           seed, mpis[seed % 2], 1e3 * program->step_s,
           program->pattern ? program->pattern : "nothing",
           program->function ? program->function : "-", program->culprit,
           program->cause ? program->cause : "-", text_at(worst, "problem"),
           100 * number_at(worst, "severity"), text_at(worst, "site.function"),
           text_at(worst, "causes.0.ranks"), text_at(worst, "causes.0.site.function"));
    (void)fflush(stdout);
}

static void score(Score *sum, bool found, bool explained)
{
    *sum = (Score){sum->programs + 1, sum->found + found, sum->explained + explained};
}

static int compare_ids(gconstpointer a, gconstpointer b, gpointer unused)
{
    return strcmp(a, b);
}

static gboolean print_score(gpointer problem, gpointer sum, gpointer unused)
{
    const Score *own = sum;
    printf("| %s | %d | %d | %d |\n", (char *)problem, own->programs, own->found, own->explained);
    return FALSE;
}

START_TEST(worst_finding_and_its_cause_are_right)
{
    g_autoptr(GTree) by_problem = g_tree_new_full(compare_ids, NULL, NULL, g_free);
    Score all = {0}, with_two = {0};
    for (guint32 seed = first_seed(); seed < first_seed() + PROGRAMS; seed++) {
        g_auto(Program) program = program_generate(seed, false, SECONDS);
        json_auto_t *report = diagnose_program(&program, seed);
        json_t *worst = json_at(report, "findings.0");
        bool found = g_str_equal(text_at(worst, "problem"), program.problem) &&
                     g_str_equal(text_at(worst, "site.function"), program.function);
        bool explained = found &&
                         g_str_equal(text_at(worst, "causes.0.site.function"),
                                     program.cause ? program.cause : "") &&
                         (!program.cause || g_str_equal(text_at(worst, "causes.0.ranks"),
                                                        program.culprit ? "1" : "0"));
        if (!explained)
            print_miss(seed, &program, worst);
        if (!g_tree_lookup(by_problem, program.problem))
            g_tree_insert(by_problem, (gpointer)program.problem, g_new0(Score, 1));
        score(g_tree_lookup(by_problem, program.problem), found, explained);
        score(&all, found, explained);
        if (program.problems == 2)
            score(&with_two, found, explained);
    }
    puts("| Worst planted problem | Programs | Problem and place right | Cause right too |\n"
         "|---|---|---|---|");
    g_tree_foreach(by_problem, print_score, NULL);
    print_score("all", &all, NULL);
    print_score("those with a second problem", &with_two, NULL);
    (void)fflush(stdout);
    ck_assert_int_ge(all.explained, PROGRAMS * 95 / 100);
}
END_TEST

START_TEST(clean_programs_get_no_finding)
{
    int alarms = 0;
    for (guint32 seed = first_seed() + PROGRAMS; seed < first_seed() + 2 * PROGRAMS; seed++) {
        g_auto(Program) program = program_generate(seed, true, CLEAN_SECONDS);
        json_auto_t *report = diagnose_program(&program, seed);
        if (json_at(report, "findings.0") && ++alarms)
            print_miss(seed, &program, json_at(report, "findings.0"));
    }
    printf("%d of %d clean programs got a finding.\n", alarms, PROGRAMS);
    (void)fflush(stdout);
    ck_assert_int_le(alarms, PROGRAMS / 100);
}
END_TEST

TEST_CASE(accept, generated)
{
    tcase_set_timeout(cases, 1200);
    tcase_add_test(cases, worst_finding_and_its_cause_are_right);
    tcase_add_test(cases, clean_programs_get_no_finding);
}
