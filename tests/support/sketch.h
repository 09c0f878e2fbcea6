/* Builds the summary of a made-up job, to test what is concluded from it. */
#ifndef APA_TESTS_SKETCH_H
#define APA_TESTS_SKETCH_H

#include "aggregator/summary/summary.h"

#include <jansson.h>

/* Ranks that each ran for ten seconds. */
Summary *sketch_new(int ranks);

/* Each returns the ID of its place. */
uint64_t sketch_code(Summary *summary, const char *function);
uint64_t sketch_site(Summary *summary, const char *call, const char *role, const char *function);

void sketch_add(Summary *summary, Wire__Kind kind, int rank, uint64_t place, uint32_t index,
                uint64_t count, double seconds);

/* Samples, at a hundred a second. */
void sketch_work(Summary *summary, int rank, uint64_t code, double seconds);

/* A thousand timed calls that take `seconds` in all, and wait for `culprit` all that time. */
void sketch_wait(Summary *summary, Part part, int rank, uint64_t site, int culprit, double seconds);

/* The index of a tally that names a part and the late rank. */
uint32_t sketch_index(Part part, int culprit);

/* An interval at one of the kernel's levels, all of whose time at the site is waiting. */
void sketch_interval(Summary *summary, int rank, uint64_t site, unsigned level, double start_s,
                     double end_s, double seconds);

/* The report by the shipped rules and those in `folder`, if that is not NULL. */
char *sketch_text(const Summary *summary, const char *folder);
json_t *sketch_json(const Summary *summary, const char *folder);

#endif
