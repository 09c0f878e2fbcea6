/* A preloaded PMPI tool that times every call that BLACS waits in, as a second opinion. */
#include "tests/programs/truth.h"

#define WRAP(name, parameters, arguments)                                                          \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        int result;                                                                                \
        TIMED(result = PMPI_##name arguments);                                                     \
        return result;                                                                             \
    }

/* clang-format off */
WRAP(Send, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c), (b, n, t, p, g, c))
WRAP(Isend, (const void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r))
WRAP(Recv, (void *b, int n, MPI_Datatype t, int p, int g, MPI_Comm c, MPI_Status *s), (b, n, t, p, g, c, s))
WRAP(Bcast, (void *b, int n, MPI_Datatype t, int p, MPI_Comm c), (b, n, t, p, c))
WRAP(Reduce, (const void *b, void *r, int n, MPI_Datatype t, MPI_Op o, int p, MPI_Comm c), (b, r, n, t, o, p, c))
WRAP(Allreduce, (const void *b, void *r, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c), (b, r, n, t, o, c))
WRAP(Testall, (int n, MPI_Request r[], int *f, MPI_Status s[]), (n, r, f, s))
WRAP(Barrier, (MPI_Comm c), (c))
/* clang-format on */

int MPI_Finalize(void)
{
    PMPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    if (!truth.rank)
        dprintf(2, "{\"mpi_s\": %.6f}\n", truth.mpi_s);
    return PMPI_Finalize();
}
