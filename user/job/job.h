/* Follows the job's processes, and takes on each one that maps an MPI library, however late. */
#ifndef APA_JOB_H
#define APA_JOB_H

#include "user/job/process.h"

typedef struct {
    Objects *objects;
    GPtrArray *processes;
    GHashTable *suspects; /* by object, the processes that mapped it before it was inspected */
    GHashTable *running;  /* processes that were there before apa */
    unsigned serials, worlds;
    pid_t last_outsider;
    void (*on_change)(void *data); /* there are other processes, or they use other calls */
    void *data;
} Job;

Job *job_new(Objects *objects, void (*on_change)(void *data), void *data);
void job_free(Job *job);

/* Makes `root` the job; and if it is `running`, the descendants that it has already. */
bool job_start(Job *job, pid_t root, bool running, GError **error);

/* Starts the clock of the ranks that were running already, once their tables are loaded. */
void job_begin_running(Job *job);

/* Whether the mapping was the job's. */
bool job_add_mapping(Job *job, pid_t pid, const MappedCode *code);

/* Reads the mappings of every process of the job anew, after news of some was lost. */
void job_rescan(Job *job);

/* NULL if there is none. */
Process *job_process(const Job *job, pid_t pid);
Process *job_process_by_serial(const Job *job, uint32_t serial);

void job_note_began(Job *job, Process *process);

/* Frees the slot of a process that is gone and accounted for. */
void job_remove(Job *job, Process *process);

bool job_has_member(const Job *job, pid_t pid);
unsigned job_running_ranks(const Job *job);

#endif
