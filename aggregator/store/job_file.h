/* The job file: an SQLite database with a job's description and its summaries. */
#ifndef APA_STORE_JOB_FILE_H
#define APA_STORE_JOB_FILE_H

#include "aggregator/summary/summary.h"

#define JOB_FILE_VERSION 2
#define NO_EXIT_CODE (-1)

typedef struct {
    char *id, *command;
    double start_unix_s, wall_s;
    int exit_code;
    bool complete; /* the job has ended, and the file holds all that was measured */
} JobInfo;

void job_info_clear(JobInfo *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobInfo, job_info_clear)

typedef struct JobFile JobFile;

/* Starts a file beside `path`. Whatever is at `path` stays until job_file_publish(). */
JobFile *job_file_create(const char *path, GError **error);

bool job_file_would_replace(const JobFile *file);
bool job_file_publish(JobFile *file, GError **error);

/* Adds a packed summary in one transaction; if it `is_total`, in place of all before it. */
bool job_file_write(JobFile *file, const JobInfo *info, GBytes *summary, bool is_total,
                    GError **error);

/* A file that was never published is removed. */
void job_file_close(JobFile *file);

/* Reads a file, also one that is being written, with every summary merged into `total`. */
bool job_file_read(const char *path, JobInfo *info, Summary *total, GError **error);

#endif
