/* apa doctor: tries a real agent on an idle child, and tells what it could and could not do. */
#include "tools/apa/child.h"
#include "tools/apa/commands.h"
#include "tools/apa/watch.h"

#include <stdio.h>
#include <sys/utsname.h>

static const struct {
    const char *what, *consequence;
} abilities[] = {
    {"latencies, sizes and partners of calls",
     "apa works from samples alone. Use Linux 6.6 or later, with CONFIG_UPROBES, for more."},
    {"software counters", "Diagnoses do not depend on them."},
    {"hardware counters",
     "Diagnoses do not depend on them. In a virtual machine, the host must expose its PMU."},
};

static const Summary *try_agent(Watch *watch, GError **error)
{
    Child child;
    if (!child_prepare(&child, NULL, error))
        return NULL;
    bool started = watch_start(watch, child.pid, false, error);
    child_cancel(&child);
    return started ? watch_end(watch, 0) : NULL;
}

int command_doctor(int argc, char **argv)
{
    Syntax syntax = {NULL,
                     "Checks what this machine lets apa measure. Exits with 1 if that is nothing."};
    int operands = parse_options(&syntax, argc, &argv);
    if (operands)
        return operands < 0 ? EXIT_USAGE : complain(EXIT_USAGE, "`apa doctor` takes no arguments.");
    struct utsname system;
    uname(&system);
    printf("apa %s on %s %s, %s\n", APA_VERSION, system.sysname, system.release, system.machine);

    g_auto(WatchOptions) options;
    watch_options_init(&options);
    g_autoptr(GError) error = NULL;
    g_autoptr(Watch) watch = watch_new(&options, false, &error);
    const Summary *summary = watch ? try_agent(watch, &error) : NULL;
    if (!summary) {
        printf("no   measuring jobs: %s\nyes  reading job files, with `apa report`\n",
               error->message);
        return EXIT_FAILURE;
    }
    puts("yes  root's privilege, BTF and BPF programs\nyes  samples of every CPU, and time off the "
         "CPU");
    for (size_t at = 0; at < G_N_ELEMENTS(abilities); at++) {
        const char *why = g_tree_lookup(summary->gaps, abilities[at].what);
        if (why)
            printf("no   %s: %s.\n     %s\n", abilities[at].what, why, abilities[at].consequence);
        else
            printf("yes  %s\n", abilities[at].what);
    }
    return EXIT_SUCCESS;
}
