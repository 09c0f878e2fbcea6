/* Moves what the kernel has summed up into the summary that the agent sends next. */
#ifndef APA_COLLECT_H
#define APA_COLLECT_H

#include "user/collect/places.h"
#include "user/job/job.h"
#include "user/probes/sites.h"

typedef struct {
    Job *job;
    Sites *sites;
    Places *places;
    uint64_t counts[EVENT_COUNTS]; /* as last seen */
    struct tally_value phases;     /* that markers closed, since this was last cleared */
} Collector;

/* False if the kernel's tallies could not be taken this time. */
bool collect(Collector *collector);

#endif
