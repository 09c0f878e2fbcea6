/* A group of perf events on one CPU, opened through libperf. */
#ifndef APA_KERNEL_EVENTS_H
#define APA_KERNEL_EVENTS_H

#include "kb/base.h"

#include <linux/perf_event.h>
#include <perf/evlist.h>

/* The numbers of the CPUs that are online, as ints. */
GArray *online_cpus(void);

/* Fills `fds`, or returns NULL and sets errno. No other thread may be opening files meanwhile. */
struct perf_evlist *events_open(int cpu, struct perf_event_attr *attributes, int count, int *fds);
void events_close(gpointer events);

#endif
