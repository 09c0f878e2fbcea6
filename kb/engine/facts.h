/* The facts of one job, as an SQLite database in memory, and safe evaluation of rules over it. */
#ifndef APA_KB_FACTS_H
#define APA_KB_FACTS_H

#include "kb/base.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

/* The values of the column `part`, in the order of the wire format, and then NULL. */
extern const char *const part_names[];

typedef struct Facts Facts;

Facts *facts_new(void);
/* With a few made-up rows in every table, on which new rules are tried. */
Facts *facts_new_trial(void);

void facts_free(Facts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Facts, facts_free)

/*
 * Binds one value for each letter of `types`: i for int, l for int64_t, d for double (NaN is NULL)
 * and s for text (NULL is NULL).
 */
void statement_bind(sqlite3_stmt *statement, const char *types, ...);

/* Compiles apa's own `sql` once, and binds it. The statement stays the facts' own. */
sqlite3_stmt *facts_query(Facts *facts, const char *sql, const char *types, ...);

/* Runs a statement from facts_query() that returns no rows. */
#define FACTS_RUN(facts, ...) sqlite3_step(facts_query(facts, __VA_ARGS__))

/* Empties the tables, and keeps what has been compiled. */
void facts_clear(Facts *facts);

/* How many of SQLite's steps a rule's statement may take from now on. */
void facts_limit_steps(Facts *facts, int64_t steps);

/* The same for SQL that holds text from a rule: it can only read, and only for so long. */
sqlite3_stmt *facts_prepare_rule(Facts *facts, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Whether a rule's statement gave one more row. An error ends it too. */
bool facts_step_rule(Facts *facts, sqlite3_stmt *statement, GError **error);

/* Whether the last of those ran out of steps. */
bool facts_are_exhausted(const Facts *facts);

double facts_ranks(Facts *facts);
double facts_elapsed_s(Facts *facts);

/* The columns of a table or view, and what the schema says of one. */
GStrv facts_fields(Facts *facts, const char *view);
char *facts_describe_field(const char *field);

/* NaN for NULL. */
double facts_number(sqlite3_stmt *statement, int column);

#endif
