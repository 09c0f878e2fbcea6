#include "tools/report/details.h"

#include "aggregator/analysis/naming.h"
#include "kb/engine/wording.h"
#include "tools/report/prose.h"

#define MAX_STEPS_SHOWN 24
#define MAX_CRITICAL_SHOWN 10

static void add_pairs(GString *text, const GPtrArray *pairs)
{
    for (guint at = 0; at + 1 < pairs->len; at += 2)
        g_string_append_printf(text, "; %s: %s", (char *)pairs->pdata[at],
                               (char *)pairs->pdata[at + 1]);
}

static void add_steps(GString *out, const Diagnosis *diagnosis, const GPtrArray *steps,
                      bool with_sites)
{
    FOR_EACH (const Wire__Step, step, steps) {
        const Wire__Place *place = summary_place(diagnosis->summary, step->place);
        g_autofree char *lead = g_strdup_printf("   %6.1f s  ", step->time_s);
        g_autofree char *site = place && with_sites ? activity_name(place) : NULL;
        g_autofree char *share = words_percent(step->severity);
        g_autofree char *measures = measures_in_words(step->measures);
        if (step_at < MAX_STEPS_SHOWN)
            paragraph(out, lead, "%s %s (%s%s)%s%s; next: %s", step->problem,
                      verdict_name(step->verdict),
                      step->verdict == WIRE__VERDICT__REFUTED ? "for " : "", share,
                      site ? " at " : "", site ? site : "", *measures ? measures : "samples only");
    }
    if (steps->len > MAX_STEPS_SHOWN)
        paragraph(out, "   ", "The JSON report has the other %u steps.",
                  steps->len - MAX_STEPS_SHOWN);
}

void add_evidence(GString *out, const Diagnosis *diagnosis, const Finding *finding)
{
    const Site *site = diagnosis_site(diagnosis, finding, 0);
    g_autofree char *lost = words_seconds(finding->lost_s);
    g_autofree char *all = words_seconds(site->seconds);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s lost, of %s in this call; %.0f calls probed", lost, all, site->calls);
    add_pairs(text, finding->evidence);
    if (finding->causes->len)
        add_pairs(text, ((const Cause *)finding->causes->pdata[0])->evidence);
    paragraph(out, "   Evidence: ", "%s.", text->str);
    g_string_truncate(text, 0);
    FOR_EACH (const Rule, rule, finding->path)
        g_string_append_printf(text, "%s%s", rule_at ? " > " : "", rule->id);
    paragraph(out, "   Search: ", "%s", text->str);
    g_autoptr(GPtrArray) steps = diagnosis_steps(diagnosis, finding);
    add_steps(out, diagnosis, steps, false);
}

static void add_loops(GString *out, const GArray *loops)
{
    for (guint at = 0; at < loops->len; at++) {
        const Loop *loop = &g_array_index(loops, Loop, at);
        int depth = 0;
        for (int outer = loop->within; outer >= 0; outer = g_array_index(loops, Loop, outer).within)
            depth++;
        g_autofree char *lead = g_strdup_printf("%*s", 6 + 3 * depth, "");
        g_autofree char *period = words_seconds(loop->period_s);
        g_autofree char *site = activity_name(loop->site->place);
        paragraph(out, lead, "%s%.0f %ssteps of %s, at %s", depth ? "within that, " : "",
                  loop->count, loop->alternates ? "alternating " : "", period, site);
    }
}

static void add_stages(GString *out, const Diagnosis *diagnosis)
{
    static const char *const words[STAGE_KINDS] = {"start-up", "loop", "no loop seen", "output"};
    if (diagnosis->stages->len)
        paragraph(out, "", "Stages (estimated):");
    for (guint at = 0; at < diagnosis->stages->len; at++) {
        const Stage *stage = &g_array_index(diagnosis->stages, Stage, at);
        paragraph(out, "   ", "%.1f s to %.1f s: %s", stage->span.start_s, stage->span.end_s,
                  words[stage->kind]);
        add_loops(out, stage->loops);
    }
    const Phases *phases = &diagnosis->analysis->phases;
    for (size_t at = 0; at < MAX_PHASE_LENGTHS && phases->lengths[1].share > 0; at++) {
        g_autofree char *share = words_percent(phases->lengths[at].share);
        g_autofree char *length = words_seconds(phases->lengths[at].median_s);
        if (phases->lengths[at].share > 0)
            paragraph(out, "   ", "%s of the iterations take %s.", share, length);
    }
    if (diagnosis->stages->len)
        g_string_append_c(out, '\n');
}

static void add_critical_path(GString *out, const Diagnosis *diagnosis)
{
    if (!diagnosis->critical_path->len)
        return;
    paragraph(out, "", "Critical path (estimated), beside the mean of the ranks:");
    FOR_EACH (const Function, function, diagnosis->critical_path) {
        g_autofree char *critical = words_seconds(function->critical_s);
        g_autofree char *mean = words_seconds(function->mean_s);
        g_autofree char *lead = g_strdup_printf("   %8s %8s  ", critical, mean);
        g_autofree char *name = activity_name(function->place);
        if (function_at < MAX_CRITICAL_SHOWN)
            paragraph(out, lead, "%s", name);
    }
    g_string_append_c(out, '\n');
}

void add_course(GString *out, const Diagnosis *diagnosis)
{
    add_stages(out, diagnosis);
    add_critical_path(out, diagnosis);
    g_autoptr(GPtrArray) others = diagnosis_steps(diagnosis, NULL);
    FOR_EACH (const Finding, finding, diagnosis->findings) {
        g_autoptr(GPtrArray) shown = diagnosis_steps(diagnosis, finding);
        FOR_EACH (Wire__Step, step, shown)
            g_ptr_array_remove(others, step);
    }
    if (!others->len)
        return;
    paragraph(out, "", "The search elsewhere:");
    add_steps(out, diagnosis, others, true);
    g_string_append_c(out, '\n');
}
