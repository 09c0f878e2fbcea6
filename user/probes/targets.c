#include "user/probes/targets.h"

#define MAX_RANKS_BY_PID 4

Targets *targets_new(Job *job)
{
    Targets *targets = g_new(Targets, 1);
    *targets = (Targets){job, g_hash_table_new(NULL, NULL)};
    return targets;
}

void targets_free(Targets *targets)
{
    g_hash_table_unref(targets->exclusive);
    g_free(targets);
}

static bool are_many(const Job *job)
{
    unsigned live = 0;
    FOR_EACH (const Process, process, job->processes)
        if (!process->gone && (++live > MAX_RANKS_BY_PID || process->world_size > MAX_RANKS_BY_PID))
            return true;
    return false;
}

typedef struct {
    const char *path;
    bool found;
} Search;

static void match_path(const MappedCode *code, void *data)
{
    Search *search = data;
    search->found |= g_str_has_prefix(code->path, search->path);
}

/* An outsider that maps the file under another path, or later, shows itself by its first hit. */
static bool has_outsider(const Job *job, const Object *object)
{
    g_autoptr(GArray) pids = proc_all();
    Search search = {object->path};
    for (guint at = 0; at < pids->len && !search.found; at++)
        if (!job_has_member(job, g_array_index(pids, pid_t, at)))
            proc_visit_code(g_array_index(pids, pid_t, at), match_path, &search);
    return search.found;
}

static bool maps_object(const Process *process, const Object *object)
{
    for (guint at = 0; at < process->mappings->len; at++)
        if (g_array_index(process->mappings, struct mapping, at).object == object->id)
            return true;
    return false;
}

void targets_add(Targets *targets, GArray *wanted, Probe probe)
{
    bool many = are_many(targets->job);
    if (many && !targets->shared && g_hash_table_add(targets->exclusive, (gpointer)probe.object))
        targets->shared = has_outsider(targets->job, probe.object);
    bool whole_file = many && !targets->shared;
    unsigned count = 0;
    FOR_EACH (const Process, process, targets->job->processes) {
        if (process->gone || !maps_object(process, probe.object))
            continue;
        probe.pid = whole_file ? 0 : process->pid;
        g_array_append_val(wanted, probe);
        if (whole_file || ++count == MAX_RANKS_BY_PID)
            break;
    }
}

bool targets_are_all(const Targets *targets)
{
    return !targets->shared || !are_many(targets->job);
}
