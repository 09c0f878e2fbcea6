/* Programs whose behaviour changes as they go: episodes, stages, and loops within loops. */
#include "tests/programs/scenario.h"

#define EPISODE_S 2.0

static double unix_s(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The variant is the second at which the episode begins. Rank 0 then leaves a file, `onset`. */
static int is_in_episode(double length_s)
{
    int first = (int)(strtod(variant, NULL) / step_s), last = first + (int)(length_s / step_s);
    if (truth.steps == first) {
        truth.onset_unix_s = unix_s();
        FILE *mark = truth.rank ? NULL : fopen("onset", "we");
        if (mark)
            (void)fclose(mark);
    }
    if (truth.steps == last)
        truth.end_unix_s = unix_s();
    return truth.steps >= first && truth.steps < last;
}

FUNCTION static void calm_work(double share)
{
    WORK(share * step_s);
}

FUNCTION static void episode(void)
{
    if (is_in_episode(EPISODE_S))
        uneven_work();
    else
        calm_work(1);
    LOST(MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_SUM, WORLD));
}

FUNCTION static void new_work(void)
{
    CAUSE(0.22 * step_s);
}

/* From its onset, it costs a little over a tenth of the time. */
FUNCTION static void onset(void)
{
    if (is_in_episode(1e3) && truth.rank == culprit)
        new_work();
    calm_work(0.78);
    LOST(MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_SUM, WORLD));
}

FUNCTION static void inner_loop(int steps, double share)
{
    for (int at = 0; at < steps; at++) {
        calm_work(share);
        TIMED(MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_DOUBLE, MPI_SUM, WORLD));
    }
}

FUNCTION static void second_loop(int steps, double share)
{
    int other = culprit - truth.rank;
    for (int at = 0; at < steps; at++) {
        calm_work(share);
        TIMED(MPI_Sendrecv(values, 1, MPI_INT, other, 0, received, 1, MPI_INT, other, 0, WORLD,
                           IGNORE));
    }
}

FUNCTION static void nested(void)
{
    inner_loop(6, 0.1);
    calm_work(0.4);
    TIMED(MPI_Barrier(WORLD));
}

FUNCTION static void alternating(void)
{
    inner_loop(8, 0.0625);
    second_loop(4, 0.125);
}

FUNCTION static void long_and_short(void)
{
    calm_work(truth.steps % 2 ? 1.4 : 0.6);
    TIMED(MPI_Barrier(WORLD));
}

FUNCTION static void read_input(void)
{
    CAUSE(step_s);
}

/* For one step of a second: start-up, two loops and output, a second each. */
FUNCTION static void stages(void)
{
    if (truth.rank == 0)
        read_input();
    LOST(MPI_Bcast(values, 1, MPI_DOUBLE, 0, WORLD));
    inner_loop(50, 0.02);
    second_loop(25, 0.04);
    calm_work(1);
}

static const Scenario scenarios[] = {
    SCENARIO(episode),     SCENARIO(onset),          SCENARIO(nested),
    SCENARIO(alternating), SCENARIO(long_and_short), SCENARIO(stages),
};

int main(int argc, char **argv)
{
    return run_scenario(argc, argv, scenarios, sizeof scenarios / sizeof *scenarios);
}
