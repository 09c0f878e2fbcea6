#include "user/agent.h"

#include "user/clock.h"
#include "user/collect/collect.h"
#include "user/collect/stacks.h"
#include "user/kernel/calibrate.h"
#include "user/kernel/counters.h"
#include "user/kernel/links.h"
#include "user/kernel/period.h"
#include "user/pace.h"
#include "user/probes/governor.h"
#include "user/reader/names.h"

#include <unistd.h>

#define FIRST_SNAPSHOTS 5
#define SNAPSHOT_EVERY 3
#define SHORT_JOB_NS (10 * NS_PER_S) /* such a job has its stacks unwound at the end */
#define FEWEST_PHASES 4
#define RETUNE_PERIODS 35

#define LAST_ANSWERS_MS 10000
#define TABLES_AT_ATTACH_MS 2000

struct Agent {
    const Wire__Start *start;
    Api *api;
    Summary *summary;
    Kernel *kernel;
    GPtrArray *counters;
    Ticks *ticks;
    Objects *objects;
    Job *job;
    Budget budget;
    Governor *governor;
    Collector collector;
    Stacks *stacks;
    SummarySink *sink;
    void *data;
    Pace pace;
    uint64_t phase_ns, new_code_ns;
    guint next_step, next_send, next_retune;
};

static void settle_budget(void *data)
{
    Agent *agent = data;
    uint64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - ticks_parallel_ns(agent->ticks) +
                      reader_cpu_ns(agent->objects->quick) + reader_cpu_ns(agent->objects->slow) +
                      process_cpu_ns(getppid());
    budget_settle(&agent->budget, agent->job, cpu_ns, agent->summary);
}

static void refresh(void *data)
{
    Agent *agent = data;
    settle_budget(agent);
    governor_settle(agent->governor);
    if (!collect(&agent->collector))
        return;
    for (guint at = agent->job->processes->len; at--;) {
        Process *process = agent->job->processes->pdata[at];
        if (process->gone)
            job_remove(agent->job, process);
    }
}

static void send_summary(Agent *agent, bool last)
{
    g_autoptr(GBytes) bytes = summary_pack(agent->summary);
    /* Each summary tells the size of the one before it, and the last one its own too. */
    if (last) {
        summary_count(agent->summary, EVENT(BYTES_SENT), g_bytes_get_size(bytes));
        g_bytes_unref(bytes);
        bytes = summary_pack(agent->summary);
    }
    if (!agent->sink(bytes, last, agent->data))
        return;
    summary_clear(agent->summary);
    summary_count(agent->summary, EVENT(BYTES_SENT), g_bytes_get_size(bytes));
}

/* Runs a little after a step, when the reader has described the new code. */
static gboolean on_send(gpointer data)
{
    Agent *agent = data;
    agent->next_send = 0;
    send_summary(agent, false);
    return G_SOURCE_REMOVE;
}

static gboolean on_retune(gpointer data);

/* With no phase to go by, a short job gets a new period often, so that none aliases for long. */
static void retune_ticks(Agent *agent)
{
    struct tally_value *phases = &agent->collector.phases;
    if (phases->count >= FEWEST_PHASES) {
        agent->phase_ns = phases->sum / phases->count;
        *phases = (struct tally_value){0};
    }
    uint64_t period_ns = budget_tick_period_ns(&agent->budget);
    ticks_restart(agent->ticks, period_ns, agent->phase_ns);
    g_clear_handle_id(&agent->next_retune, g_source_remove);
    if (agent->budget.ranks && agent->budget.elapsed_ns < SHORT_JOB_NS &&
        !period_can_suit(period_ns, agent->phase_ns))
        agent->next_retune =
            g_timeout_add(RETUNE_PERIODS * period_ns / NS_PER_MS, on_retune, agent);
}

static gboolean on_retune(gpointer data)
{
    ((Agent *)data)->next_retune = 0;
    retune_ticks(data);
    return G_SOURCE_REMOVE;
}

static void report(Agent *agent)
{
    if (!budget_affords_switches(&agent->budget) && kernel_watches_switches(agent->kernel)) {
        kernel_stop_watching_switches(agent->kernel);
        summary_add_gap(agent->summary, "time off the CPU",
                        "the ranks switch too often to follow within the budget");
    }
    if (agent->budget.elapsed_ns > SHORT_JOB_NS && budget_credit_ns(&agent->budget) > 0) {
        volatile struct control *control = agent->kernel->control;
        stacks_unwind(agent->stacks, 2);
        if (!control->snapshot_every && control->snapshots_left <= 0)
            control->snapshots_left = 1;
    }
    places_describe(agent->collector.places, false);
    if (reader_is_idle(agent->objects->slow))
        send_summary(agent, false);
    else if (!agent->next_send)
        agent->next_send = g_timeout_add(FIRST_STEP_NS / NS_PER_MS, on_send, agent);
}

static gboolean on_step(gpointer data);

static void schedule_step(Agent *agent)
{
    uint64_t wait = pace_next_step_ns(&agent->pace, &agent->budget);
    g_clear_handle_id(&agent->next_step, g_source_remove);
    agent->next_step = g_timeout_add(wait / NS_PER_MS, on_step, agent);
}

static gboolean on_step(gpointer data)
{
    Agent *agent = data;
    agent->next_step = 0;
    refresh(agent);
    ticks_set_alert(agent->ticks, agent->budget.ranks < MAX(1, agent->job->processes->len) ||
                                      agent->kernel->control->snapshot_every ||
                                      now_ns() - agent->new_code_ns < NS_PER_S);
    bool reports = pace_take_report(&agent->pace);
    if (reports || agent->collector.phases.count >= FEWEST_PHASES ||
        agent->kernel->control->has_hot_functions)
        retune_ticks(agent);
    if (reports)
        report(agent);
    governor_step(agent->governor);
    schedule_step(agent);
    return G_SOURCE_REMOVE;
}

/* The search looks again, and the news should be out within three seconds. */
static void on_onset(Agent *agent, const struct notice *notice)
{
    if (pace_is_starting(&agent->pace) ||
        !sites_take_onset(governor_sites(agent->governor), notice, agent->budget.elapsed_ns))
        return;
    governor_reconsider(agent->governor);
    if (!pace_take_onset(&agent->pace, &agent->budget))
        return;
    summary_count(agent->summary, EVENT(ONSETS), 1);
    if (pace_step_is_late(&agent->pace))
        schedule_step(agent);
}

void agent_measure(Agent *agent, const Wire__Requests *requests)
{
    /* The request rests on phases from before the change. */
    if (agent->pace.onset_ns > agent->pace.reported_ns)
        return;
    for (size_t at = 0; at < requests->n_sites; at++) {
        const GPtrArray *codes = places_code(agent->collector.places, requests->sites[at]->place);
        for (guint each = 0; codes && each < codes->len; each++) {
            const CodeKey *key = codes->pdata[each];
            sites_measure(governor_sites(agent->governor), key->code, key->call,
                          requests->sites[at]->measures);
        }
    }
}

static void on_notice(const struct notice *notice, void *data)
{
    Agent *agent = data;
    if (notice->kind == NOTICE_NEW_CODE) {
        agent->new_code_ns = now_ns();
        ticks_set_alert(agent->ticks, true);
        return;
    }
    if (notice->kind == NOTICE_ONSET) {
        on_onset(agent, notice);
        return;
    }
    if (notice->kind != NOTICE_BEGAN && notice->kind != NOTICE_GONE) {
        governor_take_notice(agent->governor, notice);
        return;
    }
    Process *process = job_process_by_serial(agent->job, notice->serial);
    if (!process)
        return;
    if (notice->kind == NOTICE_GONE) {
        ticks_read(agent->ticks);
        process->gone = true;
        ticks_set_alert(agent->ticks, true);
    } else {
        job_note_began(agent->job, process);
    }
    /* The budget's clock runs only while ranks do. */
    if (!agent->budget.ranks != !job_running_ranks(agent->job)) {
        settle_budget(agent);
        pace_restart(&agent->pace);
        schedule_step(agent);
    }
    if (process->gone)
        governor_reconsider(agent->governor);
}

static bool on_mapping(pid_t pid, const MappedCode *code, void *data)
{
    return job_add_mapping(((Agent *)data)->job, pid, code);
}

static void on_stack(const StackCopy *copy, void *data)
{
    stacks_add(((Agent *)data)->stacks, copy);
}

static void on_loss(uint64_t records, void *data)
{
    Agent *agent = data;
    summary_count(agent->summary, EVENT(LOST_RECORDS), records);
    job_rescan(agent->job);
}

static void on_job_change(void *data)
{
    governor_reconsider(((Agent *)data)->governor);
}

static void wait_for(const Reader *reader, unsigned most_ms)
{
    bool late = false;
    guint deadline = g_timeout_add(most_ms, raise_flag, &late);
    while (!reader_is_idle(reader) && !late)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(deadline);
}

static void set_control(volatile struct control *control, const Wire__Start *start)
{
    control->origin_ns = now_ns();
    control->min_wait_ns = start->min_wait_ns;
    control->slice_ns = start->slice_ns;
    control->merge_gap_ns = start->merge_gap_ns;
    control->threshold_ppm = (uint32_t)(start->phase_share * 1e6);
    control->snapshots_left = start->stacks ? (int32_t)start->stacks : FIRST_SNAPSHOTS;
    control->snapshot_every = start->stacks ? SNAPSHOT_EVERY : 0;
}

static bool build(Agent *agent, const Wire__Start *start, GError **error)
{
    Owner owner;
    if (!proc_owner(start->pid, &owner))
        return FAIL(error, "there is no process %d. Give the PID of a running launcher.",
                    start->pid);
    if (!(agent->api = api_of_vocabulary(start->vocabulary, error)) ||
        !(agent->kernel = kernel_new(agent->api, on_notice, agent, error)) ||
        !(agent->objects = objects_new(agent->api, start->vocabulary, agent->kernel, owner,
                                       agent->summary, error)))
        return false;
    agent->counters = counters_open(agent->kernel, agent->summary);
    agent->ticks =
        ticks_new(agent->kernel, (TickHandlers){on_mapping, on_stack, on_loss, agent}, error);
    if (!agent->ticks)
        return false;
    calibrate(agent->kernel, agent->ticks);
    agent->budget = budget_new(start->budget, agent->kernel->control->interrupt_ns);
    agent->objects->on_last_table = settle_budget;
    agent->objects->last_table_data = agent;
    agent->job = job_new(agent->objects, on_job_change, agent);
    agent->governor = governor_new(agent->job, &agent->budget, refresh, agent);
    agent->collector = (Collector){agent->job, governor_sites(agent->governor),
                                   places_new(agent->objects, agent->summary)};
    agent->stacks = stacks_new(agent->job, agent->collector.places);
    return true;
}

Agent *agent_new(const Wire__Start *start, SummarySink *sink, void *data, GError **error)
{
    Agent *agent = g_new(Agent, 1);
    *agent = (Agent){start, .summary = summary_new(), .sink = sink, .data = data};
    if (!build(agent, start, error) || !job_start(agent->job, start->pid, start->running, error)) {
        agent_free(agent);
        return NULL;
    }
    if (start->running)
        wait_for(agent->objects->quick, TABLES_AT_ATTACH_MS);
    summary_add_node(agent->summary, g_get_host_name());
    set_control(agent->kernel->control, start);
    retune_ticks(agent);
    job_begin_running(agent->job);
    settle_budget(agent);
    pace_restart(&agent->pace);
    schedule_step(agent);
    return agent;
}

void agent_finish(Agent *agent)
{
    kernel_read_notices(agent->kernel);
    settle_budget(agent);
    uint64_t now = now_ns();
    FOR_EACH (Process, process, agent->job->processes)
        if (process->began && !process->state->ended_ns) {
            process->state->ended_ns = now;
            process->finalized = true;
        }
    governor_stop(agent->governor);
    ticks_read(agent->ticks);
    /* Each of the two maps may hold tallies. */
    for (int taken = 0, tries = 0; taken < 2 && tries < 100; tries++) {
        taken += collect(&agent->collector);
        g_usleep(100);
    }
    if (*agent->start->vocabulary->phase && !agent->objects->has_phase)
        summary_add_gap(agent->summary, "the phases of --phase",
                        "the job has no function %s that can be probed; it may have been inlined",
                        agent->start->vocabulary->phase);
    stacks_unwind(agent->stacks, UINT_MAX);
    for (int round = 0; round < 2; round++) {
        g_clear_handle_id(&agent->next_step, g_source_remove);
        g_clear_handle_id(&agent->next_send, g_source_remove);
        places_describe(agent->collector.places, true);
        wait_for(agent->objects->slow, LAST_ANSWERS_MS / 2);
    }
    objects_stop(agent->objects);
    send_summary(agent, true);
}

void agent_free(Agent *agent)
{
    g_clear_handle_id(&agent->next_retune, g_source_remove);
    g_clear_handle_id(&agent->next_step, g_source_remove);
    g_clear_handle_id(&agent->next_send, g_source_remove);
    if (agent->governor)
        governor_stop(agent->governor);
    if (agent->objects)
        objects_stop(agent->objects);
    g_clear_pointer(&agent->stacks, stacks_free);
    g_clear_pointer(&agent->collector.places, places_free);
    g_clear_pointer(&agent->governor, governor_free);
    g_clear_pointer(&agent->job, job_free);
    g_clear_pointer(&agent->ticks, ticks_free);
    g_clear_pointer(&agent->counters, g_ptr_array_unref);
    g_clear_pointer(&agent->objects, objects_free);
    g_clear_pointer(&agent->kernel, kernel_free);
    g_clear_pointer(&agent->api, api_free);
    summary_free(agent->summary);
    g_free(agent);
    links_wait_closed();
}
