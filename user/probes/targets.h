/*
 * Decides whom a probe traps. A link for each rank touches no other process, but its cost grows
 * with their number; so many ranks share one link on the file, while no outsider maps that file.
 */
#ifndef APA_PROBES_TARGETS_H
#define APA_PROBES_TARGETS_H

#include "user/job/job.h"
#include "user/probes/probe_set.h"

typedef struct {
    Job *job;
    GHashTable *exclusive; /* objects that no outsider was found to map */
    bool shared;           /* an outsider has turned up, so no file is probed whole any more */
} Targets;

Targets *targets_new(Job *job);
void targets_free(Targets *targets);

/* Adds the probe to `wanted` once for each link that it needs. */
void targets_add(Targets *targets, GArray *wanted, Probe probe);

/* Whether probes reach every rank. */
bool targets_are_all(const Targets *targets);

#endif
