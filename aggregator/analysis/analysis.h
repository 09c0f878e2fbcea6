/* What a summary says of a job, in seconds: each rank's time at each site, and why it went there.
 */
#ifndef APA_ANALYSIS_H
#define APA_ANALYSIS_H

#include "aggregator/analysis/estimate.h"
#include "aggregator/summary/summary.h"

#define LATENCY_BUCKETS 48

typedef enum {
    PART_LATE_SEND,
    PART_LATE_RECEIVE,
    PART_LATE_ARRIVAL,
    PART_TRANSFER,
    PART_UNSPLIT,
    PARTS
} Part;

extern const char *const part_names[PARTS];

typedef struct {
    double start_s, end_s;
} Span;

typedef struct {
    int number;
    double elapsed_s, mpi_s, mpi_variance, timed_s, preempted_s;
    double finalized_s; /* since the job's start */
    unsigned lives, finalizations;
    double ticks, ticks_s;
    int culprit; /* of its longest wait */
    double longest_wait_s;
    GPtrArray *code;   /* its CODE tallies */
    GPtrArray *delays; /* its DELAY tallies: its work while others came to wait for it */
    GArray *intervals; /* of Span, at all sites */
} Rank;

typedef struct {
    Part part;
    int culprit;
    double seconds;
} Wait;

/* All calls that one line makes to one function, wherever the compiler has put them. */
typedef struct {
    const Wire__Place *place;
    const Wire__CallPath *path;
    GPtrArray *usages;
    GPtrArray *delayed; /* its DELAYED tallies */
    double seconds;
    double calls, sized_calls, bytes; /* that probes saw */
    double rapid_calls, rapid_s;      /* those that the next call followed within microseconds */
    double latencies[LATENCY_BUCKETS], latencies_s[LATENCY_BUCKETS]; /* by bit length in ns */
} Site;

/* One rank at one copy of a site. */
typedef struct {
    Rank *rank;
    Site *site;
    Evidence evidence;
    double receives, sends;
    double matchable_s; /* timed while probes could see the other side */
    double matched_s, matched_calls, judged_s, judged;
    GArray *probed_waits, *judged_waits; /* of Wait */
    GArray *intervals;                   /* of Span */

    Estimate time;
    Estimate parts[PARTS];
    double measured_s[PARTS];
    GArray *waits;
} Usage;

typedef struct {
    double parallel, load_balance, communication; /* NaN where no rank ran */
    double margin;                                /* of `parallel`, at 95% */
    bool measured;
} Efficiency;

typedef struct {
    const Wire__Place *marker; /* NULL: slices of time */
    double count, median_s;    /* NaN if not even one was seen */
    bool measured;
    double by_mpi_share[10]; /* how many phases had each tenth of their time in MPI */
} Phases;

typedef struct {
    const Summary *summary;
    GHashTable *ranks; /* by number */
    GHashTable *sites; /* by a text that says where they are */
    unsigned world_size;
    double elapsed_s;
    Efficiency efficiency;
    Phases phases;
} Analysis;

/* The summary must outlive it. */
Analysis *analysis_new(const Summary *summary);
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

Rank *analysis_rank(const Analysis *analysis, int number);
double rank_useful_s(const Rank *rank);
double rank_tick_s(const Rank *rank);

/* Each is NaN where no probe saw it. */
double site_typical_s(const Site *site);
double site_mean_bytes(const Site *site);

/* The stages, in their order. */
void analysis_gather(Analysis *analysis);
void analysis_split(Analysis *analysis);
Phases analysis_phases(const Summary *summary);

/* Sorts spans and joins those that are less than `gap_s` apart. */
void spans_merge(GArray *spans, double gap_s);

/* Merges spans across ever wider gaps until at most `most` are left. */
void spans_limit(GArray *spans, guint most);

#endif
