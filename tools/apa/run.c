/* apa run: starts a command, measures it, and ends as it ended. */
#include "tools/apa/child.h"
#include "tools/apa/commands.h"
#include "tools/apa/watch.h"

#include <errno.h>

/* As env, nice and timeout have them. */
#define EXIT_NOT_STARTED 125
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127

static int cannot_run(const char *program, int code)
{
    if (code != ENOENT)
        return complain(EXIT_NOT_RUNNABLE,
                        "cannot run %s: %s. Check that it is a program, and that you may run it.",
                        program, g_strerror(code));
    return complain(EXIT_NOT_FOUND,
                    "%s: command not found. Check its name, or give its full path: sudo may have "
                    "reset PATH.",
                    program);
}

static int run(const WatchOptions *options, char **argv, Child *child)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Watch) watch = watch_new(options, true, &error);
    if (!watch || !child_prepare(child, argv, &error))
        return complain(EXIT_NOT_STARTED, "%s", error->message);
    if (!watch_start(watch, child->pid, false, &error)) {
        child_cancel(child);
        return complain(EXIT_NOT_STARTED, "%s", error->message);
    }
    int code = child_release(child);
    if (code)
        return cannot_run(argv[0], code);
    g_autofree char *command = g_strjoinv(" ", argv);
    watch_begin(watch, command);
    child_wait(child);
    watch_end(watch, child_exit_code(child));
    watch_print(watch);
    return child_exit_code(child);
}

int command_run(int argc, char **argv)
{
    g_auto(WatchOptions) options;
    watch_options_init(&options);
    Syntax syntax = {
        "-- COMMAND...",
        "Runs COMMAND, such as `mpiexec -n 2 ./program`, and then prints its diagnosis "
        "on stderr.\nCOMMAND keeps its streams, signals and exit status.",
        options.entries, .stops_at_operand = true};
    int operands = parse_options(&syntax, argc, &argv);
    if (operands < 0)
        return EXIT_USAGE;
    if (!operands)
        return complain(EXIT_USAGE, "name a command, as in `apa run -- mpiexec -n 2 ./program`.");
    Child child = {0};
    int code = run(&options, argv, &child);
    child_share_fate(&child);
    return code;
}
