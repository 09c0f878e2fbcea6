/* A shared library whose function ends in a jump to MPI, and a program that calls it. */
#include "tests/programs/truth.h"

void synchronise(void);

#ifdef __PIE__
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    for (int step = 0; step < 150; step++) {
        WORK(truth.rank ? 0.01 : 0.005);
        synchronise();
    }
    return MPI_Finalize();
}
#else
void synchronise(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}
#endif
