/* Probes that the kernel meters together and the agent takes away together. */
#ifndef APA_PROBES_PROBE_SET_H
#define APA_PROBES_PROBE_SET_H

#include "user/job/objects.h"

typedef struct {
    const Object *object;
    pid_t pid; /* 0 for every process that maps the object */
    uint32_t offset;
    union probe_cookie cookie;
} Probe;

typedef struct {
    Kernel *kernel;
    enum probe_set_id id;
    volatile struct probe_set *meter;
    GHashTable *armed; /* of Probe */
    GArray *links;
    unsigned extensions;
} ProbeSet;

ProbeSet *probe_set_new(Kernel *kernel, enum probe_set_id id);
void probe_set_free(ProbeSet *set);

bool probe_set_is_open(const ProbeSet *set);

/* Lets each rank spend `share` of its time on the set's hits, and `burst_ns` beyond that. */
void probe_set_allow(ProbeSet *set, double share, uint64_t burst_ns);

/* Arms those of the `wanted` probes that it lacks. False and errno if the kernel refused some. */
bool probe_set_extend(ProbeSet *set, const GArray *wanted);

/* Until when its probes have measured: now, unless the meter has tripped. */
uint64_t probe_set_measured_until(const ProbeSet *set);

void probe_set_close(ProbeSet *set);

#endif
