/* apa attach: measures a running launcher and its descendants, and leaves them running. */
#include "tools/apa/commands.h"
#include "tools/apa/watch.h"
#include "user/clock.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/syscall.h>

#define LONGEST_DURATION_S (30 * 86400)

static gboolean on_exit_of_job(int fd, GIOCondition condition, gpointer done)
{
    return raise_flag(done);
}

static char *command_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return g_strdup("");
    for (size_t at = 0; at + 1 < size; at++)
        if (!text[at])
            text[at] = ' ';
    return text;
}

static void wait_until_done(int pidfd, double duration_s)
{
    bool done = false;
    guint sources[] = {
        g_unix_fd_add(pidfd, G_IO_IN, on_exit_of_job, &done),
        g_unix_signal_add(SIGINT, raise_flag, &done),
        g_unix_signal_add(SIGTERM, raise_flag, &done),
        g_timeout_add((guint)(duration_s * 1000), raise_flag, &done),
    };
    while (!done)
        g_main_context_iteration(NULL, TRUE);
    for (size_t at = 0; at < G_N_ELEMENTS(sources); at++)
        g_source_remove(sources[at]);
}

static int attach(const WatchOptions *options, pid_t pid, int pidfd, double duration_s)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *command = command_of(pid);
    g_autoptr(Watch) watch = watch_new(options, true, &error);
    if (!watch || !watch_start(watch, pid, true, &error))
        return complain(EXIT_FAILURE, "%s", error->message);
    watch_begin(watch, command);
    wait_until_done(pidfd, duration_s);
    watch_end(watch, NO_EXIT_CODE);
    return watch_print(watch) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_attach(int argc, char **argv)
{
    g_auto(WatchOptions) options;
    watch_options_init(&options);
    double duration_s = LONGEST_DURATION_S;
    const GOptionEntry entries[] = {
        {"duration", 0, 0, G_OPTION_ARG_DOUBLE, &duration_s, "Stop after this long", "SECONDS"},
        {0},
    };
    Syntax syntax = {"PID",
                     "Measures a running launcher, such as mpiexec, and its descendants, until it "
                     "ends or you press Ctrl-C.\nThen prints the diagnosis on stderr.",
                     options.entries, entries};
    int operands = parse_options(&syntax, argc, &argv);
    guint64 pid = 0;
    if (operands < 0)
        return EXIT_USAGE;
    if (operands != 1 || !g_ascii_string_to_unsigned(argv[0], 10, 1, INT32_MAX, &pid, NULL))
        return complain(EXIT_USAGE, "give the PID of one launcher, as in `apa attach 1234`.");
    if (!(duration_s > 0 && duration_s <= LONGEST_DURATION_S))
        return complain(EXIT_USAGE,
                        "--duration is a number of seconds, above 0 and up to 30 days.");
    int pidfd = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0);
    if (pidfd < 0)
        return complain(EXIT_FAILURE,
                        "cannot attach to %s: %s. Give the PID of a running launcher.", argv[0],
                        g_strerror(errno));
    int code = attach(&options, (pid_t)pid, pidfd, duration_s);
    close(pidfd);
    return code;
}
