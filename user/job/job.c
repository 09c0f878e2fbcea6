#include "user/job/job.h"

#include "user/clock.h"

#include <errno.h>
#include <unistd.h>

Process *job_process(const Job *job, pid_t pid)
{
    FOR_EACH (Process, process, job->processes)
        if (process->pid == pid && !process->gone)
            return process;
    return NULL;
}

Process *job_process_by_serial(const Job *job, uint32_t serial)
{
    FOR_EACH (Process, process, job->processes)
        if (process->state->serial == serial)
            return process;
    return NULL;
}

unsigned job_running_ranks(const Job *job)
{
    unsigned count = 0;
    FOR_EACH (const Process, process, job->processes)
        count += process->began && !process->state->ended_ns;
    return count;
}

bool job_has_member(const Job *job, pid_t pid)
{
    int pidfd = proc_pidfd(pid);
    bool member = pidfd >= 0 && kernel_is_member(job->objects->kernel, pidfd);
    if (pidfd >= 0)
        close(pidfd);
    return member;
}

static bool add_member(Job *job, pid_t pid, int slot)
{
    int pidfd = proc_pidfd(pid);
    bool added = pidfd >= 0 && kernel_add_member(job->objects->kernel, pidfd, slot);
    if (pidfd >= 0)
        close(pidfd);
    return added;
}

/* The lowest that no process has, so that the slots in use stay at the front. */
static unsigned free_number(const Job *job, bool of_world)
{
    g_autofree bool *used = g_new0(bool, job->processes->len + 1);
    FOR_EACH (const Process, process, job->processes)
        used[MIN(of_world ? process->state->world : process->state->slot, job->processes->len)] =
            true;
    unsigned number = 0;
    while (number < job->processes->len && used[number])
        number++;
    return number;
}

static unsigned join_world(Job *job, const Process *process)
{
    struct world *worlds = job->objects->kernel->worlds;
    unsigned size = process->world_size ? process->world_size : process->rank + 1;
    FOR_EACH (const Process, other, job->processes)
        if (other->launcher == process->launcher && !other->gone) {
            struct world *world = &worlds[other->state->world];
            world->size = MAX(world->size, size);
            return other->state->world;
        }
    unsigned index = free_number(job, true);
    if (index < MAX_WORLDS)
        worlds[index] = (struct world){++job->worlds, size};
    return index;
}

typedef struct {
    Job *job;
    Process *process;
    pid_t pid;
} Visit;

static void map_into_process(const MappedCode *code, void *data)
{
    const Visit *visit = data;
    Object *object = objects_find(visit->job->objects, visit->pid, code);
    if (object)
        process_add_mapping(visit->process, object, code);
}

static void read_mappings(Job *job, Process *process)
{
    proc_visit_code(process->pid, map_into_process, &(Visit){job, process, process->pid});
    process_publish(process, job->objects);
}

void job_note_began(Job *job, Process *process)
{
    if (process->began)
        return;
    process->began = true;
    process->cost_ns[COST_TICKS] = process->state->cost_ns[COST_TICKS];
    /* A rank's own children inherit its variables, so the one that uses MPI takes precedence. */
    kernel_list_rank(job->objects->kernel, process->state->slot, true);
    summary_add(job->objects->notes,
                (Tally){KIND(RANK), process->rank, .index = process->world_size, .count = 1});
    if (!process->state->abi.handle_mask)
        summary_add_gap(job->objects->notes, "message sizes and partners",
                        "this MPI library is of neither the MPICH nor the Open MPI family");
}

/* Only a rank's fork has the rank's variables and MPI mapped without having started it. */
static void assume_running(Job *job, Process *process)
{
    volatile struct rank *state = process->state;
    if (!g_hash_table_remove(job->running, GINT_TO_POINTER(process->pid)) ||
        job_process(job, proc_parent(process->pid)))
        return;
    state->accounted_ns = state->phase_began_ns = now_ns();
    state->began_ns = state->accounted_ns;
    job_note_began(job, process);
}

static void adopt(Job *job, pid_t pid)
{
    Kernel *kernel = job->objects->kernel;
    if (job_process(job, pid) || !job_has_member(job, pid))
        return;
    Process *process = process_new(job->objects->api, pid);
    unsigned slot = free_number(job, false), world = join_world(job, process);
    if (slot < kernel->slots && world < MAX_WORLDS) {
        kernel->ranks[slot] = (struct rank){process->rank, world, ++job->serials, slot};
        process->state = &kernel->ranks[slot];
        process->space = &kernel->spaces[slot];
        read_mappings(job, process);
    } else {
        summary_count(job->objects->notes, EVENT(LOST_PROCESSES), 1);
    }
    if (!process->state || !add_member(job, pid, (int)slot)) {
        process_free(process);
        return;
    }
    g_ptr_array_add(job->processes, process);
    kernel_list_rank(kernel, slot, false);
    job->on_change(job->data);
}

static void on_inspected(Object *object, void *data)
{
    Job *job = data;
    const GArray *pids = g_hash_table_lookup(job->suspects, object);
    for (guint at = 0; pids && object->implements_api && at < pids->len; at++)
        adopt(job, g_array_index(pids, pid_t, at));
    g_hash_table_remove(job->suspects, object);
    FOR_EACH (Process, process, job->processes)
        if (object->abi && !process->gone)
            process_publish(process, job->objects);
    if (object->wanted)
        job->on_change(job->data);
}

static void suspect(const MappedCode *code, void *data)
{
    const Visit *visit = data;
    Job *job = visit->job;
    Object *object = objects_find(job->objects, visit->pid, code);
    if (object && object->implements_api)
        adopt(job, visit->pid);
    if (!object || object->inspected)
        return;
    GArray *pids = g_hash_table_lookup(job->suspects, object);
    if (!pids) {
        pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
        g_hash_table_insert(job->suspects, object, pids);
    }
    g_array_append_val(pids, visit->pid);
}

bool job_add_mapping(Job *job, pid_t pid, const MappedCode *code)
{
    Process *process = job_process(job, pid);
    if (process) {
        map_into_process(code, &(Visit){job, process, pid});
        process_publish(process, job->objects);
    } else if (pid != job->last_outsider && job_has_member(job, pid)) {
        suspect(code, &(Visit){job, NULL, pid});
    } else {
        job->last_outsider = pid;
        return false;
    }
    return true;
}

void job_rescan(Job *job)
{
    g_autoptr(GArray) pids = proc_all();
    for (guint at = 0; at < pids->len; at++) {
        pid_t pid = g_array_index(pids, pid_t, at);
        Process *process = job_process(job, pid);
        if (process)
            read_mappings(job, process);
        else if (job_has_member(job, pid))
            proc_visit_code(pid, suspect, &(Visit){job, NULL, pid});
    }
}

/* Children born meanwhile are added by the kernel, once their parent is in. */
static void add_descendants(Job *job, pid_t root)
{
    g_hash_table_add(job->running, GINT_TO_POINTER(root));
    for (bool grew = true; grew;) {
        g_autoptr(GArray) pids = proc_all();
        grew = false;
        for (guint at = 0; at < pids->len; at++) {
            pid_t pid = g_array_index(pids, pid_t, at);
            if (pid != getppid() && !g_hash_table_contains(job->running, GINT_TO_POINTER(pid)) &&
                g_hash_table_contains(job->running, GINT_TO_POINTER(proc_parent(pid))) &&
                !job_has_member(job, pid) && add_member(job, pid, -1))
                grew = g_hash_table_add(job->running, GINT_TO_POINTER(pid));
        }
    }
}

bool job_start(Job *job, pid_t root, bool running, GError **error)
{
    if (!add_member(job, root, -1))
        return FAIL(error, "cannot follow process %d: %s", root, g_strerror(errno));
    if (running) {
        add_descendants(job, root);
        job_rescan(job);
    }
    return true;
}

void job_begin_running(Job *job)
{
    FOR_EACH (Process, process, job->processes)
        assume_running(job, process);
    g_hash_table_remove_all(job->running);
}

void job_remove(Job *job, Process *process)
{
    kernel_unlist_rank(job->objects->kernel, process->state->slot);
    g_ptr_array_remove(job->processes, process);
}

Job *job_new(Objects *objects, void (*on_change)(void *data), void *data)
{
    Job *job = g_new(Job, 1);
    *job = (Job){objects,
                 g_ptr_array_new_with_free_func(process_free),
                 g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                 g_hash_table_new(NULL, NULL),
                 .on_change = on_change,
                 .data = data};
    objects->on_inspected = on_inspected;
    objects->data = job;
    return job;
}

void job_free(Job *job)
{
    g_hash_table_unref(job->running);
    g_hash_table_unref(job->suspects);
    g_ptr_array_unref(job->processes);
    g_free(job);
}
