/* Merges the summaries that reach it, from wherever they come, and keeps the job file current. */
#ifndef APA_AGGREGATOR_H
#define APA_AGGREGATOR_H

#include "aggregator/store/job_file.h"

typedef struct {
    JobInfo info;
    Summary *total;
    JobFile *file;
    bool is_saved; /* the file holds all of `total` */
    bool has_ranks;
    size_t total_bytes, appended; /* in the file: the last total, and the summaries since */
    GError *error;                /* of the last attempt to write */
} Aggregator;

/*
 * Fails if `path` cannot be written. An earlier file there stays until a rank has been seen.
 * With no path, it only merges.
 */
Aggregator *aggregator_new(const char *path, GError **error);
void aggregator_free(Aggregator *aggregator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aggregator, aggregator_free)

/* A summary that cannot be saved now is saved with the next. */
void aggregator_receive(Aggregator *aggregator, const void *summary, size_t size);

/* Writes `info` and all that was received. */
void aggregator_save(Aggregator *aggregator);

#endif
