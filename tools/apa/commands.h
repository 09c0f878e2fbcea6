/* apa's commands. Each takes its own arguments, with its name first, and returns the exit code. */
#ifndef APA_TOOLS_COMMANDS_H
#define APA_TOOLS_COMMANDS_H

#include "kb/engine/knowledge.h"

#include <stdio.h>

#define EXIT_USAGE 2

int command_run(int argc, char **argv);
int command_attach(int argc, char **argv);
int command_report(int argc, char **argv);
int command_kb(int argc, char **argv);
int command_doctor(int argc, char **argv);

/* Prints one of apa's own errors, and returns `code`. */
int complain(int code, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    const char *operands, *summary;
    const GOptionEntry *entries, *more_entries;
    bool stops_at_operand; /* what follows the first operand is another program's */
} Syntax;

/* Leaves the operands, and returns their number; or complains and returns -1. */
int parse_options(const Syntax *syntax, int argc, char ***argv);

/* Adds the site's folder and then those of --kb. It fails only if one does not exist. */
bool add_knowledge(Knowledge *knowledge, char **folders, GError **error);

/* Prints the mistakes in the knowledge, if any, and says that those files are left out. */
void warn_of_mistakes(const Knowledge *knowledge);

/* Prints the user's text on `stream` so that it stays text. */
void print_safely(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
