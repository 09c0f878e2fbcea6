/* What a summary says of a job, in seconds: each rank's time at each site, and why it went there.
 */
#ifndef APA_ANALYSIS_H
#define APA_ANALYSIS_H

#include "aggregator/analysis/estimate.h"
#include "aggregator/summary/summary.h"

#define ERAS 128
#define LATENCY_BUCKETS 48
#define MAX_PHASE_LENGTHS 4

typedef struct {
    double start_s, end_s;
} Span;

typedef struct {
    int number;
    double elapsed_s, mpi_s, mpi_variance, timed_s, preempted_s;
    double began_s, finalized_s; /* since the job's start */
    unsigned lives, finalizations;
    double ticks, ticks_s, code_s;
    int culprit; /* of its longest wait */
    double longest_wait_s, blamed_s;
    GPtrArray *usages;
    GPtrArray *code;   /* its CODE tallies, by place */
    GPtrArray *delays; /* its DELAY tallies: its work while others came to wait for it */
    GArray *intervals; /* of Span, at all sites */
} Rank;

typedef struct {
    Part part;
    int culprit;
    double seconds;
} Wait;

typedef struct {
    Span span;
    double seconds, waited_s; /* at the site */
    unsigned level;
} Interval;

/* All calls that one line makes to one function, wherever the compiler has put them. */
typedef struct {
    const Wire__Place *place;
    const Wire__CallPath *path;
    GPtrArray *usages;
    GArray *delays; /* of Delay, once its waits are explained */
    double seconds;
    double calls, sized_calls, bytes; /* that probes saw */
    double rapid_calls, rapid_s;      /* those that the next call followed within microseconds */
    double latencies[LATENCY_BUCKETS], latencies_s[LATENCY_BUCKETS]; /* by bit length in ns */
} Site;

/* One rank at one copy of a site. */
typedef struct {
    uint64_t place;
    Rank *rank; /* with the place, its key */
    Site *site;
    Evidence evidence;
    double calls, receives, sends;
    double matchable_s; /* timed while probes could see the other side */
    double matched_s, matched_calls, judged_s, judged;
    double tied_s[PART_TRANSFER];        /* waits of others for this rank that have DELAY tallies */
    GArray *probed_waits, *judged_waits; /* of Wait */
    GArray *levels, *spells;             /* of Interval */
    GArray *intervals;                   /* of Span: those of the lowest level */
    GPtrArray *examined, *gaps;          /* tallies */

    Estimate time;
    Estimate parts[PARTS];
    double measured_s[PARTS];
    GArray *waits;
    GArray *episodes; /* of Span */
    double episode_s[PARTS], episode_span_s;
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
    struct {
        double share, median_s;
    } lengths[MAX_PHASE_LENGTHS]; /* where they fall into groups, the shortest first */
    double by_mpi_share[10];      /* how many phases had each tenth of their time in MPI */
} Phases;

typedef struct {
    const Summary *summary;
    GHashTable *ranks; /* by number */
    GHashTable *sites; /* by a text that says where they are */
    GHashTable *usages;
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
Usage *analysis_usage(const Analysis *analysis, uint64_t place, int rank);

/* Of a tally whose index is a part and a late rank. */
Wait wait_of(const Tally *tally);

/* Its time in transfer, or not known to be waiting. */
double usage_busy_s(const Usage *usage);

/* The rank's time on one line of its own code. */
typedef struct {
    const Wire__Place *place;
    double running_s, blocked_s, preempted_s;
} Line;

/* An array of Line. Given `era_weights`, each era counts by its weight. */
GArray *rank_lines(const Analysis *analysis, const Rank *rank, const double era_weights[ERAS]);

double rank_useful_s(const Rank *rank);
double rank_tick_s(const Rank *rank);

/* Each is NaN where no probe saw it. */
double site_typical_s(const Site *site);
double site_mean_bytes(const Site *site);

/* The stages, in their order. */
void analysis_gather(Analysis *analysis, const GPtrArray *tallies);
void analysis_split(Analysis *analysis);
void usage_find_episodes(Usage *usage);
Phases analysis_phases(const Summary *summary, const GPtrArray *tallies);

/* Finds the delays of every site. analysis_new() leaves that out, as the search needs none. */
void analysis_explain(Analysis *analysis);

/* Sorts spans and joins those that are less than `gap_s` apart. */
void spans_merge(GArray *spans, double gap_s);

/* Merges spans across ever wider gaps until at most `most` are left. */
void spans_limit(GArray *spans, guint most);

#endif
