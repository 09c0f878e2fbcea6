/* The command that `apa run` starts. It gets the streams and the signals that it would have had. */
#ifndef APA_TOOLS_CHILD_H
#define APA_TOOLS_CHILD_H

#include "tools/apa/witness.h"

#include <signal.h>

typedef struct {
    pid_t pid;
    int gate;
    int signals;
    Witness witness;
    int status;
    bool ended;
} Child;

/* Forks a child that waits, so that the agent can follow it from its first instruction. */
bool child_prepare(Child *child, char **argv, GError **error);

/* Lets it run. Returns 0, or the errno with which it could not. */
int child_release(Child *child);
void child_cancel(Child *child);

/* Runs the main loop until the child has ended, and passes on the signals that were sent to apa. */
void child_wait(Child *child);

/* As a shell gives it. */
int child_exit_code(const Child *child);

/* Ends apa by the signal that ended the child, if one did. */
void child_share_fate(const Child *child);

#endif
