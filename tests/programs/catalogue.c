/* A loop for each problem of the catalogue, each with a near miss that must not be taken for it. */
#include "tests/programs/scenario.h"

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent request or MPI_Test. */

#define NEAR is_variant("near")
#define HUGE (1 << 19)

/* Only the call of the rank that is meant to wait counts as lost. */
#define LOST_IF(condition, call)                                                                   \
    do {                                                                                           \
        double before = truth.mpi_s;                                                               \
        truth.site_line = __LINE__;                                                                \
        TIMED(call);                                                                               \
        truth.lost_s += (condition) ? truth.mpi_s - before : 0;                                    \
    } while (0)

static double huge[HUGE];
static MPI_Request kept[2];

FUNCTION static void other_work(void)
{
    WORK(0.4 * step_s);
}

/* As a near miss, the others do as much as the culprit, in another function. */
static void even_if_near(void)
{
    if (NEAR && truth.rank != culprit)
        other_work();
    uneven_work();
}

/* As a near miss, the rank that would have waited is the late one, and holds no one up for long. */
static void swap_if_near(void)
{
    culprit = NEAR ? 0 : truth.size - 1;
    uneven_work();
    culprit = truth.size - 1;
}

FUNCTION static void barrier(void)
{
    even_if_near();
    LOST(MPI_Barrier(WORLD));
}

FUNCTION static void alltoall(void)
{
    even_if_near();
    LOST(MPI_Alltoall(values, 16, MPI_DOUBLE, received, 16, MPI_DOUBLE, reversed));
}

FUNCTION static void started_allreduce(void)
{
    even_if_near();
    TIMED(MPI_Iallreduce(values, received, 4, MPI_DOUBLE, MPI_SUM, WORLD, &kept[0]));
    LOST(MPI_Wait(&kept[0], IGNORE));
}

/* The culprit is rank 0 of `reversed`. */
FUNCTION static void reversed_receive(void)
{
    swap_if_near();
    if (truth.rank == 0)
        LOST(MPI_Recv(received, 8, MPI_DOUBLE, 0, 7, reversed, IGNORE));
    else if (truth.rank == culprit)
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, truth.size - 1, 7, reversed));
}

FUNCTION static void persistent(void)
{
    MPI_Status statuses[2];
    if (!truth.steps) {
        MPI_Recv_init(received, 64, MPI_DOUBLE, truth.rank, 0, reversed, &kept[0]);
        MPI_Send_init(values, 64, MPI_DOUBLE, truth.rank, 0, reversed, &kept[1]);
    }
    even_if_near();
    TIMED(MPI_Startall(2, kept));
    LOST(MPI_Waitall(2, kept, statuses));
}

/* As a near miss, the message is buffered. */
FUNCTION static void wildcard_receiver(void)
{
    uneven_work();
    if (truth.rank == culprit)
        TIMED(MPI_Recv(received, 8, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE));
    else
        LOST((NEAR ? MPI_Send : MPI_Ssend)(values, 8, MPI_DOUBLE, culprit, 7, WORLD));
    if (NEAR)
        TIMED(MPI_Barrier(WORLD));
}

/* As a near miss, both messages are sent late, so their order makes no difference. */
FUNCTION static void order(void)
{
    if (truth.rank == culprit) {
        common_work();
        if (NEAR)
            extra_work();
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, 0, 1, WORLD));
        if (!NEAR)
            extra_work();
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, 0, 2, WORLD));
    } else {
        common_work();
        LOST(MPI_Recv(received, 8, MPI_DOUBLE, culprit, 2, WORLD, IGNORE));
        TIMED(MPI_Recv(received, 8, MPI_DOUBLE, culprit, 1, WORLD, IGNORE));
    }
}

FUNCTION static void broadcast(void)
{
    swap_if_near();
    LOST_IF(truth.rank != culprit, MPI_Bcast(values, 8, MPI_DOUBLE, 0, reversed));
    if (NEAR)
        TIMED(MPI_Barrier(WORLD));
}

FUNCTION static void started_broadcast(void)
{
    swap_if_near();
    TIMED(MPI_Ibcast(values, 8, MPI_DOUBLE, culprit, WORLD, &kept[0]));
    LOST_IF(truth.rank != culprit, MPI_Wait(&kept[0], IGNORE));
    if (NEAR)
        TIMED(MPI_Barrier(WORLD));
}

FUNCTION static void reduce(void)
{
    swap_if_near();
    LOST_IF(truth.rank == 0, MPI_Reduce(values, received, 8, MPI_DOUBLE, MPI_SUM, 0, WORLD));
    if (NEAR)
        TIMED(MPI_Barrier(WORLD));
}

/* In `reversed`, the culprit comes before all others. */
FUNCTION static void scan(void)
{
    swap_if_near();
    LOST_IF(truth.rank != culprit, MPI_Scan(values, received, 8, MPI_DOUBLE, MPI_SUM, reversed));
    if (NEAR)
        TIMED(MPI_Barrier(WORLD));
}

static void open_window(void)
{
    void *memory = NULL;
    if (!truth.steps)
        TIMED(MPI_Win_allocate(4096, 8, MPI_INFO_NULL, WORLD, &memory, &window));
}

FUNCTION static void fence(void)
{
    open_window();
    if (!truth.steps)
        TIMED(MPI_Win_fence(0, window));
    even_if_near();
    TIMED(MPI_Put(values, 8, MPI_DOUBLE, culprit - truth.rank, 0, 8, MPI_DOUBLE, window));
    LOST(MPI_Win_fence(0, window));
}

FUNCTION static void epoch(void)
{
    static MPI_Group partner;
    open_window();
    if (!truth.steps) {
        MPI_Group all;
        MPI_Comm_group(WORLD, &all);
        MPI_Group_excl(all, 1, &truth.rank, &partner);
    }
    if (truth.rank == culprit) {
        even_if_near();
        TIMED(MPI_Win_start(partner, 0, window));
        TIMED(MPI_Put(values, 8, MPI_DOUBLE, 0, 0, 8, MPI_DOUBLE, window));
        TIMED(MPI_Win_complete(window));
    } else {
        TIMED(MPI_Win_post(partner, 0, window));
        even_if_near();
        LOST(MPI_Win_wait(window));
    }
}

/* One library waits when the lock is asked for, and the other when it is given back. */
FUNCTION static void lock(void)
{
    open_window();
    if (truth.rank == culprit)
        TIMED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, culprit, 0, window));
    TIMED(MPI_Barrier(WORLD));
    uneven_work();
    if (truth.rank == culprit)
        TIMED(MPI_Win_unlock(culprit, window));
    else
        LOST((MPI_Win_lock(MPI_LOCK_EXCLUSIVE, culprit, 0, window),
              MPI_Put(values, 8, MPI_DOUBLE, culprit, 0, 8, MPI_DOUBLE, window),
              MPI_Win_unlock(culprit, window)));
    TIMED(MPI_Barrier(WORLD));
}

/* As a near miss, the rank works between its tests. */
FUNCTION static void polling(void)
{
    if (truth.rank == culprit) {
        uneven_work();
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, 0, 0, WORLD));
        return;
    }
    TIMED(MPI_Irecv(received, 8, MPI_DOUBLE, culprit, 0, WORLD, &kept[0]));
    uneven_work();
    int done = 0;
    if (NEAR)
        while (MPI_Test(&kept[0], &done, IGNORE), !done)
            WORK(0.02 * step_s);
    else
        LOST(while (!done) MPI_Test(&kept[0], &done, IGNORE));
}

/* Mended, it moves half as much. As a near miss, it moves as much as takes no time. */
FUNCTION static void large(void)
{
    static MPI_Datatype block;
    if (!truth.steps) {
        MPI_Type_contiguous(HUGE / (NEAR ? 64 : is_variant("mended") ? 2 : 1), MPI_DOUBLE, &block);
        MPI_Type_commit(&block);
        memset(huge, 1, sizeof huge);
    }
    common_work();
    TIMED(MPI_Barrier(WORLD));
    for (int at = 0; at < (NEAR ? 1 : (int)(step_s * 1e3)); at++)
        LOST(MPI_Bcast(huge, 1, block, 0, WORLD));
}

/* Mended, and as a near miss, the values travel together. */
FUNCTION static void small(void)
{
    int count = (int)(step_s * 3e6), each = *variant ? 100 : 1, other = truth.rank ^ 1;
    WORK((NEAR ? 4 : 0.02) * step_s);
    LOST(for (int at = 0; at < count / (NEAR ? 100 : 1); at += each) MPI_Sendrecv(
        values, each, MPI_CHAR, other, 0, received, each, MPI_CHAR, other, 0, WORLD, IGNORE));
}

/* The late rank does not compute more: it sends to itself. */
FUNCTION static void self_sender(void)
{
    common_work();
    for (double until = now() + 0.4 * step_s; truth.rank == culprit && now() < until;)
        TIMED(MPI_Sendrecv(huge, (truth.cause_line = __LINE__, HUGE / 2), MPI_DOUBLE, culprit, 0,
                           huge + HUGE / 2, HUGE / 2, MPI_DOUBLE, culprit, 0, WORLD, IGNORE));
    LOST(MPI_Barrier(WORLD));
}

/* ---- For three ranks or more. Their work is sleep, so that two cores are enough. ---- */

FUNCTION static void slow_work(double share)
{
    usleep((truth.cause_line = __LINE__, (useconds_t)(share * 1e6 * step_s)));
    sink = 1;
}

/* Rank 0 is late, and the rest pass that on. As a near miss, rank 1 is late on its own. */
FUNCTION static void chain(void)
{
    if (truth.rank == NEAR)
        slow_work(1);
    if (truth.rank > 0)
        LOST_IF(truth.rank > 1,
                MPI_Recv(received, 8, MPI_DOUBLE, truth.rank - 1, 0, WORLD, IGNORE));
    if (truth.rank < culprit)
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, truth.rank + 1, 0, WORLD));
    if (truth.rank == 0 && NEAR)
        usleep((useconds_t)(0.9e6 * step_s));
}

/* As a near miss, all is prepared first, and then sent at once. */
FUNCTION static void serve(void)
{
    if (truth.rank == 0 && NEAR)
        slow_work(1);
    for (int rank = 1; truth.rank == 0 && rank < truth.size; rank++) {
        if (!NEAR)
            slow_work(1.0 / culprit);
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, rank, 0, WORLD));
    }
    if (truth.rank > 0)
        LOST(MPI_Recv(received, 8, MPI_DOUBLE, 0, 0, WORLD, IGNORE));
}

/* As a near miss, the workers are the slow ones. */
FUNCTION static void master(void)
{
    MPI_Status status;
    for (int turn = 1; truth.rank == 0 && turn < truth.size; turn++) {
        TIMED(MPI_Recv(received, 8, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, &status));
        if (!NEAR)
            slow_work(1.0 / culprit);
        TIMED(MPI_Send(values, 8, MPI_DOUBLE, status.MPI_SOURCE, 1, WORLD));
    }
    if (truth.rank == 0)
        return;
    usleep((useconds_t)((NEAR ? 1e6 : 0.1e6) * step_s));
    TIMED((is_variant("synchronous") ? MPI_Ssend : MPI_Send)(values, 8, MPI_DOUBLE, 0, 0, WORLD));
    LOST(MPI_Recv(received, 8, MPI_DOUBLE, 0, 1, WORLD, IGNORE));
}

/* Ranks 1 and 3 share a row of a grid, or a communicator that a group makes. The rest sleep. */
FUNCTION static void subset(void)
{
    static MPI_Comm row;
    if (!truth.steps && is_variant("grid")) {
        MPI_Comm grid;
        MPI_Cart_create(reversed, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
        MPI_Cart_sub(grid, (int[]){1, 0}, &row);
    } else if (!truth.steps) {
        MPI_Group all, some;
        MPI_Comm_group(WORLD, &all);
        MPI_Group_incl(all, 2, (int[]){3, 1}, &some);
        MPI_Comm_create(WORLD, some, &row);
    }
    if (truth.rank == 3)
        slow_work(1);
    if (truth.rank % 2)
        LOST_IF(truth.rank == 1, MPI_Bcast(values, 8, MPI_DOUBLE, 0, row));
    else
        usleep((useconds_t)(1e6 * step_s));
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static const Scenario scenarios[] = {
    SCENARIO(barrier),
    SCENARIO(alltoall),
    SCENARIO(started_allreduce),
    SCENARIO(reversed_receive),
    SCENARIO(persistent),
    SCENARIO(wildcard_receiver),
    SCENARIO(order),
    SCENARIO(broadcast),
    SCENARIO(started_broadcast),
    SCENARIO(reduce),
    SCENARIO(scan),
    SCENARIO(fence),
    SCENARIO(epoch),
    SCENARIO(lock),
    SCENARIO(polling),
    SCENARIO(large),
    SCENARIO(small),
    SCENARIO(self_sender),
    SCENARIO(chain),
    SCENARIO(serve),
    SCENARIO(master),
    SCENARIO(subset),
};

int main(int argc, char **argv)
{
    return run_scenario(argc, argv, scenarios, sizeof scenarios / sizeof *scenarios);
}
