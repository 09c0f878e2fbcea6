#include "aggregator/analysis/stages.h"

#include <math.h>

#define FEWEST_PASSES 3
#define SHORTEST_LOOP 0.02 /* as a share of the run */
#define SHORTEST_STAGE_S 0.05
#define LEAST_OVERLAP 0.1  /* of the shorter of two spells, for them to be one stage */
#define LEAST_LOOPING 0.25 /* of the run */
#define MAX_STAGES 64
#define MAX_LOOPS 6

/* Gaps this many times the usual one part a site's calls into bursts. */
#define BURST_RATIO 3
#define LEAST_COVERAGE 0.1
#define ALIKE 1.25

/* Without probes, a loop has stopped only when this many of its samples have failed to come. */
#define MISSED_SAMPLES 7
#define PROBED_THROUGHOUT 0.9

const char *const stage_names[STAGE_KINDS] = {"start_up", "loop", "other", "output"};

/* A time in which a rank kept passing a site. */
typedef struct {
    Span span;
    const Usage *usage;
} Spell;

static double length_s(Span span)
{
    return span.end_s - span.start_s;
}

/* If not, the spell is only what windows and samples have shown of the loop. */
static bool is_probed_throughout(const Spell *spell)
{
    const Rank *rank = spell->usage->rank;
    return spell->usage->evidence.probed_s >=
           PROBED_THROUGHOUT * (rank->began_s + rank->elapsed_s - spell->span.start_s);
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
               : COMPARE(first->usage->place + first->usage->rank->number,
                         second->usage->place + second->usage->rank->number);
}

static GArray *spells_of(const Analysis *analysis)
{
    GArray *spells = g_array_new(FALSE, FALSE, sizeof(Spell));
    FOR_EACH_VALUE (const Usage, usage, analysis->usages)
        if (usage->rank->lives == 1)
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
    bool bursts = count[1] >= FEWEST_PASSES && sum_s[1] >= LEAST_COVERAGE * total_s;
    double outer_s = total_s / (bursts ? count[1] : count[0] + count[1]);
    add_loop(loops, (Loop){usage->site, outer_s, round(span_s / outer_s) + !bursts,
                           MIN(1, (span_s + outer_s) / stage_s)});
    double inner_s = sum_s[0] / count[0], passes = (count[0] + count[1]) * span_s / total_s;
    if (bursts && count[0] >= (FEWEST_PASSES - 1) * count[1])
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
                               loop[outer].is_inner && loop[at].is_inner &&
                               loop[outer].site != loop[at].site;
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

/* For how long loops can go on unseen. */
static double blind_s(const GArray *spells)
{
    double per_s = 0;
    for (guint at = 0; at < spells->len; at++) {
        const Spell *spell = &g_array_index(spells, Spell, at);
        const Usage *usage = spell->usage;
        if (is_probed_throughout(spell))
            return 0;
        per_s = MAX(per_s, usage->time.seconds / length_s(spell->span) / rank_tick_s(usage->rank));
    }
    return MISSED_SAMPLES / per_s;
}

typedef struct {
    GArray *stages;
    const Phases *phases;
    double reached_s, shortest_pause_s;
} Course;

static void add_pause(Course *course, StageKind kind, double end_s)
{
    if (end_s - course->reached_s < course->shortest_pause_s)
        return;
    add_stage(course->stages, kind, (Span){course->reached_s, end_s});
    course->reached_s = end_s;
}

/* Returns how many of the spells it took. */
static guint add_loop_stage(Course *course, const Spell *spell, guint count)
{
    Span span = spell[0].span;
    guint taken = 1;
    for (; taken < count && span.end_s - spell[taken].span.start_s >
                                LEAST_OVERLAP * MIN(length_s(span), length_s(spell[taken].span));
         taken++)
        span.end_s = MAX(span.end_s, spell[taken].span.end_s);
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(Loop));
    const Phases *phases = course->phases;
    for (guint at = 0; at < taken; at++) {
        const Usage *usage = spell[at].usage;
        if (is_probed_throughout(&spell[at]))
            add_loops(loops, &spell[at], length_s(span));
        else if (phases->marker && phases->marker->id == usage->place)
            add_loop(loops, (Loop){usage->site, phases->median_s, phases->count, 1});
    }
    relate_loops(loops);
    /* The first step began before its first call, and the last may go on after its own. */
    double step_s = loops->len ? g_array_index(loops, Loop, loops->len - 1).period_s : 0;
    add_pause(course, course->stages->len ? STAGE_OTHER : STAGE_START_UP, span.start_s - step_s);
    span = (Span){course->reached_s, MAX(course->reached_s, span.end_s)};
    g_array_append_vals(add_stage(course->stages, STAGE_LOOP, span)->loops, loops->data,
                        loops->len);
    course->reached_s = span.end_s;
    return taken;
}

/* Where the loops are a small part of the run, the rest is work of some other shape. */
static void doubt_the_ends(GArray *stages, double elapsed_s)
{
    Stage *stage = (Stage *)(void *)stages->data;
    double looping_s = 0;
    for (guint at = 0; at < stages->len; at++)
        looping_s += stage[at].kind == STAGE_LOOP ? length_s(stage[at].span) : 0;
    for (guint at = 0; at < stages->len && looping_s < LEAST_LOOPING * elapsed_s; at++)
        stage[at].kind = stage[at].kind == STAGE_LOOP ? STAGE_LOOP : STAGE_OTHER;
}

GArray *analysis_stages(const Analysis *analysis)
{
    GArray *stages = g_array_new(FALSE, FALSE, sizeof(Stage));
    g_array_set_clear_func(stages, stage_clear);
    g_autoptr(GArray) spells = spells_of(analysis);
    if (!spells->len)
        return stages;
    const Rank *rank = g_array_index(spells, Spell, 0).usage->rank;
    double end_s = rank->began_s + analysis->elapsed_s,
           step_s = analysis->phases.marker ? analysis->phases.median_s : 0;
    Course course = {stages, &analysis->phases, rank->began_s,
                     MAX(MAX(SHORTEST_STAGE_S, step_s), blind_s(spells))};
    for (guint at = 0; at < spells->len && stages->len < MAX_STAGES;)
        at += add_loop_stage(&course, &g_array_index(spells, Spell, at), spells->len - at);
    if (rank->finalizations)
        add_pause(&course, STAGE_OUTPUT, end_s);
    Span *last = &g_array_index(stages, Stage, stages->len - 1).span;
    last->end_s = MAX(last->end_s, end_s);
    doubt_the_ends(stages, analysis->elapsed_s);
    return stages;
}
