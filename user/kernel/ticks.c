#include "user/kernel/ticks.h"

#include "user/kernel/aligner.h"
#include "user/kernel/events.h"
#include "user/kernel/period.h"
#include "user/x86/machine.h"

#include <errno.h>
#include <perf/mmap.h>
#include <sys/ioctl.h>

#define RING_PAGES 32
#define STACK_BYTES (16 << 10)

/*
 * A tick that comes a little early holds its rank up, and a partner that needs it within
 * microseconds is then sampled waiting. Such ranks get their ticks well apart.
 */
#define STAGGER_NS (200 * NS_PER_US)

/* Any process's mappings wake the agent, so after each reading it looks away for a while. */
#define REST_AFTER_OWN_MS 2
#define REST_MS 10

typedef struct {
    int cpu, fd;
    struct perf_evlist *events;
    gpointer tag;
} Clock;

struct Ticks {
    Kernel *kernel;
    TickHandlers handlers;
    GPtrArray *clocks;
    Aligner *aligner;
    GSource *source;
    unsigned restarts;
    uint64_t lost;
    bool alert, listening, saw_own;
};

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    char path[];
} MappingRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t abi, registers[SNAPSHOT_REGISTERS];
    uint64_t stack_size;
    uint8_t stack[STACK_BYTES];
    uint64_t stack_used;
} SampleRecord;

static void take_record(Ticks *ticks, const struct perf_event_header *header)
{
    const TickHandlers *handlers = &ticks->handlers;
    if (header->type == PERF_RECORD_MMAP) {
        const MappingRecord *record = (const void *)header;
        MappedCode code = {record->start, record->size, record->offset, record->path};
        ticks->saw_own |= handlers->on_mapping((pid_t)record->pid, &code, handlers->data);
    } else if (header->type == PERF_RECORD_SAMPLE && header->size == sizeof(SampleRecord)) {
        const SampleRecord *record = (const void *)header;
        StackCopy copy = {(pid_t)record->pid, record->registers, record->stack,
                          MIN(record->stack_used, STACK_BYTES)};
        handlers->on_stack(&copy, handlers->data);
    } else if (header->type == PERF_RECORD_LOST) {
        ticks->lost += ((const uint64_t *)(header + 1))[1];
    }
}

void ticks_read(Ticks *ticks)
{
    FOR_EACH (const Clock, clock, ticks->clocks) {
        struct perf_mmap *ring = perf_evlist__next_mmap(clock->events, NULL, false);
        if (perf_mmap__read_init(ring))
            continue;
        for (const void *record; (record = perf_mmap__read_event(ring));) {
            take_record(ticks, record);
            perf_mmap__consume(ring);
        }
        perf_mmap__read_done(ring);
    }
    /* While the job maps nothing new, what overflows the rings is other processes' news. */
    if (ticks->lost && ticks->alert) {
        uint64_t lost = ticks->lost;
        ticks->lost = 0;
        ticks->handlers.on_loss(lost, ticks->handlers.data);
    }
}

static void set_listening(Ticks *ticks, bool listening)
{
    if (ticks->listening == listening)
        return;
    ticks->listening = listening;
    FOR_EACH (Clock, clock, ticks->clocks) {
        if (listening)
            clock->tag = g_source_add_unix_fd(ticks->source, clock->fd, G_IO_IN);
        else
            g_source_remove_unix_fd(ticks->source, clock->tag);
    }
}

/* Runs when a ring has news, and again when the rest that follows is over. */
static gboolean on_ready(GSource *source, GSourceFunc unused, gpointer data)
{
    Ticks *ticks = data;
    bool rested = g_source_get_ready_time(source) >= 0;
    ticks->saw_own = false;
    ticks_read(ticks);
    gint64 rest_us = (ticks->saw_own ? REST_AFTER_OWN_MS : REST_MS) * G_TIME_SPAN_MILLISECOND;
    g_source_set_ready_time(source, rested ? -1 : g_source_get_time(source) + rest_us);
    set_listening(ticks, rested && ticks->alert);
    return G_SOURCE_CONTINUE;
}

static void clock_free(gpointer clock)
{
    g_clear_pointer(&((Clock *)clock)->events, events_close);
    g_free(clock);
}

static bool add_clock(Ticks *ticks, int cpu)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = NS_PER_S,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SNAPSHOT_REGISTER_MASK,
        .sample_stack_user = STACK_BYTES,
        .disabled = true,
        .pinned = true,
        .exclude_idle = true,
        .mmap = true,
        .watermark = true,
        .wakeup_watermark = 1,
    };
    Clock *clock = g_new0(Clock, 1);
    g_ptr_array_add(ticks->clocks, clock);
    clock->cpu = cpu;
    clock->events = events_open(cpu, &attributes, 1, &clock->fd);
    return clock->events && !perf_evlist__mmap(clock->events, RING_PAGES) &&
           !ioctl(clock->fd, PERF_EVENT_IOC_SET_BPF, ticks->kernel->tick_program) &&
           !ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
}

Ticks *ticks_new(Kernel *kernel, TickHandlers handlers, GError **error)
{
    static GSourceFuncs functions = {.dispatch = on_ready};
    Ticks *ticks = g_new(Ticks, 1);
    *ticks = (Ticks){kernel,
                     handlers,
                     g_ptr_array_new_with_free_func(clock_free),
                     aligner_new(),
                     g_source_new(&functions, sizeof(GSource)),
                     .alert = true};
    g_autoptr(GArray) cpus = online_cpus();
    for (guint at = 0; at < cpus->len; at++)
        if (!add_clock(ticks, g_array_index(cpus, int, at))) {
            (void)FAIL(error,
                       "cannot sample the CPUs with perf events: %s. Run apa as root, on a kernel "
                       "with CONFIG_PERF_EVENTS, and where no seccomp filter bars perf_event_open.",
                       g_strerror(errno));
            ticks_free(ticks);
            return NULL;
        }
    FOR_EACH (const Clock, clock, ticks->clocks)
        aligner_add(ticks->aligner, clock->cpu, clock->fd);
    set_listening(ticks, true);
    g_source_set_callback(ticks->source, NULL, ticks, NULL);
    g_source_attach(ticks->source, NULL);
    return ticks;
}

void ticks_restart(Ticks *ticks, uint64_t period_ns, uint64_t phase_ns)
{
    ticks->kernel->control->period_ns = period_choose(period_ns, phase_ns, ticks->restarts++);
    aligner_restart(ticks->aligner, ticks->kernel->control->period_ns,
                    ticks->kernel->control->has_hot_functions ? STAGGER_NS : 0);
}

void ticks_set_alert(Ticks *ticks, bool alert)
{
    ticks->alert = alert;
    ticks->kernel->control->deaf_to_mappings = !alert;
    set_listening(ticks, alert);
    ticks_read(ticks);
}

int ticks_fd(const Ticks *ticks, int cpu)
{
    FOR_EACH (const Clock, clock, ticks->clocks)
        if (clock->cpu == cpu)
            return clock->fd;
    return -1;
}

uint64_t ticks_parallel_ns(const Ticks *ticks)
{
    return aligner_parallel_ns(ticks->aligner);
}

void ticks_free(Ticks *ticks)
{
    g_source_destroy(ticks->source);
    g_source_unref(ticks->source);
    aligner_free(ticks->aligner);
    g_ptr_array_unref(ticks->clocks);
    g_free(ticks);
}
