/* A process of the job that has MPI mapped. It is a rank from the moment it has initialised MPI. */
#ifndef APA_JOB_PROCESS_H
#define APA_JOB_PROCESS_H

#include "user/job/objects.h"

typedef struct {
    pid_t pid;
    volatile struct rank *state; /* in the kernel */
    struct address_space *space;
    GArray *mappings;     /* of struct mapping, by start */
    pid_t launcher;       /* the same for all ranks of a world */
    int rank, world_size; /* the size is 0 if the launcher does not tell it */
    bool began, gone;

    /* How much of the kernel's running totals has been passed on. */
    uint64_t elapsed_ns, cost_ns[COST_SOURCES], steady_cost_ns, mpi_ns;
    bool finalized;
} Process;

/* Reads its rank and its world from its environment. */
Process *process_new(const Api *api, pid_t pid);
void process_free(gpointer process);

void process_add_mapping(Process *process, Object *object, const MappedCode *code);

/* Hands the mappings to the kernel, with what they tell of MPI's handles. */
void process_publish(Process *process, const Objects *objects);

#endif
