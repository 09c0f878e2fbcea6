/* What /proc tells of a process. One that is gone has no code, no parent and no variables. */
#ifndef APA_JOB_PROCFS_H
#define APA_JOB_PROCFS_H

#include "user/kernel/ticks.h"
#include "user/owner.h"

typedef void CodeVisitor(const MappedCode *code, void *data);
void proc_visit_code(pid_t pid, CodeVisitor *visit, void *data);

/* A handle that opens nothing yet, to the file mapped at `code`, whatever its path shows now. */
int proc_code_handle(pid_t pid, const MappedCode *code);

GArray *proc_all(void);
pid_t proc_parent(pid_t pid);
bool proc_owner(pid_t pid, Owner *owner);
GStrv proc_environment(pid_t pid);

int proc_pidfd(pid_t pid);

#endif
