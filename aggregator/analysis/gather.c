/* Sorts a summary's tallies by rank and site. */
#include "aggregator/analysis/delays.h"

#include <inttypes.h>

static Rank *rank_for(Analysis *analysis, int number)
{
    Rank *rank = analysis_rank(analysis, number);
    if (!rank) {
        rank = g_new(Rank, 1);
        *rank = (Rank){number, .usages = g_ptr_array_new(), .code = g_ptr_array_new(),
                       .delays = g_ptr_array_new(),
                       .intervals = g_array_new(FALSE, FALSE, sizeof(Span))};
        g_hash_table_insert(analysis->ranks, GINT_TO_POINTER(number), rank);
    }
    return rank;
}

static void usage_free(gpointer data)
{
    Usage *usage = data;
    g_array_unref(usage->probed_waits);
    g_array_unref(usage->judged_waits);
    g_array_unref(usage->intervals);
    g_array_unref(usage->waits);
    g_array_unref(usage->levels);
    g_array_unref(usage->spells);
    g_array_unref(usage->episodes);
    g_ptr_array_unref(usage->examined);
    g_ptr_array_unref(usage->gaps);
    g_free(usage);
}

static Site *site_for(Analysis *analysis, const Wire__Place *place)
{
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%s\n%s\n%" PRIu64, place->call, place->object, place->function,
                        place->path, *place->function || place->line ? place->line : place->offset);
    Site *site = g_hash_table_lookup(analysis->sites, key);
    if (!site) {
        site = g_new(Site, 1);
        *site = (Site){place, .usages = g_ptr_array_new_with_free_func(usage_free),
                       .delays = g_array_new(FALSE, FALSE, sizeof(Delay))};
        g_hash_table_insert(analysis->sites, g_steal_pointer(&key), site);
    }
    /* The copy with the lowest ID stands for all, whatever the order of the tallies. */
    const Wire__CallPath *path = g_hash_table_lookup(analysis->summary->paths, &place->id);
    if (place->id < site->place->id)
        site->place = place;
    if (path && (!site->path || path->place < site->path->place))
        site->path = path;
    return site;
}

static Usage *usage_for(Analysis *analysis, const Tally *tally)
{
    const Wire__Place *place = summary_place(analysis->summary, tally->place);
    Usage *usage = analysis_usage(analysis, tally->place, tally->rank);
    if (usage || !place)
        return usage;
    usage = g_new(Usage, 1);
    *usage = (Usage){tally->place,
                     rank_for(analysis, tally->rank),
                     site_for(analysis, place),
                     .evidence.probed_s = seconds_of(
                         summary_get(analysis->summary, KIND(PROBED), NO_RANK, place->id, 0).sum),
                     .probed_waits = g_array_new(FALSE, FALSE, sizeof(Wait)),
                     .judged_waits = g_array_new(FALSE, FALSE, sizeof(Wait)),
                     .intervals = g_array_new(FALSE, FALSE, sizeof(Span)),
                     .levels = g_array_new(FALSE, FALSE, sizeof(Interval)),
                     .spells = g_array_new(FALSE, FALSE, sizeof(Interval)),
                     .episodes = g_array_new(FALSE, FALSE, sizeof(Span)),
                     .examined = g_ptr_array_new(),
                     .gaps = g_ptr_array_new(),
                     .waits = g_array_new(FALSE, FALSE, sizeof(Wait))};
    g_ptr_array_add(usage->site->usages, usage);
    g_ptr_array_add(usage->rank->usages, usage);
    g_hash_table_add(analysis->usages, usage);
    return usage;
}

static void note_sample(Rank *rank, const Tally *tally)
{
    Wire__State state = tally->index % (1U << SUMMARY_STATE_BITS);
    if (state == WIRE__STATE__PREEMPTED)
        rank->preempted_s += seconds_of(tally->sum);
    if (state <= WIRE__STATE__KERNEL) {
        rank->ticks += (double)tally->count;
        rank->ticks_s += seconds_of(tally->sum);
    }
}

static void note_latency(Usage *usage, const Tally *tally)
{
    double calls = (double)tally->count, seconds = seconds_of(tally->sum);
    usage->evidence.timed_calls += calls;
    usage->evidence.timed_s += seconds;
    usage->evidence.long_calls += seconds >= calls * UNDISTORTED_CALL_S ? calls : 0;
    usage->site->latencies[MIN(tally->index, LATENCY_BUCKETS - 1)] += calls;
    usage->site->latencies_s[MIN(tally->index, LATENCY_BUCKETS - 1)] += seconds;
}

static Span span_from(uint32_t start, uint64_t length_ns)
{
    double start_s = start * seconds_of(SUMMARY_START_UNIT_NS);
    return (Span){start_s, start_s + seconds_of(length_ns)};
}

static void note_interval(const Summary *summary, Usage *usage, const Tally *tally)
{
    Tally waited =
        summary_get(summary, KIND(INTERVAL_WAIT), tally->rank, tally->place, tally->index);
    Interval interval = {span_from(tally->index >> SUMMARY_LEVEL_BITS, tally->count),
                         seconds_of(tally->sum), seconds_of(waited.sum),
                         tally->index % (1 << SUMMARY_LEVEL_BITS)};
    g_array_append_val(usage->levels, interval);
    if (interval.level)
        return;
    g_array_append_val(usage->intervals, interval.span);
    g_array_append_val(usage->rank->intervals, interval.span);
}

/* When the rank was at the site, and for whom it waited there. */
static void note_course(const Summary *summary, Usage *usage, const Tally *tally)
{
    Wait wait = wait_of(tally);
    Interval spell = {span_from(tally->index, tally->sum)};
    if (tally->kind == KIND(WAIT))
        g_array_append_val(usage->probed_waits, wait);
    else if (tally->kind == KIND(JUDGED_WAITING))
        g_array_append_val(usage->judged_waits, wait);
    else if (tally->kind >= KIND(EXAMINED) && tally->kind <= KIND(OVERTAKEN))
        g_ptr_array_add(usage->examined, (gpointer)tally);
    else if (tally->kind == KIND(DELAYED))
        usage->tied_s[tally->index % PART_TRANSFER] += wait.seconds;
    else if (tally->kind == KIND(INTERVAL))
        note_interval(summary, usage, tally);
    else if (tally->kind == KIND(ACTIVE))
        g_array_append_val(usage->spells, spell);
    else if (tally->kind == KIND(GAP) && tally->count)
        g_ptr_array_add(usage->gaps, (gpointer)tally);
}

static void note_at_site(const Summary *summary, Usage *usage, const Tally *tally)
{
    double count = (double)tally->count, seconds = seconds_of(tally->sum);
    double unit_s = seconds_of(1 << SUMMARY_SQUARE_SHIFT);
    switch (tally->kind) {
    case KIND(SAMPLED):
        usage->evidence.sampled_s += seconds;
        note_sample(usage->rank, tally);
        break;
    case KIND(SAMPLED_IN_TIMED):
        usage->evidence.sampled_in_timed_s += seconds;
        break;
    case KIND(JUDGED):
        usage->judged += count;
        usage->judged_s += seconds;
        break;
    case KIND(SIZE):
        usage->calls += count;
        usage->site->calls += count;
        usage->site->sized_calls += tally->index ? count : 0;
        usage->site->bytes += (double)tally->sum;
        break;
    case KIND(CYCLE):
        usage->evidence.cycles_s += seconds;
        usage->evidence.in_cycles_s += seconds_of(tally->count);
        break;
    case KIND(SQUARES):
        usage->evidence.timed_squares += (double)tally->sum * unit_s * unit_s;
        break;
    case KIND(RAPID):
        usage->site->rapid_calls += count;
        usage->site->rapid_s += seconds;
        break;
    case KIND(LATENCY):
        note_latency(usage, tally);
        break;
    case KIND(FROM):
    case KIND(TO):
        *(tally->kind == KIND(FROM) ? &usage->receives : &usage->sends) += count;
        break;
    case KIND(MATCHED):
        usage->matchable_s += seconds;
        usage->matched_calls += tally->index ? 0 : count;
        usage->matched_s += tally->index ? 0 : seconds;
        break;
    default:
        note_course(summary, usage, tally);
    }
}

static void note_for_rank(Analysis *analysis, Rank *rank, const Tally *tally)
{
    if (tally->kind == KIND(CODE)) {
        g_ptr_array_add(rank->code, (gpointer)tally);
        rank->code_s += seconds_of(tally->sum);
        note_sample(rank, tally);
    } else if (tally->kind == KIND(DELAY)) {
        g_ptr_array_add(rank->delays, (gpointer)tally);
    } else if (tally->kind == KIND(RANK)) {
        rank->lives += tally->count;
        analysis->world_size = MAX(analysis->world_size, tally->index);
    } else if (tally->kind == KIND(ELAPSED)) {
        rank->elapsed_s += seconds_of(tally->sum);
    } else if (tally->kind == KIND(BEGAN)) {
        rank->began_s = seconds_of(tally->sum);
    } else if (tally->kind == KIND(FINALIZED)) {
        rank->finalizations += tally->count;
        rank->finalized_s += seconds_of(tally->sum);
    }
}

static bool is_of_site(Wire__Kind kind)
{
    return (kind >= KIND(SAMPLED) && kind <= KIND(OVERTAKEN)) ||
           (kind >= KIND(INTERVAL) && kind <= KIND(ACTIVE)) ||
           (kind >= KIND(CYCLE) && kind <= KIND(DELAYED)) || kind == KIND(GAP) ||
           kind == KIND(RAPID);
}

void analysis_gather(Analysis *analysis, const GPtrArray *tallies)
{
    FOR_EACH (const Tally, tally, tallies) {
        if (tally->rank == NO_RANK)
            continue;
        Usage *usage = is_of_site(tally->kind) ? usage_for(analysis, tally) : NULL;
        if (usage)
            note_at_site(analysis->summary, usage, tally);
        else
            note_for_rank(analysis, rank_for(analysis, tally->rank), tally);
    }
}
