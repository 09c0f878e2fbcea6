// Keeps its requests in a vector that grows, and is late because of a sort.
#define OMPI_SKIP_MPICXX
#include "tests/programs/truth.h"

#include <algorithm>
#include <vector>

__attribute__((noinline)) static void rebin(unsigned seed)
{
    std::vector<unsigned> keys(100000);
    for (unsigned &key : keys)
        key = seed = seed * 1664525 + 1013904223;
    std::sort(keys.begin(), keys.end());
    sink = keys[0];
}

__attribute__((noinline)) static void exchange(int other)
{
    static int in[4], out[4];
    std::vector<MPI_Request> requests;
    for (int at = 0; at < 8; at++) {
        requests.emplace_back();
        if (at < 4)
            MPI_Irecv(&in[at], 1, MPI_INT, other, at, MPI_COMM_WORLD, &requests.back());
        else
            MPI_Isend(&out[at - 4], 1, MPI_INT, other, at - 4, MPI_COMM_WORLD, &requests.back());
    }
    std::vector<MPI_Status> statuses(requests.size());
    MPI_Waitall((int)requests.size(), requests.data(), statuses.data());
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    for (int step = 0; step < 100; step++) {
        WORK(0.02);
        if (truth.rank)
            rebin(step);
        exchange(1 - truth.rank);
    }
    MPI_Finalize();
}
