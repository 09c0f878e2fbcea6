/* uprobe_multi links: many probes on one file, which stop at once when the link is closed. */
#ifndef APA_KERNEL_LINKS_H
#define APA_KERNEL_LINKS_H

#include "kb/base.h"

#include <sys/types.h>

/* BPF_TRACE_UPROBE_MULTI, which the headers of Linux before 6.6 lack. */
#define UPROBE_MULTI_ATTACH_TYPE 48

/* Probes the file behind `handle` in one process, or with `pid` 0 in all. -1 and errno if not. */
int link_open(int program, int handle, pid_t pid, const uint64_t *offsets, const uint64_t *cookies,
              unsigned count);

/* Closing blocks for up to 0.1 s after the probes are gone, so each link gets a thread. */
void link_close(int link);
void links_wait_closed(void);

#endif
