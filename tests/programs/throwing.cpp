// Throws an exception out of a probed MPI call in every other step, from an error handler.
#define OMPI_SKIP_MPICXX
#include "tests/programs/truth.h"

#include <stdexcept>

// NOLINTNEXTLINE(cert-dcl50-cpp): MPI's own type for a handler.
static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("from MPI");
}

namespace solver
{
template <typename Value> __attribute__((noinline)) void exchange(Value &value, int peer)
{
    MPI_Sendrecv_replace(&value, sizeof value, MPI_BYTE, peer, 0, peer, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    value += 1;
}
} // namespace solver

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    int caught = 0, value = 0;
    for (int step = 0; step < 200; step++) {
        WORK(truth.rank ? 0.01 : 0.005);
        try {
            solver::exchange(value, step % 2 ? 99 : 1 - truth.rank);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    if (!truth.rank)
        printf("caught %d, value %d\n", caught, value);
    MPI_Finalize();
}
