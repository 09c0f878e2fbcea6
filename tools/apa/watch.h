/*
 * What `run` and `attach` share. Only the agent keeps root's rights: this process becomes the
 * caller, hosts the aggregator, writes the job file and prints the diagnosis.
 */
#ifndef APA_TOOLS_WATCH_H
#define APA_TOOLS_WATCH_H

#include "aggregator/aggregator.h"
#include "aggregator/wire/channel.h"
#include "kb/engine/knowledge.h"

typedef struct {
    char *output;
    char **folders;
    char *phase;
    double budget_percent;
    int stacks;
    GOptionEntry entries[6];
} WatchOptions;

/* Sets the defaults, and the entries that parse into the options. */
void watch_options_init(WatchOptions *options);
void watch_options_clear(WatchOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WatchOptions, watch_options_clear)

typedef struct Watch Watch;

/* Without `keeps_file`, no job file is written. */
Watch *watch_new(const WatchOptions *options, bool keeps_file, GError **error);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

/* Returns when the agent follows `pid`. */
bool watch_start(Watch *watch, pid_t pid, bool running, GError **error);

/* The job has started for real: from now on there is a job file. */
void watch_begin(Watch *watch, const char *command);

/* Gets the agent's last summary, and returns the total. */
const Summary *watch_end(Watch *watch, int exit_code);

/* Prints the diagnosis on stderr. False if the job file could not be written. */
bool watch_print(Watch *watch);

#endif
