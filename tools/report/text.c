#include "tools/report/report.h"

#include "aggregator/analysis/naming.h"
#include "kb/engine/wording.h"
#include "tools/report/details.h"

#include <math.h>

#define MAX_FINDINGS 3
#define MAX_CAUSES 2
#define MAX_CALLERS 2
#define MAX_COMMAND_CHARACTERS 60
#define SHORTEST_JOB_S 0.5
#define WHOLE_RUN 0.8

static void add_heading(GString *out, const Diagnosis *diagnosis)
{
    const JobInfo *info = diagnosis->info;
    g_autofree char *command = printable(info->command, false);
    g_autofree char *start =
        g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), MAX_COMMAND_CHARACTERS));
    g_autofree char *wall = words_seconds(info->wall_s);
    g_autofree char *end = info->exit_code == NO_EXIT_CODE
                               ? g_strdup(info->complete ? " watched" : " so far")
                               : g_strdup_printf(", exit code %d", info->exit_code);
    unsigned ranks = g_hash_table_size(diagnosis->analysis->ranks);
    paragraph(out, "apa: ", "%s%s: %u rank%s, %s%s", start,
              g_str_equal(start, command) ? "" : "...", ranks, ranks == 1 ? "" : "s", wall, end);
}

static char *percent_or_unknown(double share)
{
    return isnan(share) ? g_strdup("unknown") : words_percent(share);
}

static void add_efficiency(GString *out, const Analysis *analysis)
{
    const Efficiency *efficiency = &analysis->efficiency;
    const Phases *phases = &analysis->phases;
    g_autofree char *parallel = percent_or_unknown(efficiency->parallel);
    g_autofree char *balance = percent_or_unknown(efficiency->load_balance);
    g_autofree char *communication = percent_or_unknown(efficiency->communication);
    g_autofree char *length = words_seconds(phases->median_s);
    g_autofree char *loop = phases->marker
                                ? g_strdup_printf(" It ran %.0f iterations of about %s (%s).",
                                                  phases->count, length, basis(phases->measured))
                                : g_strdup("");
    paragraph(out, "", "Efficiency %s (%s): load balance %s, communication %s.%s", parallel,
              basis(efficiency->measured), balance, communication, loop);
}

static char *callers(const Wire__CallPath *path)
{
    GString *text = g_string_new(NULL);
    for (size_t at = 1; path && at < path->n_frames && at <= MAX_CALLERS; at++) {
        if (!*path->frames[at]->function)
            break;
        g_string_append_printf(text, "%s%s", at == 1 ? " Called from " : ", from ",
                               path->frames[at]->function);
    }
    return g_string_free(g_string_append(text, text->len ? "." : ""), FALSE);
}

static char *episode(const Diagnosis *diagnosis, const Finding *finding)
{
    bool has_episodes = !isnan(finding->episode_severity);
    g_autoptr(GArray) when = diagnosis_when(diagnosis, finding, has_episodes);
    if (!when->len)
        return g_strdup("");
    double from = g_array_index(when, Span, 0).start_s;
    double to = g_array_index(when, Span, when->len - 1).end_s;
    g_autofree char *severity = words_percent(finding->episode_severity);
    const Stage *stage = diagnosis_stage(diagnosis, finding);
    const char *during = !stage                          ? ""
                         : stage->kind == STAGE_START_UP ? ", during start-up"
                         : stage->kind == STAGE_OUTPUT   ? ", after the last loop"
                                                         : "";
    if (has_episodes && when->len > 1)
        return g_strdup_printf(", and %s in %u episodes between %.1f s and %.1f s", severity,
                               when->len, from, to);
    if (has_episodes)
        return g_strdup_printf(", and %s from %.1f s to %.1f s%s", severity, from, to, during);
    return to - from >= WHOLE_RUN * diagnosis->analysis->elapsed_s
               ? g_strdup("")
               : g_strdup_printf(", from %.1f s to %.1f s%s", from, to, during);
}

static void add_finding(GString *out, const Diagnosis *diagnosis, const Finding *finding,
                        guint number, bool details)
{
    g_autofree char *lead = g_strdup_printf("%u. ", number);
    g_autofree char *severity = words_percent(finding->severity);
    g_autofree char *margin =
        words_percent(finding->severity * finding->margin_s / finding->lost_s);
    g_autofree char *when = episode(diagnosis, finding);
    g_autofree char *from = callers(diagnosis_site(diagnosis, finding, 0)->path);
    g_string_append_c(out, '\n');
    paragraph(out, lead, "%s: %s of the job's time (%s%s%s)%s", finding->rule->title, severity,
              basis(finding->measured), finding->measured ? "" : ", +/-",
              finding->measured ? "" : margin, when);
    paragraph(out, "   ", "%s%s", finding->summary, from);
    FOR_EACH (const Cause, cause, finding->causes)
        if (cause_at < MAX_CAUSES || details)
            paragraph(out, "   Cause: ", "%s", cause->summary);
    paragraph(out, "   Advice: ", "%s", finding->advice);
    if (details)
        add_evidence(out, diagnosis, finding);
}

static void add_findings(GString *out, const Diagnosis *diagnosis, bool details)
{
    guint count = diagnosis->findings->len;
    if (!count && diagnosis->analysis->elapsed_s < SHORTEST_JOB_S)
        paragraph(out, "",
                  "The ranks ran too briefly for a diagnosis, which takes about a second.");
    else if (!count)
        paragraph(out, "", "No rule finds enough lost time to be worth your effort.");
    FOR_EACH (const Finding, finding, diagnosis->findings)
        if (finding_at < MAX_FINDINGS || details)
            add_finding(out, diagnosis, finding, finding_at + 1, details);
    g_string_append_c(out, '\n');
    if (count > MAX_FINDINGS && !details)
        paragraph(out, "", "`apa report --explain` also lists the %u smaller finding%s.",
                  count - MAX_FINDINGS, count - MAX_FINDINGS == 1 ? "" : "s");
}

static void add_gaps(GString *out, const Diagnosis *diagnosis)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (GTreeNode *at = g_tree_node_first(diagnosis->not_measured); at; at = g_tree_node_next(at))
        g_string_append_printf(list, "%s%s (%s)", list->len ? "; " : "",
                               (char *)g_tree_node_key(at), (char *)g_tree_node_value(at));
    if (list->len)
        paragraph(out, "", "Not measured: %s.", list->str);
}

static char *render(const Diagnosis *diagnosis, bool details)
{
    GString *out = g_string_new(NULL);
    add_heading(out, diagnosis);
    if (!g_hash_table_size(diagnosis->analysis->ranks)) {
        paragraph(out, "", "%s",
                  diagnosis->info->complete
                      ? "This job never used MPI: no process on this node finished MPI_Init, so "
                        "there is nothing to diagnose. See whether its program started, and that "
                        "apa was given the launcher, as in `apa run -- "
                        "mpiexec -n 2 ./program`. A static program must keep its symbols."
                      : "No process of this job has used MPI yet. Ask again in a moment.");
        return g_string_free(out, FALSE);
    }
    add_efficiency(out, diagnosis->analysis);
    add_findings(out, diagnosis, details);
    if (details)
        add_course(out, diagnosis);
    add_gaps(out, diagnosis);
    g_autofree char *overhead = percent_or_unknown(diagnosis->overhead);
    g_autofree char *bytes =
        words_bytes((double)summary_events(diagnosis->summary, EVENT(BYTES_SENT)));
    paragraph(out, "", "apa slowed the job by %s (estimated), and collected %s.", overhead, bytes);
    return g_string_free(out, FALSE);
}

char *report_text(const Diagnosis *diagnosis)
{
    return render(diagnosis, false);
}

char *report_details(const Diagnosis *diagnosis)
{
    return render(diagnosis, true);
}
