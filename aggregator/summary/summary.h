/* A mergeable account of some ranks over some time. Any order of merging gives the same result. */
#ifndef APA_SUMMARY_H
#define APA_SUMMARY_H

#include "aggregator/wire/wire.pb-c.h"
#include "kb/base.h"

#define SUMMARY_VERSION 1
#define SUMMARY_MAX_RANKS (1 << 24)
#define NO_RANK (-1)

/* The generated names of the wire format's enums, shortened. */
#define KIND(name) WIRE__KIND__##name
#define EVENT(name) WIRE__EVENT__##name

/* The index of CODE is an era and a state. An era is a fine bucket of the job's age. */
#define SUMMARY_STATE_BITS 2
#define SUMMARY_ERA_UNIT_NS 250000000
#define SUMMARY_ERA_BITS 2
#define SUMMARY_PHASE_BITS 5
#define SUMMARY_SQUARE_SHIFT 14

/* Where a bucket starts, in a histogram that has 2^bits of them to the octave. */
double fine_bucket_start(uint32_t bucket, unsigned bits);

typedef struct {
    Wire__Kind kind;
    int32_t rank;
    uint64_t place;
    uint32_t index;
    uint64_t count, sum;
} Tally;

typedef struct {
    GHashTable *tallies; /* of Tally */
    GHashTable *places;  /* of Wire__Place, by ID */
    GHashTable *paths;   /* of Wire__CallPath, by place */
    GTree *gaps;         /* why, by what */
    GTree *nodes;        /* a set of names */
} Summary;

Summary *summary_new(void);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

void summary_clear(Summary *summary);

void summary_add(Summary *summary, Tally tally);
void summary_add_place(Summary *summary, const Wire__Place *place);
void summary_add_path(Summary *summary, const Wire__CallPath *path);
void summary_add_node(Summary *summary, const char *name);

/* Says that something was not measured. */
void summary_add_gap(Summary *summary, const char *what, const char *why, ...) G_GNUC_PRINTF(3, 4);

void summary_count(Summary *summary, Wire__Event event, uint64_t count);
uint64_t summary_events(const Summary *summary, Wire__Event event);

/* Zeros if there is no such tally. */
Tally summary_get(const Summary *summary, Wire__Kind kind, int32_t rank, uint64_t place,
                  uint32_t index);
const Wire__Place *summary_place(const Summary *summary, uint64_t id);

/* Its tallies, ordered by kind, rank, place and index. */
GPtrArray *summary_tallies(const Summary *summary);

/* Sets the ID that follows from the rest of `place`. */
void place_identify(Wire__Place *place);

/* Equal summaries pack to equal bytes. */
GBytes *summary_pack(const Summary *summary);

/* Adds a packed summary whole, or nothing of it. */
bool summary_merge(Summary *summary, const void *bytes, size_t size, GError **error);

#endif
