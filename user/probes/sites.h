/* The call sites that samples and probes have shown, and where each can be probed. */
#ifndef APA_PROBES_SITES_H
#define APA_PROBES_SITES_H

#include "user/job/objects.h"

#define GAP_BUCKETS 48
#define RAPID_GAP_BITS 14 /* 16 us */

typedef struct {
    uint32_t offset; /* 0 where there is none */
    bool stepped;
} SiteProbe;

typedef struct {
    code_t code; /* with the call, a CodeKey */
    unsigned call;
    SiteProbe on_call, after;
    bool sampled, repeated, asked;
    bool slow;        /* it has probes of its own, though its function is hot */
    bool hot;         /* a probe on its own call ran over the budget */
    bool timed;       /* probes have seen it return */
    bool marks;       /* some rank's phases */
    uint32_t dropped; /* the measures that the search does without */
    uint64_t last_active_ns;
    uint64_t sampled_ns, timed_ns, waited_ns, calls;
    struct tally_value gaps[GAP_BUCKETS]; /* from one call to the next, by bit length */
    GHashTable *ranks;                    /* that have passed it */
    uint64_t probed_since_ns[PROBE_SETS], probed_ns;
} Site;

typedef struct {
    Objects *objects;
    GHashTable *all;
    bool called[MAX_CALLS];
    unsigned repeated;
    void (*on_placed)(void *data);
    void *data;
} Sites;

Sites *sites_new(Objects *objects, void (*on_placed)(void *data), void *data);
void sites_free(Sites *sites);

Site *sites_find(const Sites *sites, code_t code, unsigned call);

/* Returns whether the site has just become worth timing. */
bool sites_take_notice(Sites *sites, const struct notice *notice);
void sites_take_tally(Sites *sites, const struct tally_key *key, const struct tally_value *value);

/* Asks where to probe the sites that are worth timing; `on_placed` follows. */
void sites_place(Sites *sites);

/* Those that were active since `since_ns`, the ones that take most time first. */
GPtrArray *sites_by_weight(const Sites *sites, uint64_t since_ns);

/* Has only these of `enum measure` taken at the site from now on. */
void sites_measure(Sites *sites, code_t code, unsigned call, uint32_t measures);

/* Whether the site has begun to take far more time than before. Then all is measured again. */
bool sites_take_onset(Sites *sites, const struct notice *notice, uint64_t job_age_ns);

/* Whether the search has no use for its latencies. */
bool site_is_spared(const Site *site);

uint64_t site_weight_ns(const Site *site);

/* The gap between calls in which the site spends most of its time, and how many were that long. */
uint64_t site_long_gap_ns(const Site *site, uint64_t *count);

/* Whether nearly all of its calls follow each other within RAPID_GAP_BITS. */
bool site_is_rapid(const Site *site);

/* How many gaps were shorter than `ns`. */
uint64_t site_gaps_under(const Site *site, uint64_t ns);

#endif
