#include "user/collect/collect.h"

#include "user/clock.h"

#define SAME(ours, theirs) G_STATIC_ASSERT((int)(ours) == (int)(theirs))
SAME(TALLY_CODE, KIND(CODE));
SAME(TALLY_SAMPLED, KIND(SAMPLED));
SAME(TALLY_SAMPLED_IN_TIMED, KIND(SAMPLED_IN_TIMED));
SAME(TALLY_JUDGED, KIND(JUDGED));
SAME(TALLY_JUDGED_WAITING, KIND(JUDGED_WAITING));
SAME(TALLY_SIZE, KIND(SIZE));
SAME(TALLY_LATENCY, KIND(LATENCY));
SAME(TALLY_FROM, KIND(FROM));
SAME(TALLY_TO, KIND(TO));
SAME(TALLY_MATCHED, KIND(MATCHED));
SAME(TALLY_LATE_SEND, KIND(LATE_SEND));
SAME(TALLY_LATE_RECEIVE, KIND(LATE_RECEIVE));
SAME(TALLY_LATE_ARRIVAL, KIND(LATE_ARRIVAL));
SAME(TALLY_PHASE, KIND(PHASE));
SAME(TALLY_PHASE_SPAN, KIND(PHASE_SPAN));
SAME(TALLY_PHASE_MPI, KIND(PHASE_MPI));
SAME(TALLY_INTERVAL, KIND(INTERVAL));
SAME(TALLY_COUNTER, KIND(COUNTER));
SAME(TALLY_CYCLE, KIND(CYCLE));
SAME(TALLY_SQUARES, KIND(SQUARES));
SAME(SQUARE_SHIFT, SUMMARY_SQUARE_SHIFT);
SAME(TALLY_DELAYED, KIND(DELAYED));
SAME(TALLY_DELAY, KIND(DELAY));
SAME(CPU_PREEMPTED, WIRE__STATE__PREEMPTED);
SAME(STATE_BITS, SUMMARY_STATE_BITS);
SAME(ERA_UNIT_NS, SUMMARY_ERA_UNIT_NS);
SAME(ERA_BUCKET_BITS, SUMMARY_ERA_BITS);
SAME(PHASE_BUCKET_BITS, SUMMARY_PHASE_BITS);
SAME(COUNT_LOST_PROCESSES, EVENT(LOST_PROCESSES));

static void take_tally(const struct tally_key *key, const struct tally_value *value, void *data)
{
    Collector *collector = data;
    summary_count(collector->job->objects->notes, EVENT(BYTES_FROM_KERNEL),
                  sizeof *key + sizeof *value);
    sites_take_tally(collector->sites, key, value);
    if (key->kind == TALLY_PHASE && key->call) {
        collector->phases.count += value->count;
        collector->phases.sum += value->sum;
    }
    Tally tally = {key->kind, key->rank, 0, key->index, value->count, value->sum};
    if (key->kind == TALLY_GAP)
        tally = (Tally){KIND(RAPID), key->rank, .count = value->count, .sum = value->sum};
    if (key->kind != TALLY_GAP || key->index <= RAPID_GAP_BITS)
        places_add_tally(collector->places, key->code, key->call, tally);
}

static void add_rank_times(Process *process, const Kernel *kernel, Summary *summary)
{
    volatile const struct rank *state = process->state;
    uint64_t began = state->began_ns, ended = state->ended_ns;
    uint64_t elapsed = MAX(ended ? ended : now_ns(), began + process->elapsed_ns) - began;
    summary_add(summary,
                (Tally){KIND(ELAPSED), process->rank, .sum = elapsed - process->elapsed_ns});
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
            places_add_tally(collector->places, site->code, site->call,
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
