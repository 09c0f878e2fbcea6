#include "user/kernel/links.h"

#include <linux/bpf.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static GMutex lock;
static GCond all_closed;
static unsigned closing;

int link_open(int program, int handle, pid_t pid, const uint64_t *offsets, const uint64_t *cookies,
              unsigned count)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", handle);
    /* The layout of bpf_attr.link_create.uprobe_multi; libbpf 1.1 has no call for it. */
    struct {
        uint32_t program, target, attach_type, flags;
        const void *path, *offsets, *reference_counters, *cookies;
        uint32_t count, probe_flags, pid, padding;
    } request = {program, 0,  UPROBE_MULTI_ATTACH_TYPE, 0, path, offsets, NULL, cookies, count,
                 0,       pid};
    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
}

static void *close_now(void *link)
{
    close(GPOINTER_TO_INT(link));
    g_mutex_lock(&lock);
    if (!--closing)
        g_cond_signal(&all_closed);
    g_mutex_unlock(&lock);
    return NULL;
}

/* A thread of a GLib pool would not inherit the agent's priority, and could wait behind a rank. */
void link_close(int link)
{
    g_mutex_lock(&lock);
    closing++;
    g_mutex_unlock(&lock);
    pthread_t thread;
    if (pthread_create(&thread, NULL, close_now, GINT_TO_POINTER(link)))
        close_now(GINT_TO_POINTER(link));
    else
        pthread_detach(thread);
}

void links_wait_closed(void)
{
    g_mutex_lock(&lock);
    while (closing)
        g_cond_wait(&all_closed, &lock);
    g_mutex_unlock(&lock);
}
