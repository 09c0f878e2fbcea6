/* Finds the stretches in which a rank spent far more time at a site than it otherwise did. */
#include "aggregator/analysis/analysis.h"

#include <math.h>

#define SHORTEST_S 0.25
#define LEAST_OF_LARGEST 0.1 /* beside a large episode, smaller intervals are noise */
#define LONGEST_SHARE 0.6    /* of the run */
#define CONTRAST 4

typedef struct {
    double least_s; /* at the site, for an interval to count */
    double length_s, seconds, waited_s;
    double score;
    unsigned level;
} Choice;

static bool is_chosen(const Interval *interval, const Choice *choice)
{
    return interval->level == choice->level && interval->seconds >= choice->least_s &&
           interval->span.end_s - interval->span.start_s >= SHORTEST_S;
}

/* The score is how well the level's intervals part the run into a dense and a thin share. */
static Choice try_level(const Usage *usage, unsigned level)
{
    const Interval *interval = (const Interval *)(void *)usage->levels->data;
    Choice choice = {.level = level};
    double largest_s = 0, elapsed_s = usage->rank->elapsed_s;
    for (guint at = 0; at < usage->levels->len; at++)
        largest_s = MAX(largest_s, is_chosen(&interval[at], &choice) ? interval[at].seconds : 0);
    choice.least_s = LEAST_OF_LARGEST * largest_s;
    for (guint at = 0; at < usage->levels->len; at++)
        if (is_chosen(&interval[at], &choice)) {
            choice.length_s += interval[at].span.end_s - interval[at].span.start_s;
            choice.seconds += interval[at].seconds;
            choice.waited_s += interval[at].waited_s;
        }
    choice.seconds = MIN(choice.seconds, usage->time.seconds);
    double rest_s = elapsed_s - choice.length_s, inside = choice.seconds / choice.length_s;
    double outside = (usage->time.seconds - choice.seconds) / rest_s;
    if (choice.length_s > 0 && choice.length_s <= LONGEST_SHARE * elapsed_s &&
        inside >= CONTRAST * outside)
        choice.score = choice.length_s * rest_s * pow(inside - outside, 2);
    return choice;
}

/* What probes saw to be waiting goes to the waits; failing that, every part gets its share. */
static void share_out(Usage *usage, const Choice *choice)
{
    double waits_s = 0, rest_s = 0;
    for (Part part = 0; part < PARTS; part++)
        *(part < PART_TRANSFER ? &waits_s : &rest_s) += usage->parts[part].seconds;
    double other_s = choice->waited_s > 0 ? CLAMP(choice->seconds - choice->waited_s, 0, rest_s)
                                          : choice->seconds * rest_s / (waits_s + rest_s);
    for (Part part = 0; part < PARTS; part++)
        if (usage->parts[part].seconds > 0)
            usage->episode_s[part] =
                usage->parts[part].seconds * (part < PART_TRANSFER
                                                  ? MIN(1, (choice->seconds - other_s) / waits_s)
                                                  : other_s / rest_s);
    usage->episode_span_s = choice->length_s;
}

void usage_find_episodes(Usage *usage)
{
    Choice best = {0};
    for (unsigned level = 0; level < 1 << SUMMARY_LEVEL_BITS; level++) {
        Choice choice = try_level(usage, level);
        if (choice.score > best.score)
            best = choice;
    }
    if (!(best.score > 0))
        return;
    for (guint at = 0; at < usage->levels->len; at++)
        if (is_chosen(&g_array_index(usage->levels, Interval, at), &best))
            g_array_append_val(usage->episodes, g_array_index(usage->levels, Interval, at).span);
    share_out(usage, &best);
}
