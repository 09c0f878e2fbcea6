/* Measures what a tick and a probe hit cost on this machine, outside the programs that they run. */
#ifndef APA_KERNEL_CALIBRATE_H
#define APA_KERNEL_CALIBRATE_H

#include "user/kernel/ticks.h"

/* Sets the costs in the kernel's control block. Those of probes stay 0 where there are none. */
void calibrate(Kernel *kernel, const Ticks *ticks);

#endif
