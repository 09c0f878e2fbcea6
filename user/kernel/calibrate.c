#include "user/kernel/calibrate.h"

#include "user/clock.h"
#include "user/job/procfs.h"
#include "user/kernel/links.h"
#include "user/x86/machine.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TRIALS 25
#define FAST_PERIOD_NS (100 * NS_PER_US)
#define SHORTEST_INTERRUPT_NS 700

/* Within a job, ticks and hits are rare enough to find the caches cold. */
#define COLD_FACTOR 1.25

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint32_t typical(uint64_t *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    uint64_t median = count ? times[count / 2] : SHORTEST_INTERRUPT_NS;
    return (uint32_t)((double)median * COLD_FACTOR);
}

/* Ticks fast on this CPU alone, and watches for the jumps in the clock. */
static uint32_t time_interrupts(const Ticks *ticks)
{
    cpu_set_t allowed, own = {0};
    int cpu = sched_getcpu();
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
    uint64_t times[TRIALS], period = FAST_PERIOD_NS;
    size_t count = 0;
    ioctl(ticks_fd(ticks, cpu), PERF_EVENT_IOC_PERIOD, &period);
    for (uint64_t last = now_ns(), end = last + 2 * TRIALS * period;
         count < TRIALS && last < end;) {
        uint64_t now = now_ns();
        if (now - last >= SHORTEST_INTERRUPT_NS)
            times[count++] = now - last;
        last = now;
    }
    period = NS_PER_S;
    ioctl(ticks_fd(ticks, cpu), PERF_EVENT_IOC_PERIOD, &period);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return typical(times, count);
}

static uint32_t time_calls(void (*function)(void))
{
    uint64_t times[TRIALS];
    for (size_t at = 0; at < TRIALS; at++) {
        uint64_t start = now_ns();
        function();
        times[at] = now_ns() - start;
    }
    return typical(times, TRIALS);
}

static void to_file_offsets(const MappedCode *code, void *data)
{
    uint64_t *addresses = data;
    for (int at = 0; at < 2; at++)
        if (addresses[at] - code->start < code->size)
            addresses[at + 2] = addresses[at] - code->start + code->offset;
}

void calibrate(Kernel *kernel, const Ticks *ticks)
{
    kernel->control->interrupt_ns = time_interrupts(ticks);
    uint64_t targets[4] = {(uint64_t)machine_emulated_probe_target,
                           (uint64_t)machine_stepped_probe_target};
    proc_visit_code(getpid(), to_file_offsets, targets);
    const union probe_cookie cookie = {.kind = PROBE_CALIBRATION};
    int program = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    int link = link_open(kernel->probe_program, program, getpid(), &targets[2],
                         (uint64_t[]){cookie.bits, cookie.bits}, 2);
    close(program);
    if (link < 0)
        return;
    kernel->control->trap_ns = time_calls(machine_emulated_probe_target);
    kernel->control->step_ns = time_calls(machine_stepped_probe_target);
    link_close(link);
}
