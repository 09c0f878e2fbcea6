/* The counters that each tick reads: the kernel's own everywhere, the PMU's where there is one. */
#ifndef APA_KERNEL_COUNTERS_H
#define APA_KERNEL_COUNTERS_H

#include "aggregator/summary/summary.h"
#include "user/kernel/kernel.h"

/* Returns the open groups, to be unreferenced. Those that cannot be had become gaps of `notes`. */
GPtrArray *counters_open(Kernel *kernel, Summary *notes);

#endif
