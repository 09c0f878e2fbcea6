/*
 * apa's kernel programs, as one object. A sample goes from sampler.h through unwind.h to a tally;
 * a probe hit goes from probes.h through calls.h. Both end in intervals.h.
 */
#include "bpf/probes.h"
#include "bpf/sampler.h"

char licence[] SEC("license") = "Dual MIT/GPL";
