#include "user/collect/collect.h"

#include "user/clock.h"

#define SAME(ours, theirs) G_STATIC_ASSERT((int)(ours) == (int)(theirs))
SAME(TALLY_CODE, KIND(CODE));
SAME(TALLY_MATCHED, KIND(MATCHED));
SAME(TALLY_OVERTAKEN, KIND(OVERTAKEN));
SAME(TALLY_ACTIVE, KIND(ACTIVE));
SAME(TALLY_GAP, KIND(GAP));
SAME(SQUARE_SHIFT, SUMMARY_SQUARE_SHIFT);
SAME(CPU_PREEMPTED, WIRE__STATE__PREEMPTED);
SAME(STATE_BITS, SUMMARY_STATE_BITS);
SAME(ERA_UNIT_NS, SUMMARY_ERA_UNIT_NS);
SAME(ERA_BUCKET_BITS, SUMMARY_ERA_BITS);
SAME(PHASE_BUCKET_BITS, SUMMARY_PHASE_BITS);
SAME(START_UNIT_NS, SUMMARY_START_UNIT_NS);
SAME(LEVEL_BITS, SUMMARY_LEVEL_BITS);
SAME(PACING_RANKS, SUMMARY_PACING_RANKS);
SAME(CULPRIT_BITS, SUMMARY_RANK_BITS);
SAME(LATE_BARRIER, PART_LATE_BARRIER);
SAME(WAIT_PARTS, PART_TRANSFER);
SAME(COUNT_LOST_PROCESSES, EVENT(LOST_PROCESSES));

static void take_tally(const struct tally_key *key, const struct tally_value *value, void *data)
{
    Collector *collector = data;
    summary_count(collector->job->objects->notes, EVENT(BYTES_FROM_KERNEL),
                  sizeof *key + sizeof *value);
    sites_take_tally(collector->sites, key, value);
    if (key->kind == TALLY_PHASE && key->code) {
        collector->phases.count += value->count;
        collector->phases.sum += value->sum;
    }
    CodeKey code = {key->code, key->call}, via = {key->via, key->via_call};
    if (key->kind == TALLY_GAP && key->index <= RAPID_GAP_BITS)
        places_add_tally(collector->places, code, via,
                         (Tally){KIND(RAPID), key->rank, .count = value->count, .sum = value->sum});
    if (key->kind != TALLY_GAP || key->rank < PACING_RANKS)
        places_add_tally(collector->places, code, via,
                         (Tally){key->kind, key->rank, 0, key->index, value->count, value->sum});
}

static void add_rank_times(Process *process, const Kernel *kernel, Summary *summary)
{
    volatile const struct rank *state = process->state;
    uint64_t began = state->began_ns, ended = state->ended_ns;
    uint64_t elapsed = MAX(ended ? ended : now_ns(), began + process->elapsed_ns) - began;
    summary_add(summary,
                (Tally){KIND(ELAPSED), process->rank, .sum = elapsed - process->elapsed_ns});
    if (!process->elapsed_ns && elapsed)
        summary_add(summary, (Tally){KIND(BEGAN), process->rank, .count = 1,
                                     .sum = began - kernel->control->origin_ns});
    process->elapsed_ns = elapsed;
    if (ended && !process->finalized)
        summary_add(summary, (Tally){KIND(FINALIZED), process->rank, .count = 1,
                                     .sum = ended - kernel->control->origin_ns});
    process->finalized = ended;
}

bool collect(Collector *collector)
{
    Kernel *kernel = collector->job->objects->kernel;
    Summary *summary = collector->job->objects->notes;
    if (!kernel_take_tallies(kernel, take_tally, collector))
        return false;
    FOR_EACH (Process, process, collector->job->processes)
        if (process->began)
            add_rank_times(process, kernel, summary);
    FOR_EACH_VALUE (Site, site, collector->sites->all)
        if (site->probed_ns && site->timed) {
            places_add_tally(collector->places, (CodeKey){site->code, site->call}, (CodeKey){0},
                             (Tally){KIND(PROBED), NO_RANK, .sum = site->probed_ns});
            site->probed_ns = 0;
        }
    for (int event = 0; event < EVENT_COUNTS; event++) {
        uint64_t count = kernel->counts[event];
        summary_count(summary, event, count - collector->counts[event]);
        collector->counts[event] = count;
    }
    return true;
}
