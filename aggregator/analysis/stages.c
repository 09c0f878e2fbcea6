#include "aggregator/analysis/stages.h"

#include <math.h>

#define FEWEST_PASSES 3
#define SHORTEST_LOOP 0.02 /* as a share of the run */
#define SHORTEST_STAGE_S 0.05
#define LEAST_OVERLAP 0.1 /* of the shorter of two spells, for them to be one stage */
#define MAX_STAGES 64
#define MAX_LOOPS 6

/* Gaps this many times the usual one part a site's calls into bursts. */
#define BURST_RATIO 3
#define LEAST_COVERAGE 0.1
#define ALIKE 1.25

const char *const stage_names[STAGE_KINDS] = {"start_up", "loop", "between", "output"};

/* A time in which a rank kept passing a site. */
typedef struct {
    Span span;
    const Usage *usage;
} Spell;

static double length_s(Span span)
{
    return span.end_s - span.start_s;
}

static void add_spells(GArray *spells, const Usage *usage)
{
    const Interval *active = (const Interval *)(void *)usage->spells->data;
    guint count = usage->spells->len;
    /* Spells that keep coming back are the steps of a slower loop, or glimpses of a hot site. */
    bool recurs = count >= FEWEST_PASSES;
    for (guint at = 0; usage->calls >= FEWEST_PASSES && at < (recurs ? 1 : count); at++) {
        Spell spell = {{active[at].span.start_s, active[recurs ? count - 1 : at].span.end_s},
                       usage};
        if (length_s(spell.span) >= SHORTEST_LOOP * usage->rank->elapsed_s &&
            length_s(spell.span) > 0)
            g_array_append_val(spells, spell);
    }
}

static int compare_spells(gconstpointer a, gconstpointer b)
{
    const Spell *first = a, *second = b;
    return first->span.start_s != second->span.start_s
               ? COMPARE(first->span.start_s, second->span.start_s)
               : COMPARE(first->usage->place, second->usage->place);
}

static GArray *spells_of(const Analysis *analysis, const Rank *rank)
{
    GArray *spells = g_array_new(FALSE, FALSE, sizeof(Spell));
    FOR_EACH_VALUE (const Usage, usage, analysis->usages)
        if (usage->rank == rank)
            add_spells(spells, usage);
    g_array_sort(spells, compare_spells);
    return spells;
}

/* Of two sites that go at one pace, the one that takes more time stands for the loop. */
static void add_loop(GArray *loops, Loop loop)
{
    if (!(loop.period_s > 0) || loop.coverage < LEAST_COVERAGE || loop.count < FEWEST_PASSES - 1)
        return;
    for (guint at = 0; at < loops->len; at++) {
        Loop *known = &g_array_index(loops, Loop, at);
        if (fabs(log(known->period_s / loop.period_s)) < log(ALIKE) &&
            (!known->is_inner || !loop.is_inner ||
             fabs(log(known->coverage / loop.coverage)) < log(ALIKE))) {
            const Site *site = loop.site->seconds > known->site->seconds ? loop.site : known->site;
            *known = loop.coverage > known->coverage ? loop : *known;
            known->site = site;
            return;
        }
    }
    g_array_append_val(loops, loop);
}

/* A site that is passed in bursts shows two loops: the one that it is in, and the one around. */
static void add_loops(GArray *loops, const Spell *spell, double stage_s)
{
    const Usage *usage = spell->usage;
    const Evidence *timed = &usage->evidence;
    double call_s = timed->timed_calls ? timed->timed_s / timed->timed_calls : 0;
    double gaps = 0, usual_s = 0, before = 0, count[2] = {0}, sum_s[2] = {0};
    FOR_EACH (const Tally, bucket, usage->gaps)
        gaps += (double)bucket->count;
    FOR_EACH (const Tally, bucket, usage->gaps) {
        double mean_s = seconds_of(bucket->sum) / (double)bucket->count + call_s;
        if (!(mean_s <= length_s(spell->span)))
            break;
        usual_s = 3 * before < gaps ? mean_s : usual_s;
        before += (double)bucket->count;
        count[mean_s >= BURST_RATIO * usual_s] += (double)bucket->count;
        sum_s[mean_s >= BURST_RATIO * usual_s] += mean_s * (double)bucket->count;
    }
    double total_s = sum_s[0] + sum_s[1], span_s = length_s(spell->span);
    bool bursts = count[1] >= FEWEST_PASSES - 1 && sum_s[1] >= LEAST_COVERAGE * total_s;
    double outer_s = total_s / (bursts ? count[1] : count[0] + count[1]);
    add_loop(loops, (Loop){usage->site, outer_s, round(span_s / outer_s) + !bursts,
                           MIN(1, (span_s + outer_s) / stage_s)});
    double inner_s = sum_s[0] / count[0], passes = (count[0] + count[1]) * span_s / total_s;
    if (bursts)
        add_loop(loops,
                 (Loop){usage->site, inner_s, round(passes) + 1, passes * inner_s / stage_s, true});
}

static int compare_loops(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Loop *)b)->period_s, ((const Loop *)a)->period_s);
}

/* A loop is within the fastest slower one that covers it. Those that fit side by side take turns.
 */
static void relate_loops(GArray *loops)
{
    g_array_sort(loops, compare_loops);
    g_array_set_size(loops, MIN(loops->len, MAX_LOOPS));
    Loop *loop = (Loop *)(void *)loops->data;
    for (int at = 0; at < (int)loops->len; at++) {
        loop[at].within = -1;
        for (int outer = 0; outer < at; outer++) {
            bool fits_beside = loop[outer].coverage + loop[at].coverage <= 1 + LEAST_COVERAGE &&
                               loop[outer].within >= 0;
            if (fits_beside && loop[outer].within == loop[at].within)
                loop[outer].alternates = loop[at].alternates = true;
            else if (loop[outer].period_s >= ALIKE * loop[at].period_s)
                loop[at].within = outer;
        }
        if (loop[at].within >= 0)
            loop[loop[at].within].alternates |=
                fabs(loop[loop[at].within].period_s / loop[at].period_s - 2) < ALIKE - 1;
    }
}

static void stage_clear(gpointer stage)
{
    g_array_unref(((Stage *)stage)->loops);
}

static Stage *add_stage(GArray *stages, StageKind kind, Span span)
{
    Stage stage = {kind, span, g_array_new(FALSE, FALSE, sizeof(Loop))};
    g_array_append_val(stages, stage);
    return &g_array_index(stages, Stage, stages->len - 1);
}

static void add_pause(GArray *stages, StageKind kind, Span span)
{
    if (length_s(span) >= SHORTEST_STAGE_S)
        add_stage(stages, kind, span);
}

/* Returns how many of the spells it took, and moves `reached_s` to their end. */
static guint add_loop_stage(GArray *stages, const Spell *spell, guint count, double *reached_s)
{
    Span span = spell[0].span;
    guint taken = 1;
    for (; taken < count && span.end_s - spell[taken].span.start_s >
                                LEAST_OVERLAP * MIN(length_s(span), length_s(spell[taken].span));
         taken++)
        span.end_s = MAX(span.end_s, spell[taken].span.end_s);
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(Loop));
    for (guint at = 0; at < taken; at++)
        add_loops(loops, &spell[at], length_s(span));
    relate_loops(loops);
    /* The first step began before its first call, and the last may go on after its own. */
    double step_s = loops->len ? g_array_index(loops, Loop, loops->len - 1).period_s : 0;
    span.start_s = MAX(*reached_s, span.start_s - step_s);
    add_pause(stages, stages->len ? STAGE_BETWEEN : STAGE_START_UP,
              (Span){*reached_s, span.start_s});
    g_array_append_vals(add_stage(stages, STAGE_LOOP, span)->loops, loops->data, loops->len);
    *reached_s = MAX(*reached_s, span.end_s);
    return taken;
}

GArray *analysis_stages(const Analysis *analysis)
{
    GArray *stages = g_array_new(FALSE, FALSE, sizeof(Stage));
    g_array_set_clear_func(stages, stage_clear);
    for (int number = 0; number < SUMMARY_PACING_RANKS && !stages->len; number++) {
        const Rank *rank = analysis_rank(analysis, number);
        if (!rank || rank->lives != 1)
            continue;
        g_autoptr(GArray) spells = spells_of(analysis, rank);
        double reached_s = rank->began_s;
        for (guint at = 0; at < spells->len && stages->len < MAX_STAGES;)
            at += add_loop_stage(stages, &g_array_index(spells, Spell, at), spells->len - at,
                                 &reached_s);
        if (stages->len && rank->finalizations)
            add_pause(stages, STAGE_OUTPUT, (Span){reached_s, rank->began_s + analysis->elapsed_s});
    }
    return stages;
}
