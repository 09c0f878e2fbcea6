#include "tools/apa/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_NS (2 * NS_PER_MS) /* for a sender that goes through the processes one by one */

G_GNUC_NORETURN static void testify(int socket)
{
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    /* Under apa's name, `pkill apa` would pass for a signal to the group. */
    prctl(PR_SET_NAME, "job-signals");
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, number);
        bool saw = sigtimedwait(&set, NULL, &(struct timespec){0, PATIENCE_NS}) == number;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(Witness *witness)
{
    int ends[2];
    *witness = (Witness){-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    *witness = (Witness){fork(), ends[0]};
    if (!witness->pid)
        testify(ends[1]);
    close(ends[1]);
}

void witness_stop(Witness *witness)
{
    close(witness->socket);
    if (witness->pid > 0 && !kill(witness->pid, SIGKILL))
        waitpid(witness->pid, NULL, 0);
}

bool witness_saw(const Witness *witness, int signal)
{
    bool saw = false;
    return send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
           read(witness->socket, &saw, sizeof saw) == sizeof saw && saw;
}
