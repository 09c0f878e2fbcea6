/* Runs programs for tests and benchmarks, and reads what they print. */
#ifndef APA_TESTS_COMMAND_H
#define APA_TESTS_COMMAND_H

#include "kb/base.h"

#include <jansson.h>

/*
 * A command is a line for bash. It runs in the current folder, finds apa on PATH, the programs of
 * tests/programs in $PROGRAMS and the repository in $SOURCE.
 */
void commands_prepare(void);

typedef struct {
    char *out, *err;
    int status; /* as wait() gives it */
    int code;   /* as a shell gives it */
    double seconds;
} Outcome;

Outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* Starts a command that replaces its shell, with its output in the files `out` and `err`. */
GPid shell_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
Outcome shell_finish(GPid pid);

/* Of one level, as GPids. */
GArray *children_of(GPid pid);

/* A child of `pid` that runs `name`, or 0. */
GPid child_named(GPid pid, const char *name);

/* A new empty folder becomes the current one; leaving removes it. */
void scratch_enter(void);
void scratch_leave(void);

/* The first JSON value in `text`, or NULL. */
json_t *json_in(const char *text);
json_t *report_of(const char *job_file);

/* Along a path such as "findings.0.site.line". What is absent or null gives NULL, NaN or "". */
json_t *json_at(json_t *root, const char *path);
double number_at(json_t *root, const char *path);
const char *text_at(json_t *root, const char *path);

#endif
