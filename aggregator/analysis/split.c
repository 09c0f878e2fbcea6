/* Splits each rank's time at each site into waiting, by kind and culprit, and transfer. */
#include "aggregator/analysis/analysis.h"
#include "kb/engine/api.h"

#include <math.h>

#define FEWEST_MATCHED_CALLS 20
#define LEAST_MATCHED_S 0.02
#define FEWEST_ALIKE_CALLS 8
#define FEWEST_JUDGED_SAMPLES 3
#define CLEAR_SHARE 0.2

static bool has_role(const Usage *usage, Role role)
{
    return g_str_equal(usage->site->place->role, role_names[role]);
}

static bool has_short_calls(const Usage *usage)
{
    return usage->evidence.timed_calls ? calls_are_distorted(&usage->evidence)
                                       : site_typical_s(usage->site) < UNDISTORTED_CALL_S;
}

static double total_s(const GArray *waits)
{
    double seconds = 0;
    for (guint at = 0; at < waits->len; at++)
        seconds += g_array_index(waits, Wait, at).seconds;
    return seconds;
}

static void add_part(Usage *usage, Wait wait, double measured_s)
{
    usage->parts[wait.part].seconds += wait.seconds;
    usage->measured_s[wait.part] += measured_s;
    if (wait.part >= PART_TRANSFER || !(wait.seconds > 0))
        return;
    g_array_append_val(usage->waits, wait);
    if (wait.seconds > usage->rank->longest_wait_s) {
        usage->rank->longest_wait_s = wait.seconds;
        usage->rank->culprit = wait.culprit;
    }
}

/* Takes the matched calls to stand for `seconds` of the site's time. */
static void split_by_probes(Usage *usage, double seconds)
{
    double matched_s = MAX(usage->matched_s, total_s(usage->probed_waits));
    double scale = matched_s > 0 ? seconds / matched_s : 0;
    for (guint at = 0; at < usage->probed_waits->len; at++) {
        Wait wait = g_array_index(usage->probed_waits, Wait, at);
        add_part(usage, (Wait){wait.part, wait.culprit, wait.seconds * scale}, wait.seconds);
    }
    double transfer_s = MAX(0, usage->matched_s - total_s(usage->probed_waits));
    add_part(usage, (Wait){PART_TRANSFER, 0, transfer_s * scale}, transfer_s);
    add_part(usage, (Wait){PART_UNSPLIT, 0, MAX(0, usage->time.seconds - seconds)},
             MAX(0, usage->evidence.timed_s - usage->matched_s));
}

static bool probes_saw_waits(const Usage *usage)
{
    return usage->probed_waits->len && !calls_are_distorted(&usage->evidence) &&
           total_s(usage->probed_waits) >= CLEAR_SHARE * usage->matched_s;
}

static Part part_that_probes_saw(const Usage *usage)
{
    Wait longest = {PART_UNSPLIT};
    for (guint at = 0; probes_saw_waits(usage) && at < usage->probed_waits->len; at++)
        if (g_array_index(usage->probed_waits, Wait, at).seconds > longest.seconds)
            longest = g_array_index(usage->probed_waits, Wait, at);
    return longest.part;
}

/* What kind of wait it is when the partner is outside MPI; PART_UNSPLIT if that proves nothing. */
static Part kind_of_absence(const Usage *usage)
{
    static const struct {
        Role role;
        Part part;
        bool if_it_takes;
    } kinds[] = {
        {ROLE_BARRIER, PART_LATE_BARRIER},
        {ROLE_ALL_TO_ALL, PART_LATE_ARRIVAL},
        {ROLE_FENCE, PART_LATE_WINDOW},
        {ROLE_RECEIVE, PART_LATE_SEND},
        {ROLE_SEND_RECEIVE, PART_LATE_SEND},
        {ROLE_PEEK, PART_LATE_SEND},
        {ROLE_POLL, PART_LATE_SEND},
        {ROLE_ONE_TO_ALL, PART_LATE_ROOT, true},
        {ROLE_ALL_TO_ONE, PART_LATE_INPUT, true},
        {ROLE_PREFIX, PART_LATE_PREFIX, true},
        {ROLE_WAIT_ALL, PART_LATE_SEND, true},
        {ROLE_WAIT_ANY, PART_LATE_SEND, true},
    };
    /* A send may be buffered, and then needs no partner, so only probes can tell. */
    Part probed = part_that_probes_saw(usage);
    for (size_t at = 0; at < G_N_ELEMENTS(kinds) && probed == PART_UNSPLIT; at++)
        if (has_role(usage, kinds[at].role) &&
            (!kinds[at].if_it_takes || usage->receives > usage->sends))
            return kinds[at].part;
    return probed;
}

/*
 * A rank may be busy receiving what its partner sent long ago. Unless probes confirm the waits, no
 * more is believed than the partner's extra work, or ranks that take turns, can account for.
 */
static double believable_s(const Analysis *analysis, const Usage *usage, Wait wait,
                           GHashTable *takes_turns)
{
    const Rank *culprit = analysis_rank(analysis, wait.culprit);
    if (!culprit || wait.part == PART_UNSPLIT)
        return 0;
    if ((has_role(usage, ROLE_BARRIER) || has_role(usage, ROLE_ALL_TO_ALL)) &&
        !has_short_calls(usage))
        return wait.seconds;
    /* In a stream of short calls, the partner is often between two of its own. */
    bool is_clear = !has_short_calls(usage) || 2 * wait.seconds > usage->time.seconds;
    if (probes_saw_waits(usage) || (is_clear && g_hash_table_contains(takes_turns, culprit) &&
                                    g_hash_table_contains(takes_turns, usage->rank)))
        return wait.seconds;
    double extra_s = rank_useful_s(culprit) - rank_useful_s(usage->rank);
    double noise_s = 2 * sqrt(culprit->mpi_variance + usage->rank->mpi_variance);
    /* A little extra work around each of a stream of calls is no wait that anyone could mend. */
    return extra_s > MAX(noise_s, CLEAR_SHARE * usage->time.seconds) ? MIN(extra_s, wait.seconds)
                                                                     : 0;
}

static void split_by_ticks(const Analysis *analysis, Usage *usage, GHashTable *takes_turns)
{
    double seconds = usage->time.seconds, left_s = seconds, doubtful_s = 0;
    Part kind = kind_of_absence(usage);
    for (guint at = 0; at < usage->judged_waits->len; at++) {
        Wait wait = g_array_index(usage->judged_waits, Wait, at);
        wait = (Wait){kind, wait.culprit, MIN(left_s, seconds * wait.seconds / usage->judged_s)};
        double believed_s = believable_s(analysis, usage, wait, takes_turns);
        add_part(usage, (Wait){kind, wait.culprit, believed_s}, 0);
        left_s -= believed_s;
        doubtful_s += wait.seconds - believed_s;
    }
    /* Where probes saw nothing but short calls, what is not waiting is the calls' own cost. */
    if (has_short_calls(usage))
        doubtful_s = 0;
    add_part(usage, (Wait){PART_UNSPLIT, 0, doubtful_s}, 0);
    add_part(usage,
             (Wait){has_role(usage, ROLE_POLL) ? PART_UNSPLIT : PART_TRANSFER, 0,
                    MAX(0, left_s - doubtful_s)},
             0);
    for (Part part = 0; part < PARTS; part++)
        usage->parts[part].variance = usage->parts[part].seconds *
                                      MAX(0, seconds - usage->parts[part].seconds) / usage->judged;
}

/* How many calls the timed seconds are really made of: one, if a single stall has them all. */
static double alike_calls(const Evidence *evidence)
{
    return evidence->timed_squares > 0 ? pow(evidence->timed_s, 2) / evidence->timed_squares : 0;
}

static bool matches_stand_for_all(const Usage *usage)
{
    const Evidence *evidence = &usage->evidence;
    return usage->matched_s > 0.5 * usage->time.seconds ||
           ((usage->matched_s >= LEAST_MATCHED_S || alike_calls(evidence) >= FEWEST_ALIKE_CALLS) &&
            usage->matched_s > 0.5 * usage->matchable_s &&
            usage->matched_calls >= FEWEST_MATCHED_CALLS && !calls_are_distorted(evidence));
}

static void split(const Analysis *analysis, Usage *usage, GHashTable *takes_turns)
{
    double seconds = usage->time.seconds;
    if (has_role(usage, ROLE_START))
        add_part(usage, (Wait){PART_TRANSFER, 0, seconds}, usage->evidence.timed_s);
    else if (matches_stand_for_all(usage))
        split_by_probes(usage, seconds);
    else if (usage->judged >= FEWEST_JUDGED_SAMPLES && usage->judged_s >= CLEAR_SHARE * seconds &&
             usage->judged_s > 0)
        split_by_ticks(analysis, usage, takes_turns);
    else
        split_by_probes(usage, MIN(usage->matched_s, seconds));
    for (Part part = 0; part < PARTS && seconds > 0; part++) {
        double share = usage->parts[part].seconds / seconds;
        usage->parts[part].variance += share * share * usage->time.variance;
    }
}

/* The ranks that spend a clear share of their MPI time receiving from a partner that computes. */
static GHashTable *find_turn_takers(const Analysis *analysis)
{
    GHashTable *ranks = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (const Site, site, analysis->sites)
        FOR_EACH (const Usage, usage, site->usages)
            if (kind_of_absence(usage) != PART_UNSPLIT &&
                total_s(usage->judged_waits) > CLEAR_SHARE * usage->rank->mpi_s)
                g_hash_table_add(ranks, usage->rank);
    return ranks;
}

/* A rank that is done early waits in MPI_Finalize for the last one, as at a barrier. */
static void add_final_waits(const Analysis *analysis)
{
    const Rank *last = NULL;
    FOR_EACH_VALUE (const Rank, rank, analysis->ranks) {
        if (rank->lives != 1 || rank->finalizations != 1)
            return;
        if (!last || rank->finalized_s > last->finalized_s)
            last = rank;
    }
    FOR_EACH_VALUE (Site, site, analysis->sites)
        FOR_EACH (Usage, usage, site->usages) {
            if (!last || !has_role(usage, ROLE_FINALIZE))
                continue;
            Span span = {usage->rank->finalized_s, last->finalized_s};
            double seconds =
                MIN(span.end_s - span.start_s, analysis->elapsed_s - usage->rank->elapsed_s);
            add_part(usage, (Wait){PART_LATE_BARRIER, last->number, seconds}, seconds);
            g_array_append_val(usage->intervals, span);
            site->seconds += seconds;
        }
}

void analysis_split(Analysis *analysis)
{
    g_autoptr(GHashTable) takes_turns = find_turn_takers(analysis);
    FOR_EACH_VALUE (const Site, site, analysis->sites)
        FOR_EACH (Usage, usage, site->usages)
            split(analysis, usage, takes_turns);
    add_final_waits(analysis);
}
