#include "kb/engine/facts.h"

#include <math.h>

#define STEPS_PER_CHECK 10000
#define MAX_RULE_STEPS 20000000
#define MAX_TRIAL_STEPS 1000000
#define MAX_PATTERN_BYTES 200
#define MAX_VALUE_BYTES (1 << 16)

static const char schema[] = {
#include "kb/engine/facts.sql.inc"
    , 0};

const char *const part_names[] = {
    "late_send",   "late_receive", "late_arrival", "late_barrier", "late_root", "late_input",
    "late_prefix", "late_window",  "transfer",     "unsplit",      NULL};

struct Facts {
    sqlite3 *db;
    GHashTable *statements; /* by the address of their text */
    GHashTable *rules;      /* the statements of rules, by their text */
    bool compiling_rule;
    int64_t most_steps, steps_left;
};

static int authorise(void *data, int action, const char *a, const char *b, const char *c,
                     const char *d)
{
    const Facts *facts = data;
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION;
    return reads || !facts->compiling_rule ? SQLITE_OK : SQLITE_DENY;
}

static int count_steps(void *data)
{
    Facts *facts = data;
    facts->steps_left -= STEPS_PER_CHECK;
    return facts->steps_left < 0;
}

static void finalise(gpointer statement)
{
    sqlite3_finalize(statement);
}

Facts *facts_new(void)
{
    Facts *facts = g_new0(Facts, 1);
    facts->statements = g_hash_table_new_full(NULL, NULL, NULL, finalise);
    facts->rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalise);
    facts->most_steps = MAX_RULE_STEPS;
    if (sqlite3_open(":memory:", &facts->db) || sqlite3_exec(facts->db, schema, NULL, NULL, NULL))
        g_error("cannot hold the facts: %s", sqlite3_errmsg(facts->db));
    sqlite3_limit(facts->db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_limit(facts->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_PATTERN_BYTES);
    /* A mistyped field in double quotes would otherwise pass for a string. */
    sqlite3_db_config(facts->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_set_authorizer(facts->db, authorise, facts);
    return facts;
}

Facts *facts_new_trial(void)
{
    Facts *facts = facts_new();
    facts->most_steps = MAX_TRIAL_STEPS;
    sqlite3_exec(facts->db,
                 "INSERT INTO job(ranks, elapsed_s) VALUES (4, 1);"
                 "INSERT INTO sites(site) VALUES (1), (2);"
                 "INSERT INTO site_parts(site, rank, seconds) VALUES (1, 0, 1), (1, 1, 1), "
                 "(2, 2, 1), (2, 3, 1);"
                 "INSERT INTO delays(site) SELECT site FROM site_parts;"
                 "INSERT INTO current_finding(loss) VALUES (1);"
                 "INSERT INTO current_cause(delay) VALUES (1)",
                 NULL, NULL, NULL);
    return facts;
}

static void reset(gpointer text, gpointer statement, gpointer unused)
{
    sqlite3_reset(statement);
}

void facts_clear(Facts *facts)
{
    g_hash_table_foreach(facts->statements, reset, NULL);
    g_hash_table_foreach(facts->rules, reset, NULL);
    FACTS_RUN(facts, "DELETE FROM job", "");
    FACTS_RUN(facts, "DELETE FROM sites", "");
    FACTS_RUN(facts, "DELETE FROM site_parts", "");
    FACTS_RUN(facts, "DELETE FROM waits", "");
    FACTS_RUN(facts, "DELETE FROM delays", "");
}

void facts_limit_steps(Facts *facts, int64_t steps)
{
    facts->most_steps = steps;
}

void facts_free(Facts *facts)
{
    g_hash_table_unref(facts->rules);
    g_hash_table_unref(facts->statements);
    sqlite3_close(facts->db);
    g_free(facts);
}

static void bind_values(sqlite3_stmt *statement, const char *types, va_list values)
{
    for (int at = 0; types[at]; at++) {
        if (types[at] == 's')
            sqlite3_bind_text(statement, at + 1, va_arg(values, const char *), -1,
                              SQLITE_TRANSIENT);
        else if (types[at] == 'd')
            sqlite3_bind_double(statement, at + 1, va_arg(values, double));
        else if (types[at] == 'l')
            sqlite3_bind_int64(statement, at + 1, va_arg(values, int64_t));
        else
            sqlite3_bind_int(statement, at + 1, va_arg(values, int));
    }
}

void statement_bind(sqlite3_stmt *statement, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    bind_values(statement, types, values);
    va_end(values);
}

sqlite3_stmt *facts_query(Facts *facts, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(facts->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v2(facts->db, sql, -1, &statement, NULL))
            g_error("%s: %s", sql, sqlite3_errmsg(facts->db));
        g_hash_table_insert(facts->statements, (gpointer)sql, statement);
    }
    sqlite3_reset(statement);
    va_list values;
    va_start(values, types);
    bind_values(statement, types, values);
    va_end(values);
    return statement;
}

sqlite3_stmt *facts_prepare_rule(Facts *facts, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *sql = g_strdup_vprintf(format, values);
    va_end(values);
    facts->steps_left = facts->most_steps;
    sqlite3_stmt *known = g_hash_table_lookup(facts->rules, sql);
    if (known) {
        sqlite3_reset(known);
        return known;
    }
    g_autoptr(sqlite3_stmt) statement = NULL;
    const char *rest = NULL;
    facts->compiling_rule = true;
    int status = sqlite3_prepare_v2(facts->db, sql, -1, &statement, &rest);
    facts->compiling_rule = false;
    if (status != SQLITE_OK)
        (void)FAIL(error, "%s", sqlite3_errmsg(facts->db));
    else if (*rest)
        (void)FAIL(error, "expected one SQL expression, with no semicolon");
    else
        g_hash_table_insert(facts->rules, g_steal_pointer(&sql),
                            known = g_steal_pointer(&statement));
    return known;
}

bool facts_step_rule(Facts *facts, sqlite3_stmt *statement, GError **error)
{
    sqlite3_progress_handler(facts->db, STEPS_PER_CHECK, count_steps, facts);
    int status = sqlite3_step(statement);
    sqlite3_progress_handler(facts->db, 0, NULL, NULL);
    if (status == SQLITE_INTERRUPT)
        return FAIL(error, "it does not end: it was stopped after %" G_GINT64_FORMAT " steps",
                    facts->most_steps);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return FAIL(error, "%s", sqlite3_errmsg(facts->db));
    return status == SQLITE_ROW;
}

bool facts_are_exhausted(const Facts *facts)
{
    return facts->steps_left < 0;
}

static double job_number(Facts *facts, int column)
{
    sqlite3_stmt *job = facts_query(facts, "SELECT ranks, elapsed_s FROM job", "");
    return sqlite3_step(job) == SQLITE_ROW ? facts_number(job, column) : NAN;
}

double facts_ranks(Facts *facts)
{
    return job_number(facts, 0);
}

double facts_elapsed_s(Facts *facts)
{
    return job_number(facts, 1);
}

GStrv facts_fields(Facts *facts, const char *view)
{
    sqlite3_stmt *shape = facts_prepare_rule(facts, NULL, "SELECT * FROM %s", view);
    GStrv fields = g_new0(char *, sqlite3_column_count(shape) + 1);
    for (int column = 0; column < sqlite3_column_count(shape); column++)
        fields[column] = g_strdup(sqlite3_column_name(shape, column));
    return fields;
}

char *facts_describe_field(const char *field)
{
    g_autofree char *pattern = g_strdup_printf("^ +%s\\b.*?-- (.*)$", field);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, schema, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

double facts_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}
