/*
 * An idle process in apa's process group. A signal that reaches it too was sent to the whole
 * group, which nothing in the signal itself tells.
 */
#ifndef APA_TOOLS_WITNESS_H
#define APA_TOOLS_WITNESS_H

#include "kb/base.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket;
} Witness;

/* It inherits the caller's blocked signals, and can testify only to those. */
void witness_start(Witness *witness);
void witness_stop(Witness *witness);

bool witness_saw(const Witness *witness, int signal);

#endif
