#include "kb/engine/expression.h"

#include "kb/engine/api.h"
#include "kb/engine/nearest.h"
#include "kb/engine/wording.h"

#define MOST_UNKNOWN_FIELDS 20
#define NO_COLUMN "no such column: "

static void report_field(Document *document, Node *node, Facts *facts, const char *view,
                         const char *name)
{
    g_auto(GStrv) fields = facts_fields(facts, view);
    const char *dot = strrchr(name, '.');
    document_error_at(document, node, name,
                      "`%s` has no field `%s`; did you mean `%s`? Text goes in single quotes, and "
                      "`apa kb fields` lists the fields",
                      view, name, nearest_name(dot ? dot + 1 : name, (const char *const *)fields));
}

static bool has_word(const char *sql, const char *words)
{
    g_autofree char *pattern = g_strdup_printf("\\b(%s)\\b", words);
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS, 0);
}

static void report(Document *document, Node *node, const char *sql, const GError *error)
{
    const char *hint = "";
    if (has_word(sql, "insert|update|delete|drop|create|alter|attach|pragma|vacuum"))
        hint = "; a rule may only read, and cannot write";
    else if (has_word(sql, "with") && strstr(error->message, "not authorized"))
        hint = "; recursion is not allowed, as it might never end";
    document_error(document, node, "%s%s", error->message, hint);
}

/* A rule that compares `part` or `role` with a value that they never have would never match. */
static void check_values(Document *document, Node *node, const char *sql)
{
    g_autoptr(GRegex) regex =
        g_regex_new("\\b(part|role)\\s*([=!<>]+\\s*'[^']*'|(?:not\\s+)?in\\s*\\([^)]*)",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, sql, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *field = g_match_info_fetch(match, 1), *list = g_match_info_fetch(match, 2);
        const char *const *names = g_ascii_strcasecmp(field, "part") ? role_names : part_names;
        g_auto(GStrv) pieces = g_strsplit(list, "'", -1);
        for (char **value = pieces + 1; value[-1] && *value; value += 2)
            if (!g_strv_contains(names, *value))
                document_error(document, node, "`%s` is never '%s'; did you mean '%s'?", field,
                               *value, nearest_name(*value, names));
    }
}

/* SQLite stops at the first unknown field, so each is lent a column, to get on to the next. */
static bool check(Document *document, Node *node, Facts *facts, const char *view, const char *sql)
{
    g_autoptr(GString) lent = g_string_new("NULL");
    if (strchr(sql, '\''))
        check_values(document, node, sql);
    for (int unknown = 0; unknown < MOST_UNKNOWN_FIELDS; unknown++) {
        g_autoptr(GError) error = NULL;
        sqlite3_stmt *query = facts_prepare_rule(
            facts, &error, "SELECT 1 FROM %s, (SELECT %s) WHERE (%s\n)", view, lent->str, sql);
        while (query && facts_step_rule(facts, query, &error))
            continue;
        if (!error || (query && !facts_are_exhausted(facts)))
            return !unknown;
        if (!g_str_has_prefix(error->message, NO_COLUMN)) {
            report(document, node, sql, error);
            break;
        }
        const char *name = error->message + strlen(NO_COLUMN);
        report_field(document, node, facts, view, name);
        if (strpbrk(name, ".\""))
            break;
        g_string_append_printf(lent, ", NULL AS \"%s\"", name);
    }
    return false;
}

char *expression_read(Document *document, Node *node, Facts *trial, const char *view)
{
    const char *sql = document_text(document, node);
    return sql && check(document, node, trial, view, sql) ? g_strdup(sql) : NULL;
}

char *template_read(Document *document, Node *node, Facts *trial, const char *view)
{
    const char *text = document_text(document, node);
    for (const char *rest = text; rest;) {
        g_autoptr(GError) error = NULL;
        g_auto(TemplatePiece) piece = {0};
        rest = template_next(rest, &piece, &error);
        if (error)
            document_error(document, node, "%s", error->message);
        else if (piece.expression)
            check(document, node, trial, view, piece.expression);
    }
    return g_strdup(text);
}
