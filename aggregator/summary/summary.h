/* A mergeable account of some ranks over some time. Any order of merging gives the same result. */
#ifndef APA_SUMMARY_H
#define APA_SUMMARY_H

#include "aggregator/wire/wire.pb-c.h"
#include "kb/base.h"

#define SUMMARY_VERSION 2
#define SUMMARY_RANK_BITS 24
#define SUMMARY_MAX_RANKS (1 << SUMMARY_RANK_BITS)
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

/* The index of ACTIVE is a start; that of INTERVAL a start and a level. */
#define SUMMARY_START_UNIT_NS 4000000
#define SUMMARY_LEVEL_BITS 2

/* Only these first ranks have ACTIVE and GAP tallies. */
#define SUMMARY_PACING_RANKS 2

/* What time in MPI went on. The index of a wait is its part, above the late rank. */
typedef enum {
    PART_LATE_SEND,
    PART_LATE_RECEIVE,
    PART_LATE_ARRIVAL,
    PART_LATE_BARRIER,
    PART_LATE_ROOT,
    PART_LATE_INPUT,
    PART_LATE_PREFIX,
    PART_LATE_WINDOW,
    PART_TRANSFER, /* those before it are waits */
    PART_UNSPLIT,
    PARTS
} Part;

/* Where a bucket starts, in a histogram that has 2^bits of them to the octave. */
double fine_bucket_start(uint32_t bucket, unsigned bits);

typedef struct {
    Wire__Kind kind;
    int32_t rank;
    uint64_t place;
    uint32_t index;
    uint64_t count, sum;
    uint64_t via;
} Tally;

typedef struct {
    GHashTable *tallies; /* of Tally */
    GHashTable *places;  /* of Wire__Place, by ID */
    GHashTable *paths;   /* of Wire__CallPath, by place */
    GTree *gaps;         /* why, by what */
    GTree *nodes;        /* a set of names */
    GTree *steps;        /* of Wire__Step, by number */
} Summary;

Summary *summary_new(void);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

void summary_clear(Summary *summary);

void summary_add(Summary *summary, Tally tally);
void summary_add_place(Summary *summary, const Wire__Place *place);
void summary_add_path(Summary *summary, const Wire__CallPath *path);
void summary_add_node(Summary *summary, const char *name);
void summary_add_step(Summary *summary, const Wire__Step *step);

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
