/* Clocks, the first of which the kernel programs read too, and deadlines on the main loop. */
#ifndef APA_USER_CLOCK_H
#define APA_USER_CLOCK_H

#include "kb/base.h"

#include <time.h>

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline uint64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* 0 for a process that is gone. */
static inline uint64_t process_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) ? 0 : clock_ns(clock);
}

/* A callback that sets a bool, and stays until its source is removed. */
static inline gboolean raise_flag(gpointer flag)
{
    *(bool *)flag = true;
    return G_SOURCE_CONTINUE;
}

#endif
