#include "tools/report/json_course.h"

#include "tools/report/prose.h"

json_t *as_phases(const Phases *found)
{
    json_t *shares = json_array(), *lengths = json_array();
    for (size_t tenth = 0; tenth < G_N_ELEMENTS(found->by_mpi_share); tenth++)
        json_array_append_new(shares, as_whole(found->by_mpi_share[tenth]));
    for (size_t at = 0; at < MAX_PHASE_LENGTHS && found->lengths[at].share > 0; at++)
        json_array_append_new(lengths, json_pack("{so so}", "median_s",
                                                 as_number(found->lengths[at].median_s), "share",
                                                 as_number(found->lengths[at].share)));
    return json_pack("{so so ss ss so so so}", "count", as_whole(found->count), "median_s",
                     as_number(found->median_s), "basis", basis(found->measured), "kind",
                     found->marker ? "iterations" : "time_slices", "marker",
                     as_site(found->marker, NULL), "lengths", lengths, "by_mpi_share", shares);
}

static json_t *as_loops(const GArray *loops)
{
    json_t *array = json_array();
    for (guint at = 0; at < loops->len; at++) {
        const Loop *loop = &g_array_index(loops, Loop, at);
        json_array_append_new(array,
                              json_pack("{so so so sb ss so}", "count", as_whole(loop->count),
                                        "period_s", as_number(loop->period_s), "within",
                                        loop->within < 0 ? json_null() : json_integer(loop->within),
                                        "alternates", loop->alternates, "basis", basis(false),
                                        "site", as_site(loop->site->place, NULL)));
    }
    return array;
}

json_t *as_stages(const Diagnosis *diagnosis)
{
    json_t *array = json_array();
    for (guint at = 0; at < diagnosis->stages->len; at++) {
        const Stage *stage = &g_array_index(diagnosis->stages, Stage, at);
        json_array_append_new(array, json_pack("{ss so so so}", "kind", stage_names[stage->kind],
                                               "start_s", as_number(stage->span.start_s), "end_s",
                                               as_number(stage->span.end_s), "loops",
                                               as_loops(stage->loops)));
    }
    return array;
}

json_t *as_critical_path(const Diagnosis *diagnosis)
{
    json_t *array = json_array();
    FOR_EACH (const Function, function, diagnosis->critical_path)
        json_array_append_new(array,
                              json_pack("{so so ss so}", "seconds", as_number(function->critical_s),
                                        "mean_s", as_number(function->mean_s), "basis",
                                        basis(false), "site", as_site(function->place, NULL)));
    return array;
}

json_t *as_search(const Diagnosis *diagnosis)
{
    json_t *array = json_array();
    g_autoptr(GPtrArray) steps = diagnosis_steps(diagnosis, NULL);
    FOR_EACH (const Wire__Step, step, steps) {
        json_t *measures = json_array();
        for (int bit = 0; bit < MEASURES; bit++)
            if (step->measures >> bit & 1)
                json_array_append_new(measures, as_text(measure_names[bit]));
        json_array_append_new(
            array, json_pack("{so so ss so so so}", "time_s", as_number(step->time_s), "problem",
                             as_text(step->problem), "verdict", verdict_name(step->verdict),
                             "severity", as_number(step->severity), "measures", measures, "site",
                             as_site(summary_place(diagnosis->summary, step->place), NULL)));
    }
    return array;
}
