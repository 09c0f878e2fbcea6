#include "user/probes/probe_set.h"

#include "user/clock.h"
#include "user/kernel/links.h"

#include <errno.h>

#define GENERATIONS 32

/* A rank that the agent has displaced makes others wait. Measuring starts once that is over. */
#define SETTLE_NS (150 * NS_PER_US)

static guint probe_hash(gconstpointer probe)
{
    return ((const Probe *)probe)->offset + (guint)((const Probe *)probe)->pid;
}

static gboolean probe_equal(gconstpointer a, gconstpointer b)
{
    const Probe *first = a, *second = b;
    return first->object == second->object && first->pid == second->pid &&
           first->offset == second->offset && first->cookie.bits == second->cookie.bits;
}

ProbeSet *probe_set_new(Kernel *kernel, enum probe_set_id id)
{
    ProbeSet *set = g_new(ProbeSet, 1);
    *set = (ProbeSet){kernel, id, &kernel->control->sets[id],
                      g_hash_table_new_full(probe_hash, probe_equal, g_free, NULL),
                      g_array_new(FALSE, FALSE, sizeof(int))};
    return set;
}

void probe_set_free(ProbeSet *set)
{
    probe_set_close(set);
    g_array_unref(set->links);
    g_hash_table_unref(set->armed);
    g_free(set);
}

bool probe_set_is_open(const ProbeSet *set)
{
    return set->links->len > 0;
}

void probe_set_allow(ProbeSet *set, double share, uint64_t burst_ns)
{
    set->meter->patience = (uint32_t)CLAMP(1 / share, 1, 1e6);
    set->meter->burst_ns = burst_ns;
}

static void reset_meter(ProbeSet *set)
{
    Kernel *kernel = set->kernel;
    for (unsigned slot = 0; slot < kernel->slots && kernel->ranks[slot].serial; slot++)
        kernel->ranks[slot].repaid_ns[set->id] = kernel->ranks[slot].hit_count[set->id] = 0;
    set->meter->opened_ns = UINT64_MAX;
    set->meter->generation = (set->meter->generation + 1) % GENERATIONS;
    set->meter->tripped_ns = 0;
    set->extensions = 0;
}

/* Puts the missing probes that share an object and a process with `wanted[first]` into a link. */
static int link_group(ProbeSet *set, const GArray *wanted, guint first, bool *adds_calls)
{
    const Probe *probes = (const Probe *)(void *)wanted->data;
    g_autofree uint64_t *offsets = g_new(uint64_t, wanted->len);
    g_autofree uint64_t *cookies = g_new(uint64_t, wanted->len);
    unsigned count = 0;
    for (const Probe *probe = probes + first; probe < probes + wanted->len; probe++) {
        if (probe->object != probes[first].object || probe->pid != probes[first].pid ||
            !g_hash_table_add(set->armed, g_memdup2(probe, sizeof *probe)))
            continue;
        union probe_cookie cookie = probe->cookie;
        cookie.set = set->id;
        cookie.generation = set->meter->generation;
        offsets[count] = probe->offset;
        cookies[count++] = cookie.bits;
        *adds_calls |= cookie.kind != PROBE_RETURN;
    }
    return link_open(set->kernel->probe_program, probes[first].object->handle, probes[first].pid,
                     offsets, cookies, count);
}

bool probe_set_extend(ProbeSet *set, const GArray *wanted)
{
    bool was_open = probe_set_is_open(set), adds_calls = false;
    guint links = set->links->len;
    int failure = 0;
    if (!was_open && wanted->len)
        reset_meter(set);
    for (guint at = 0; at < wanted->len; at++) {
        if (g_hash_table_contains(set->armed, &g_array_index(wanted, Probe, at)))
            continue;
        int link = link_group(set, wanted, at, &adds_calls);
        if (link >= 0)
            g_array_append_val(set->links, link);
        else if (errno != ESRCH)
            failure = errno;
    }
    uint64_t settled = now_ns() + SETTLE_NS;
    if (adds_calls && (set->id == SET_STEADY || set->id == SET_WINDOW))
        set->kernel->control->probes_changed_ns = settled;
    if (!was_open && wanted->len)
        set->meter->opened_ns = settled;
    set->extensions += set->links->len > links;
    errno = failure;
    return !failure;
}

uint64_t probe_set_measured_until(const ProbeSet *set)
{
    uint64_t tripped = set->meter->tripped_ns;
    return tripped ? tripped : now_ns();
}

void probe_set_close(ProbeSet *set)
{
    set->meter->tripped_ns = probe_set_measured_until(set);
    for (guint at = 0; at < set->links->len; at++)
        link_close(g_array_index(set->links, int, at));
    g_array_set_size(set->links, 0);
    g_hash_table_remove_all(set->armed);
}
