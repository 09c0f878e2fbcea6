/* Snapshots of stacks. libunwind turns each into a call path, and checks the kernel's own walk. */
#ifndef APA_COLLECT_STACKS_H
#define APA_COLLECT_STACKS_H

#include "user/collect/places.h"
#include "user/job/job.h"

typedef struct Stacks Stacks;

Stacks *stacks_new(Job *job, Places *places);
void stacks_free(Stacks *stacks);

void stacks_add(Stacks *stacks, const StackCopy *copy);

/* Hands up to `most` of the waiting snapshots to the reader. */
void stacks_unwind(Stacks *stacks, unsigned most);

#endif
