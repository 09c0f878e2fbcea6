#include "user/kernel/events.h"

#include <errno.h>
#include <fcntl.h>
#include <perf/cpumap.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <unistd.h>

GArray *online_cpus(void)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *list = NULL;
    g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL);
    struct perf_cpu_map *cpus = perf_cpu_map__new(list ? g_strchomp(list) : "0");
    for (int at = 0; at < perf_cpu_map__nr(cpus); at++) {
        int cpu = perf_cpu_map__cpu(cpus, at).cpu;
        g_array_append_val(numbers, cpu);
    }
    perf_cpu_map__put(cpus);
    return numbers;
}

/* libperf keeps its descriptors to itself, but POSIX says which it will get: the lowest free. */
static void foresee_descriptors(int *fds, int count)
{
    for (int at = 0; at < count; at++)
        fds[at] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    for (int at = 0; at < count; at++)
        close(fds[at]);
}

struct perf_evlist *events_open(int cpu, struct perf_event_attr *attributes, int count, int *fds)
{
    libperf_init(NULL); /* without a printer, so that it keeps off the job's stderr */
    struct perf_evlist *events = perf_evlist__new();
    for (int at = 0; at < count; at++) {
        attributes[at].size = sizeof *attributes;
        perf_evlist__add(events, perf_evsel__new(&attributes[at]));
    }
    g_autofree char *name = g_strdup_printf("%d", cpu);
    struct perf_cpu_map *cpus = perf_cpu_map__new(name);
    struct perf_thread_map *every_thread = perf_thread_map__new_dummy();
    perf_evlist__set_maps(events, cpus, every_thread);
    perf_cpu_map__put(cpus);
    perf_thread_map__put(every_thread);
    perf_evlist__set_leader(events);
    foresee_descriptors(fds, count);
    int status = perf_evlist__open(events);
    if (!status)
        return events;
    events_close(events);
    errno = -status;
    return NULL;
}

void events_close(gpointer events)
{
    /* libperf deletes the events of a list, but forgets their references to its maps. */
    for (struct perf_evsel *event = NULL; (event = perf_evlist__next(events, event));) {
        perf_cpu_map__put(perf_evsel__cpus(event));
        perf_thread_map__put(perf_evsel__threads(event));
    }
    perf_evlist__delete(events);
}
