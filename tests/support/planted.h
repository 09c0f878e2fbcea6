/* Runs a known-answer program under apa, and holds the report to what the program measured. */
#ifndef APA_TESTS_PLANTED_H
#define APA_TESTS_PLANTED_H

#include "tests/support/suites.h"

typedef struct {
    json_t *report, *truth;
} Run;

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* `program` is one of tests/programs. Even numbers for `mpi` take MPICH, and odd ones Open MPI. */
Run run_program(const char *options, const char *program, int mpi, int ranks,
                const char *arguments);

#define ASSERT_TRUE_WITHIN(run, path, name, share, margin)                                         \
    ASSERT_NEAR(number_at((run).report, path), number_at((run).truth, name),                       \
                (share)*number_at((run).truth, name) + (margin))

/* The worst finding of this problem, or NULL. */
json_t *finding_of(json_t *report, const char *problem);

/* A scenario of tests/programs/catalogue.c, and what apa must make of it. */
typedef struct {
    const char *scenario, *problem, *call;
    const char *ranks, *culprit, *cause;
    const char *variant;
    int size; /* if it takes more than two ranks */
} Entry;

#define ENTRIES 24
extern const Entry catalogue[ENTRIES];

/* Lost seconds must be within 5%; unless `strictly`, an estimate gets its own interval on top. */
void assert_entry_is_found(const Entry *entry, int mpi, double seconds, bool strictly);
void assert_near_miss_is_quiet(const Entry *entry, int mpi);

#endif
