#include "kb/engine/facts.h"

#include <math.h>

#define STEPS_PER_CHECK 10000
#define MAX_RULE_STEPS 50000000
#define MAX_VALUE_BYTES (1 << 16)

static const char schema[] = {
#include "kb/engine/facts.sql.inc"
    , 0};

struct Facts {
    sqlite3 *db;
    GHashTable *statements; /* by the address of their text */
    bool compiling_rule;
    int64_t steps_left;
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
    if (sqlite3_open(":memory:", &facts->db) || sqlite3_exec(facts->db, schema, NULL, NULL, NULL))
        g_error("cannot hold the facts: %s", sqlite3_errmsg(facts->db));
    sqlite3_limit(facts->db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    /* A mistyped field in double quotes would otherwise pass for a string. */
    sqlite3_db_config(facts->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_set_authorizer(facts->db, authorise, facts);
    return facts;
}

void facts_free(Facts *facts)
{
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
    g_autoptr(sqlite3_stmt) statement = NULL;
    const char *rest = NULL;
    facts->compiling_rule = true;
    int status = sqlite3_prepare_v2(facts->db, sql, -1, &statement, &rest);
    facts->compiling_rule = false;
    facts->steps_left = MAX_RULE_STEPS;
    if (status != SQLITE_OK)
        (void)FAIL(error, "%s", sqlite3_errmsg(facts->db));
    else if (*rest)
        (void)FAIL(error, "expected one SQL expression, with no semicolon");
    else
        return g_steal_pointer(&statement);
    return NULL;
}

bool facts_step_rule(Facts *facts, sqlite3_stmt *statement, GError **error)
{
    sqlite3_progress_handler(facts->db, STEPS_PER_CHECK, count_steps, facts);
    int status = sqlite3_step(statement);
    sqlite3_progress_handler(facts->db, 0, NULL, NULL);
    if (status == SQLITE_INTERRUPT)
        return FAIL(error, "it took more than %d steps", MAX_RULE_STEPS);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        return FAIL(error, "%s", sqlite3_errmsg(facts->db));
    return status == SQLITE_ROW;
}

double facts_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}
