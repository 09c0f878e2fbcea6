#include "user/kernel/counters.h"

#include "user/kernel/events.h"

#include <bpf/bpf.h>
#include <errno.h>

typedef struct {
    const char *name;
    uint32_t type;
    Wire__Counter first; /* its events follow the order of that enum */
    int count;
    uint64_t events[4];
} Group;

static const Group groups[] = {
    {"software counters",
     PERF_TYPE_SOFTWARE,
     WIRE__COUNTER__PAGE_FAULTS,
     3,
     {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS}},
    {"hardware counters",
     PERF_TYPE_HARDWARE,
     WIRE__COUNTER__CYCLES,
     4,
     {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES,
      PERF_COUNT_HW_BRANCH_MISSES}},
};

static struct perf_evlist *open_group(Kernel *kernel, const Group *group, int cpu)
{
    struct perf_event_attr attributes[MAX_COUNTERS];
    int fds[MAX_COUNTERS];
    for (int at = 0; at < group->count; at++)
        attributes[at] = (struct perf_event_attr){.type = group->type, .config = group->events[at]};
    struct perf_evlist *events = events_open(cpu, attributes, group->count, fds);
    for (int at = 0; events && at < group->count; at++) {
        uint32_t key = cpu * MAX_COUNTERS + group->first + at;
        bpf_map_update_elem(kernel->counters_map, &key, &fds[at], BPF_ANY);
    }
    return events;
}

GPtrArray *counters_open(Kernel *kernel, Summary *notes)
{
    GPtrArray *opened = g_ptr_array_new_with_free_func(events_close);
    g_autoptr(GArray) cpus = online_cpus();
    for (const Group *group = groups; group < groups + G_N_ELEMENTS(groups); group++)
        for (guint at = 0; at < cpus->len; at++) {
            struct perf_evlist *events = open_group(kernel, group, g_array_index(cpus, int, at));
            if (!events) {
                summary_add_gap(notes, group->name, "%s",
                                errno == ENOENT || errno == EOPNOTSUPP ? "this machine has no PMU"
                                                                       : g_strerror(errno));
                break;
            }
            g_ptr_array_add(opened, events);
            kernel->control->counters = group->first + group->count;
        }
    return opened;
}
