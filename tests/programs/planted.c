/* Loops with one planted problem each, in the many ways in which programs make their calls. */
#include "tests/programs/scenario.h"

FUNCTION static void balanced(void)
{
    common_work();
    TIMED(MPI_Allreduce(values, received, 1, MPI_DOUBLE, MPI_SUM, WORLD));
}

FUNCTION static void barrier(void)
{
    uneven_work();
    LOST(MPI_Barrier(WORLD));
}

FUNCTION static void allreduce(void)
{
    uneven_work();
    LOST(MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE, MPI_SUM, WORLD));
}

FUNCTION static void subcommunicator(void)
{
    uneven_work();
    LOST(MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE, MPI_SUM, reversed));
}

FUNCTION static void receive(void)
{
    uneven_work();
    if (truth.rank != culprit)
        LOST(MPI_Recv(received, 8, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE));
    for (int rank = 0; truth.rank == culprit && rank < culprit; rank++)
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, rank, 7, WORLD));
}

FUNCTION static void synchronous_send(void)
{
    uneven_work();
    if (truth.rank != culprit)
        LOST(MPI_Ssend(values, 8, MPI_DOUBLE, culprit, 7, WORLD));
    for (int rank = 0; truth.rank == culprit && rank < culprit; rank++)
        TIMED(MPI_Recv(received, 8, MPI_DOUBLE, rank, 7, WORLD, IGNORE));
}

FUNCTION static void halo(void)
{
    int left = (truth.rank + truth.size - 1) % truth.size, right = (truth.rank + 1) % truth.size;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    uneven_work();
    TIMED(MPI_Irecv(received, 64, MPI_DOUBLE, left, 0, WORLD, &requests[0]));
    TIMED(MPI_Irecv(received + 64, 64, MPI_DOUBLE, right, 1, WORLD, &requests[1]));
    TIMED(MPI_Isend(values, 64, MPI_DOUBLE, right, 0, WORLD, &requests[2]));
    TIMED(MPI_Isend(values, 64, MPI_DOUBLE, left, 1, WORLD, &requests[3]));
    LOST(MPI_Waitall(4, requests, statuses));
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a copied request. */
FUNCTION static void copied_requests(void)
{
    int other = truth.size - 1 - truth.rank;
    MPI_Request started, copies[2];
    uneven_work();
    TIMED(MPI_Isend(values, 8, MPI_DOUBLE, other, 0, WORLD, &started));
    copies[0] = started;
    TIMED(MPI_Irecv(received, 8, MPI_DOUBLE, other, 0, WORLD, &started));
    copies[1] = started;
    TIMED(MPI_Wait(&copies[0], IGNORE));
    LOST(MPI_Wait(&copies[1], IGNORE));
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

FUNCTION static void sendrecv(void)
{
    int other = truth.size - 1 - truth.rank;
    uneven_work();
    LOST(MPI_Sendrecv(values, 8, MPI_INT, other, 0, received, 8, MPI_INT, other, 0, WORLD, IGNORE));
}

/* At -O2 this is a jump to MPI_Barrier, which leaves no frame. */
FUNCTION static void synchronise(void)
{
    MPI_Barrier((truth.site_line = __LINE__, WORLD));
}

FUNCTION static void tail_call(void)
{
    uneven_work();
    TIMED(synchronise());
    truth.lost_s = truth.mpi_s;
}

static int (*volatile barrier_pointer)(MPI_Comm) = MPI_Barrier;

FUNCTION static void pointer(void)
{
    uneven_work();
    LOST(barrier_pointer(WORLD));
}

FUNCTION static void nap(void)
{
    usleep((truth.cause_line = __LINE__, (useconds_t)(0.4e6 * step_s)));
    sink = 1;
}

FUNCTION static void sleeper(void)
{
    if (truth.rank == culprit)
        nap();
    common_work();
    LOST(MPI_Barrier(WORLD));
}

/* The culprit changes from step to step, so the totals of the ranks are equal. */
FUNCTION static void swapping(void)
{
    culprit = truth.steps % truth.size;
    uneven_work();
    LOST(MPI_Barrier(WORLD));
}

FUNCTION static void chatter(int count)
{
    int other = truth.rank ^ 1;
    for (int at = 0; at < count; at++)
        MPI_Sendrecv(values, (truth.site_line = __LINE__, 1), MPI_DOUBLE, other, 0, received, 1,
                     MPI_DOUBLE, other, 0, WORLD, IGNORE);
}

FUNCTION static void small(void)
{
    common_work();
    TIMED(MPI_Barrier(WORLD));
    double before = truth.mpi_s;
    TIMED(chatter((int)(step_s * 1e6)));
    truth.lost_s += truth.mpi_s - before;
}

/* Nearly all of its time goes into small messages. */
FUNCTION static void chatty(void)
{
    WORK(0.02 * step_s);
    TIMED(chatter((int)(step_s * 3e6)));
    truth.lost_s = truth.mpi_s;
}

/* Large messages with no wait: MPI time, but no late sender. */
FUNCTION static void transfer(void)
{
    WORK(0.2 * step_s);
    TIMED(MPI_Barrier(WORLD));
    for (int at = 0; at < 4; at++) {
        if (truth.rank == 0)
            LOST(MPI_Send(values, LARGE, MPI_DOUBLE, 1, 0, WORLD));
        else if (truth.rank == 1)
            LOST(MPI_Recv(received, LARGE, MPI_DOUBLE, 0, 0, WORLD, IGNORE));
    }
}

/* One function is called from a hot site and from a slow one. */
FUNCTION static void hot_and_slow(void)
{
    uneven_work();
    LOST(MPI_Allreduce(values, received, 1, MPI_DOUBLE, MPI_SUM, WORLD));
    TIMED(for (int at = 0; at < 200; at++)
              MPI_Allreduce(values, received, 1, MPI_INT, MPI_MAX, WORLD));
}

FUNCTION static void other_work(double share)
{
    WORK(share * step_s);
}

/* The ranks do equal work in different functions. Then the culprit is late twice. */
FUNCTION static void two_problems(void)
{
    int other = truth.size - 1 - truth.rank;
    if (truth.rank == culprit)
        common_work();
    else
        other_work(0.6);
    MPI_Sendrecv(values, 1, MPI_INT, other, 0, received, 1, MPI_INT, other, 0, WORLD, IGNORE);
    if (truth.rank == culprit)
        extra_work();
    MPI_Barrier(WORLD);
    if (truth.rank == culprit)
        other_work(0.2);
    MPI_Allreduce(values, received, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

FUNCTION static void read_input(void)
{
    WORK(1.0);
}

/* The culprit is also late for another reason, in an earlier stage and at another call. */
FUNCTION static void staged(void)
{
    if (!truth.steps && truth.rank == culprit)
        read_input();
    if (!truth.steps)
        TIMED(MPI_Bcast(values, 1, MPI_DOUBLE, culprit, WORLD));
    uneven_work();
    LOST(MPI_Barrier(WORLD));
}

static const Scenario scenarios[] = {
    SCENARIO(balanced),
    SCENARIO(barrier),
    SCENARIO(allreduce),
    SCENARIO(subcommunicator),
    SCENARIO(receive),
    SCENARIO(halo),
    SCENARIO(synchronous_send),
    SCENARIO(sendrecv),
    SCENARIO(tail_call),
    SCENARIO(pointer),
    SCENARIO(sleeper),
    SCENARIO(swapping),
    SCENARIO(small),
    SCENARIO(transfer),
    SCENARIO(hot_and_slow),
    SCENARIO(staged),
    SCENARIO(chatty),
    SCENARIO(two_problems),
    SCENARIO(copied_requests),
};

int main(int argc, char **argv)
{
    return run_scenario(argc, argv, scenarios, sizeof scenarios / sizeof *scenarios);
}
