#include "aggregator/analysis/analysis.h"

#include <math.h>

#define TYPICAL_TICK_S 0.0103
#define FEWEST_RAPID_CALLS 10
#define MEASURED_MARGIN 0.005

static void rank_free(gpointer data)
{
    Rank *rank = data;
    g_ptr_array_unref(rank->usages);
    g_ptr_array_unref(rank->code);
    g_ptr_array_unref(rank->delays);
    g_array_unref(rank->intervals);
    g_free(rank);
}

static void site_free(gpointer site)
{
    g_ptr_array_unref(((Site *)site)->usages);
    g_array_unref(((Site *)site)->delays);
    g_free(site);
}

Rank *analysis_rank(const Analysis *analysis, int number)
{
    return g_hash_table_lookup(analysis->ranks, GINT_TO_POINTER(number));
}

static guint usage_hash(gconstpointer usage)
{
    return g_int64_hash(usage) + 31 * (guint)((const Usage *)usage)->rank->number;
}

static gboolean usage_equal(gconstpointer a, gconstpointer b)
{
    const Usage *first = a, *second = b;
    return first->place == second->place && first->rank == second->rank;
}

Usage *analysis_usage(const Analysis *analysis, uint64_t place, int rank)
{
    Usage key;
    key.place = place;
    key.rank = analysis_rank(analysis, rank);
    return key.rank ? g_hash_table_lookup(analysis->usages, &key) : NULL;
}

Wait wait_of(const Tally *tally)
{
    return (Wait){(tally->index >> SUMMARY_RANK_BITS) % PART_TRANSFER,
                  (int)(tally->index % SUMMARY_MAX_RANKS), seconds_of(tally->sum)};
}

double usage_busy_s(const Usage *usage)
{
    return usage->parts[PART_TRANSFER].seconds + usage->parts[PART_UNSPLIT].seconds;
}

GArray *rank_lines(const Analysis *analysis, const Rank *rank, const double era_weights[ERAS])
{
    GArray *lines = g_array_new(FALSE, TRUE, sizeof(Line));
    /* Probes know the rank's total better than its samples do. */
    double scale = rank->code_s > 0 ? CLAMP(rank_useful_s(rank) / rank->code_s, 0.8, 1.25) : 1;
    Line *line = NULL;
    uint64_t place = 0;
    FOR_EACH (const Tally, tally, rank->code) {
        if (!line || tally->place != place) {
            g_array_set_size(lines, lines->len + 1);
            line = &g_array_index(lines, Line, lines->len - 1);
            line->place = summary_place(analysis->summary, place = tally->place);
        }
        Wire__State state = tally->index % (1U << SUMMARY_STATE_BITS);
        double weight =
            era_weights ? era_weights[MIN(tally->index >> SUMMARY_STATE_BITS, ERAS - 1)] : 1;
        *(state == WIRE__STATE__PREEMPTED ? &line->preempted_s
          : state == WIRE__STATE__BLOCKED ? &line->blocked_s
                                          : &line->running_s) +=
            seconds_of(tally->sum) * scale * weight;
    }
    return lines;
}

double rank_useful_s(const Rank *rank)
{
    return MAX(0, rank->elapsed_s - rank->mpi_s);
}

double rank_tick_s(const Rank *rank)
{
    return rank->ticks ? rank->ticks_s / rank->ticks : TYPICAL_TICK_S;
}

double site_typical_s(const Site *site)
{
    double calls = 0, before = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        calls += site->latencies[bucket];
    for (int bucket = 0; calls && bucket < LATENCY_BUCKETS; bucket++) {
        before += site->latencies[bucket];
        if (2 * before >= calls)
            return site->latencies_s[bucket] / site->latencies[bucket];
    }
    /* Where no return was probed, a call still cannot outlast the gap to the next. */
    return site->rapid_calls > site->calls / 2 && site->rapid_calls >= FEWEST_RAPID_CALLS
               ? site->rapid_s / site->rapid_calls
               : NAN;
}

double site_mean_bytes(const Site *site)
{
    return site->sized_calls > site->calls / 2 ? site->bytes / site->sized_calls : NAN;
}

static void estimate_usages(const Analysis *analysis)
{
    FOR_EACH_VALUE (const Site, site, analysis->sites)
        FOR_EACH (Usage, usage, site->usages) {
            usage->evidence.elapsed_s = usage->rank->elapsed_s;
            usage->evidence.tick_s = rank_tick_s(usage->rank);
            if (!usage->evidence.timed_calls)
                usage->evidence.probed_s = 0;
            usage->time = estimate_time(&usage->evidence);
            usage->rank->mpi_s += usage->time.seconds;
            usage->rank->timed_s += usage->evidence.timed_s;
        }
    /* Estimates that are made one by one can add up to a little more than there was. */
    FOR_EACH_VALUE (Site, site, analysis->sites)
        FOR_EACH (Usage, usage, site->usages) {
            Rank *rank = usage->rank;
            if (rank->mpi_s > rank->elapsed_s)
                usage->time.seconds *= rank->elapsed_s / rank->mpi_s;
            site->seconds += usage->time.seconds;
            rank->mpi_variance += usage->time.variance;
        }
}

static Efficiency find_efficiency(const Analysis *analysis)
{
    double sum = 0, most = 0, variance = 0, ranks = g_hash_table_size(analysis->ranks);
    double mpi_s = 0, timed_s = 0;
    FOR_EACH_VALUE (const Rank, rank, analysis->ranks) {
        sum += rank_useful_s(rank);
        most = MAX(most, rank_useful_s(rank));
        variance += rank->mpi_variance;
        mpi_s += rank->mpi_s;
        timed_s += rank->timed_s;
    }
    double total_s = ranks * analysis->elapsed_s;
    if (!(total_s > 0))
        return (Efficiency){NAN, NAN, NAN, NAN};
    return (Efficiency){sum / total_s, most > 0 ? sum / ranks / most : NAN,
                        most / analysis->elapsed_s, 1.96 * sqrt(variance) / total_s,
                        timed_s > 0 && mpi_s - timed_s <= MEASURED_MARGIN * total_s};
}

Analysis *analysis_new(const Summary *summary)
{
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){summary, g_hash_table_new_full(NULL, NULL, NULL, rank_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, site_free),
                           g_hash_table_new(usage_hash, usage_equal)};
    g_autoptr(GPtrArray) tallies = summary_tallies(summary);
    analysis_gather(analysis, tallies);
    FOR_EACH_VALUE (const Rank, rank, analysis->ranks)
        analysis->elapsed_s = MAX(analysis->elapsed_s, rank->elapsed_s);
    estimate_usages(analysis);
    analysis_split(analysis);
    FOR_EACH_VALUE (Usage, usage, analysis->usages)
        usage_find_episodes(usage);
    analysis->efficiency = find_efficiency(analysis);
    analysis->phases = analysis_phases(summary, tallies);
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    g_hash_table_unref(analysis->usages);
    g_hash_table_unref(analysis->sites);
    g_hash_table_unref(analysis->ranks);
    g_free(analysis);
}

static int compare_spans(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Span *)a)->start_s, ((const Span *)b)->start_s);
}

void spans_merge(GArray *spans, double gap_s)
{
    g_array_sort(spans, compare_spans);
    Span *span = (Span *)(void *)spans->data;
    guint kept = 0;
    for (guint at = 0; at < spans->len; at++) {
        if (kept && span[at].start_s <= span[kept - 1].end_s + gap_s)
            span[kept - 1].end_s = MAX(span[kept - 1].end_s, span[at].end_s);
        else
            span[kept++] = span[at];
    }
    g_array_set_size(spans, kept);
}

void spans_limit(GArray *spans, guint most)
{
    spans_merge(spans, 0);
    for (int doublings = 0; spans->len > most; doublings++)
        spans_merge(spans, ldexp(0.1, doublings));
}
