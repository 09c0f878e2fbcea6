/* An imbalance at an OpenSHMEM barrier. It calls no MPI, and its first rank prints what it lost. */
#include "tests/programs/truth.h"

#include <shmem.h>

#define STEPS 200

__attribute__((noinline)) static void extra_work(void)
{
    WORK(0.006);
}

int main(void)
{
    shmem_init();
    for (int step = 0; step < STEPS; step++) {
        if (shmem_my_pe() == 1)
            extra_work();
        WORK(0.009);
        LOST(shmem_barrier_all());
    }
    if (shmem_my_pe() == 0)
        printf("{\"lost_s\": %.6f, \"site_line\": %d}\n", truth.lost_s, truth.site_line);
    shmem_finalize();
    return 0;
}
