#include "user/kernel/aligner.h"

#include "user/clock.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/ioctl.h>

#define LEAD_NS (2 * NS_PER_MS)  /* for every thread to learn the instant */
#define SPIN_NS (30 * NS_PER_US) /* absorbs the jitter of waking up */

typedef struct {
    Aligner *aligner;
    GThread *thread;
    int cpu, fd;
    uint64_t cpu_ns;
} Hand;

struct Aligner {
    GPtrArray *hands;
    GMutex lock;
    GCond changed;
    uint64_t instant_ns, period_ns, stagger_ns;
    bool done;
};

static void restart_at(const Hand *hand, uint64_t instant_ns, uint64_t period_ns)
{
    uint64_t wake_ns = instant_ns - SPIN_NS;
    struct timespec wake = {(time_t)(wake_ns / NS_PER_S), (long)(wake_ns % NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    while (now_ns() < instant_ns)
        ;
    ioctl(hand->fd, PERF_EVENT_IOC_PERIOD, &period_ns);
}

static gpointer run_hand(gpointer data)
{
    Hand *hand = data;
    Aligner *aligner = hand->aligner;
    cpu_set_t own = {0};
    CPU_SET(hand->cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
    /* Above the agent's main thread, which may be at work on this CPU. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){2});
    for (uint64_t instant_ns = 0;;) {
        g_mutex_lock(&aligner->lock);
        while (!aligner->done && aligner->instant_ns == instant_ns)
            g_cond_wait(&aligner->changed, &aligner->lock);
        bool done = aligner->done;
        uint64_t period_ns = aligner->period_ns;
        uint64_t offset_ns = hand->cpu % 2 * aligner->stagger_ns;
        instant_ns = aligner->instant_ns;
        g_mutex_unlock(&aligner->lock);
        if (done)
            return NULL;
        restart_at(hand, instant_ns + offset_ns, period_ns);
        __atomic_store_n(&hand->cpu_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
    }
}

static void hand_free(gpointer hand)
{
    g_thread_join(((Hand *)hand)->thread);
    g_free(hand);
}

Aligner *aligner_new(void)
{
    Aligner *aligner = g_new0(Aligner, 1);
    aligner->hands = g_ptr_array_new_with_free_func(hand_free);
    return aligner;
}

void aligner_add(Aligner *aligner, int cpu, int tick_fd)
{
    Hand *hand = g_new(Hand, 1);
    *hand = (Hand){aligner, NULL, cpu, tick_fd};
    hand->thread = g_thread_new("apa-align", run_hand, hand);
    g_ptr_array_add(aligner->hands, hand);
}

static void tell_hands(Aligner *aligner, uint64_t period_ns, uint64_t stagger_ns, bool done)
{
    g_mutex_lock(&aligner->lock);
    aligner->instant_ns = now_ns() + LEAD_NS;
    aligner->period_ns = period_ns;
    aligner->stagger_ns = stagger_ns;
    aligner->done = done;
    g_mutex_unlock(&aligner->lock);
    g_cond_broadcast(&aligner->changed);
}

void aligner_restart(Aligner *aligner, uint64_t period_ns, uint64_t stagger_ns)
{
    tell_hands(aligner, period_ns, stagger_ns, false);
}

uint64_t aligner_parallel_ns(const Aligner *aligner)
{
    uint64_t sum = 0, most = 0;
    FOR_EACH (Hand, hand, aligner->hands) {
        uint64_t ns = __atomic_load_n(&hand->cpu_ns, __ATOMIC_RELAXED);
        sum += ns;
        most = MAX(most, ns);
    }
    return sum - most;
}

void aligner_free(Aligner *aligner)
{
    tell_hands(aligner, 0, 0, true);
    g_ptr_array_unref(aligner->hands);
    g_free(aligner);
}
