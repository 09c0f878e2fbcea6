/* What a rank remembers of each call site, and the spells in which it keeps passing one. */
#ifndef APA_BPF_SITES_H
#define APA_BPF_SITES_H

#include "bpf/ranks.h"

/* A spell ends at a pause of this length that is also this many times the site's usual gap. */
#define PAUSE_NS 250000000
#define PAUSE_GAPS 20
#define SAME_SIGHTING_NS 1000000 /* or a window on a hot site would make its usual gap tiny */

static __always_inline struct site *site_find(__u32 serial, const struct place *place)
{
    struct site_key key = {place->code, serial, place->call};
    return bpf_map_lookup_elem(&sites, &key);
}

VERIFIED_ONCE int site_create(__u32 serial, const struct place *place)
{
    static const struct site fresh = {.partner = PEER_UNKNOWN};
    if (!place)
        return 0;
    struct site_key key = {place->code, serial, place->call};
    bpf_map_update_elem(&sites, &key, &fresh, BPF_NOEXIST);
    return 0;
}

static __always_inline struct site *site_get(__u32 serial, const struct place *place)
{
    struct site *site = site_find(serial, place);
    if (site)
        return site;
    site_create(serial, place);
    return site_find(serial, place);
}

static __always_inline bool same_place(const struct place *a, const struct place *b)
{
    return a->code == b->code && a->call == b->call;
}

/* The measures that the search has no more use for at this site. */
static __always_inline __u32 site_dropped(const struct place *place)
{
    struct site_key key = {place->code, 0, place->call};
    const __u32 *measures = bpf_map_lookup_elem(&dropped_measures, &key);
    return measures ? *measures : 0;
}

static __always_inline __u32 start_index(__u64 ns)
{
    return (ns - control.origin_ns) / START_UNIT_NS;
}

/* The rank is seen at the site: by a probe, which counts one call, or by a sample. */
VERIFIED_ONCE int site_note_activity(const struct rank *rank, const struct place *place, __u64 now,
                                     __u32 calls_seen)
{
    if (!rank || !place || rank->rank >= PACING_RANKS)
        return 0;
    struct site *site = site_find(rank->serial, place);
    if (!site || !site->calls || now < site->active_until_ns)
        return 0;
    __u64 gap = now - site->active_until_ns, length = site->active_until_ns - site->active_from_ns;
    /* The more spells a site has had, the longer a pause it takes, so they stay few. */
    __u64 pause = PAUSE_NS / 4 * (4 + (__u64)site->earlier_spells);
    bool pauses =
        site->sightings > 1 && gap > pause && gap / PAUSE_GAPS > length / (site->sightings - 1);
    bool was_apart = site->sightings == 2 && length > pause && length / PAUSE_GAPS > gap;
    if (!site->sightings || pauses || was_apart) {
        site->earlier_spells += pauses;
        site->active_from_ns = now;
        site->sightings = gap = 0;
    }
    site->sightings += site->sightings < 2 || gap > SAME_SIGHTING_NS;
    site->active_until_ns = now;
    tally_many(rank, TALLY_ACTIVE, place, start_index(site->active_from_ns), calls_seen, gap);
    return 0;
}

#endif
