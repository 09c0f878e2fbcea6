/*
 * The frame of a program with planted problems. Usage: PROGRAM SCENARIO [SECONDS [STEP_MS
 * [VARIANT]]] Every rank spends 60% of a step in common_work(), and the last rank is the culprit.
 * The variant `mended` follows apa's advice, and `near` is a near miss.
 */
#ifndef APA_TESTS_SCENARIO_H
#define APA_TESTS_SCENARIO_H

#include "tests/programs/truth.h"

#include <string.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LARGE (1 << 17)

static double step_s, values[LARGE], received[LARGE];
static int culprit;
static MPI_Comm reversed;
static MPI_Win window = MPI_WIN_NULL;
static const char *variant;

static inline int is_variant(const char *name)
{
    return !strcmp(variant, name);
}

FUNCTION static void common_work(void)
{
    WORK(0.6 * step_s);
}

FUNCTION static void extra_work(void)
{
    CAUSE(0.4 * step_s);
}

FUNCTION static void uneven_work(void)
{
    if (is_variant("mended"))
        WORK(0.4 * step_s / truth.size);
    else if (truth.rank == culprit)
        extra_work();
    common_work();
}

typedef struct {
    const char *name;
    void (*step)(void);
} Scenario;

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

static inline int run_scenario(int argc, char **argv, const Scenario *scenarios, size_t count)
{
    void (*step)(void) = NULL;
    for (size_t at = 0; argc > 1 && at < count; at++)
        if (!strcmp(argv[1], scenarios[at].name))
            step = scenarios[at].step;
    if (!step)
        return 2;
    double seconds = argc > 2 ? strtod(argv[2], NULL) : 4;
    step_s = (argc > 3 ? strtod(argv[3], NULL) : 15) / 1000;
    variant = argc > 4 ? argv[4] : "";
    MPI_Init(&argc, &argv);
    truth.began = now();
    MPI_Comm_rank(WORLD, &truth.rank);
    MPI_Comm_size(WORLD, &truth.size);
    TIMED(MPI_Comm_split(WORLD, 0, -truth.rank, &reversed));
    culprit = truth.size - 1;
    for (int steps = (int)(seconds / step_s); truth.steps < steps && truth.steps < MAX_STEPS;) {
        double began = now();
        step();
        truth.step_s[truth.steps++] = now() - began;
    }
    print_truth();
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}

#endif
