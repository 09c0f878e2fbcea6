#include "tools/apa/child.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define SIGNALLED_EXIT_BASE 128

static sigset_t handled_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM,
                                  SIGURG, SIGXCPU, SIGPIPE, SIGXFSZ, SIGCONT, SIGCHLD, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t at = 0; at < G_N_ELEMENTS(numbers); at++)
        sigaddset(&set, numbers[at]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    return set;
}

/* Only a release starts the command: if apa goes away first, the gate just closes. */
G_GNUC_NORETURN static void become_command(int gate, char **argv)
{
    int code = 0;
    if (read(gate, &code, 1) == 1) {
        execvp(argv[0], argv);
        code = errno;
        send(gate, &code, sizeof code, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool child_prepare(Child *child, char **argv, GError **error)
{
    int ends[2];
    *child = (Child){.signals = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (child->pid = fork()) < 0)
        return FAIL(error, "cannot start a process: %s.", g_strerror(errno));
    child->gate = ends[child->pid ? 0 : 1];
    close(ends[child->pid ? 1 : 0]);
    if (!child->pid)
        become_command(child->gate, argv);
    /* With SIGCHLD ignored, as apa may have been started, there would be no status to pass on. */
    (void)signal(SIGCHLD, SIG_DFL);
    sigset_t set = handled_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
    witness_start(&child->witness);
    return true;
}

int child_release(Child *child)
{
    sigset_t set = handled_signals();
    child->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    int code = 0;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    if (read(child->gate, &code, sizeof code) == sizeof code)
        child_cancel(child);
    else
        close(child->gate);
    return code;
}

void child_cancel(Child *child)
{
    close(child->gate);
    witness_stop(&child->witness);
    waitpid(child->pid, NULL, 0);
}

/* What went to the whole group has reached the job already. The rest was meant for it. */
static bool is_for_child(const Child *child, const struct signalfd_siginfo *signal)
{
    pid_t sender = (pid_t)signal->ssi_pid;
    if (signal->ssi_signo == SIGCHLD)
        return false;
    bool has_it =
        witness_saw(&child->witness, (int)signal->ssi_signo) && getpgid(child->pid) == getpgrp();
    /* `timeout` signals its child and then the group, so quickly that the job would see one. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, (int)signal->ssi_signo);
    if (has_it && (int)signal->ssi_signo < SIGRTMIN)
        sigtimedwait(&same, NULL, &(struct timespec){0});
    return !has_it && sender != getpid() && sender != child->pid;
}

static gboolean on_signal(int fd, GIOCondition condition, gpointer data)
{
    Child *child = data;
    for (struct signalfd_siginfo signal; read(fd, &signal, sizeof signal) == sizeof signal;)
        if (is_for_child(child, &signal))
            kill(child->pid, (int)signal.ssi_signo);
    child->ended = waitpid(child->pid, &child->status, WNOHANG) != 0;
    return G_SOURCE_CONTINUE;
}

void child_wait(Child *child)
{
    guint watch = g_unix_fd_add(child->signals, G_IO_IN, on_signal, child);
    on_signal(child->signals, 0, child);
    while (!child->ended)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(watch);
    close(child->signals);
    witness_stop(&child->witness);
}

int child_exit_code(const Child *child)
{
    return WIFSIGNALED(child->status) ? SIGNALLED_EXIT_BASE + WTERMSIG(child->status)
                                      : WEXITSTATUS(child->status);
}

void child_share_fate(const Child *child)
{
    if (!WIFSIGNALED(child->status))
        return;
    int number = WTERMSIG(child->status);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    (void)raise(number);
}
