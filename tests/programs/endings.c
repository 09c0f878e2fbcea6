/* Waits at a barrier for a second, and then ends as its argument says. Rank 1 is the late one. */
#include "tests/programs/truth.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signalled;

static void note_signal(int number)
{
    signalled++;
}

/* The child runs through code that holds the parent's probes. */
__attribute__((noinline)) static void meet(int really)
{
    if (really)
        MPI_Barrier(MPI_COMM_WORLD);
    sink = 1;
}

static void spawn_children(void)
{
    int status = 0;
    pid_t child = fork();
    for (int turn = 0; !child && turn < 1000000; turn++)
        meet(0);
    if (!child)
        _exit(5);
    waitpid(child, &status, 0);
    /* NOLINTNEXTLINE(cert-env33-c): a rank that calls system() is the case under test. */
    printf("children %d %d\n", WEXITSTATUS(status), WEXITSTATUS(system("exit 6")));
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 100;
    (void)signal(SIGRTMIN, note_signal);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    if (!truth.rank)
        dprintf(STDOUT_FILENO, "begun\n");
    for (int step = 0; step < steps; step++) {
        WORK(truth.rank ? 0.01 : 0.005);
        if (!strcmp(ending, "fork") && !truth.rank && step == steps / 2)
            spawn_children();
        meet(1);
    }
    if (truth.rank && !strcmp(ending, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (truth.rank && !strcmp(ending, "crash"))
        (void)raise(SIGSEGV);
    if (truth.rank && !strcmp(ending, "kill"))
        (void)raise(SIGKILL);
    meet(1);
    if (!truth.rank)
        printf("ended, %d signals\n", (int)signalled);
    MPI_Finalize();
    return !strcmp(ending, "fail") ? 3 : 0;
}
