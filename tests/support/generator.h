/* Writes the source of a random MPI program for two ranks, with what apa should find in it. */
#ifndef APA_TESTS_GENERATOR_H
#define APA_TESTS_GENERATOR_H

#include "kb/base.h"

typedef struct {
    char *source;
    const char *pattern, *problem; /* of the worst planted problem; NULL in a clean program */
    char *function, *cause;        /* where it is, and what causes it, if a function does */
    int culprit, problems;
    double step_s;
} Program;

Program program_generate(guint32 seed, bool clean, double seconds);
void program_clear(Program *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Program, program_clear)

#endif
