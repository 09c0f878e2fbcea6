#include "tests/support/sketch.h"

#include "tests/support/suites.h"
#include "tools/report/report.h"

void sketch_add(Summary *summary, Wire__Kind kind, int rank, uint64_t place, uint32_t index,
                uint64_t count, double seconds)
{
    summary_add(summary, (Tally){kind, rank, place, index, count, (uint64_t)(seconds * NS_PER_S)});
}

Summary *sketch_new(int ranks)
{
    Summary *summary = summary_new();
    for (int rank = 0; rank < ranks; rank++) {
        sketch_add(summary, KIND(RANK), rank, 0, ranks, 1, 0);
        sketch_add(summary, KIND(ELAPSED), rank, 0, 0, 0, 10);
    }
    return summary;
}

uint64_t sketch_site(Summary *summary, const char *call, const char *role, const char *function)
{
    Wire__Place place = WIRE__PLACE__INIT;
    place.call = (char *)call;
    place.role = (char *)role;
    place.function = (char *)function;
    place.path = "/src/solver.c";
    place.line = 41;
    place_identify(&place);
    summary_add_place(summary, &place);
    return place.id;
}

uint64_t sketch_code(Summary *summary, const char *function)
{
    return sketch_site(summary, "", "", function);
}

void sketch_work(Summary *summary, int rank, uint64_t code, double seconds)
{
    sketch_add(summary, KIND(CODE), rank, code, WIRE__STATE__USER, (uint64_t)(seconds * 100),
               seconds);
}

void sketch_wait(Summary *summary, Part part, int rank, uint64_t site, int culprit, double seconds)
{
    sketch_add(summary, KIND(LATENCY), rank, site, 20, 1000, seconds);
    sketch_add(summary, KIND(MATCHED), rank, site, 0, 1000, seconds);
    sketch_add(summary, KIND(WAIT), rank, site, sketch_index(part, culprit), 1000, seconds);
    sketch_add(summary, KIND(PROBED), NO_RANK, site, 0, 0, 10);
}

uint32_t sketch_index(Part part, int culprit)
{
    return (uint32_t)part << SUMMARY_RANK_BITS | (uint32_t)culprit;
}

void sketch_interval(Summary *summary, int rank, uint64_t site, unsigned level, double start_s,
                     double end_s, double seconds)
{
    uint32_t index =
        (uint32_t)lround(start_s * NS_PER_S / SUMMARY_START_UNIT_NS) << SUMMARY_LEVEL_BITS | level;
    sketch_add(summary, KIND(INTERVAL), rank, site, index, (uint64_t)((end_s - start_s) * NS_PER_S),
               seconds);
    sketch_add(summary, KIND(INTERVAL_WAIT), rank, site, index, 0, seconds);
}

static char *render(const Summary *summary, const char *folder, char *(*report)(const Diagnosis *))
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, &error);
    if (knowledge && folder)
        knowledge_add(knowledge, folder, &error);
    ck_assert_msg(!error, "%s", error ? error->message : "");
    JobInfo info = {"17", "mpiexec solver", 1e9, 10, 0, true};
    g_autoptr(Diagnosis) diagnosis = diagnose(&info, summary, knowledge);
    return report(diagnosis);
}

char *sketch_text(const Summary *summary, const char *folder)
{
    g_free(render(summary, folder, report_details));
    return render(summary, folder, report_text);
}

json_t *sketch_json(const Summary *summary, const char *folder)
{
    g_autofree char *text = render(summary, folder, report_json);
    json_t *json = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(json);
    return json;
}
