#include "kb/engine/wording.h"

#include "kb/engine/nearest.h"

#include <math.h>

char *words_percent(double share)
{
    return g_strdup_printf(share > 0 && share < 0.0095 ? "%.2f%%" : "%.0f%%", 100 * share);
}

char *words_seconds(double seconds)
{
    if (seconds >= 99.95)
        return g_strdup_printf("%.0f s", seconds);
    if (seconds >= 0.9995 || seconds == 0)
        return g_strdup_printf("%.1f s", seconds);
    if (seconds >= 0.0009995)
        return g_strdup_printf("%.3g ms", seconds * 1e3);
    return g_strdup_printf("%.3g us", seconds * 1e6);
}

char *words_bytes(double bytes)
{
    return g_format_size((guint64)llround(CLAMP(bytes, 0, 1e18)));
}

char *words_count(double count)
{
    return g_strdup_printf("%.0f", count);
}

char *words_ranks(const GArray *ranks)
{
    const int *rank = (const int *)(void *)ranks->data;
    GString *text = g_string_new(NULL);
    for (guint first = 0, last; first < ranks->len; first = last + 1) {
        for (last = first; last + 1 < ranks->len && rank[last + 1] == rank[last] + 1;)
            last++;
        g_string_append_printf(text, first ? ",%d" : "%d", rank[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", rank[last]);
    }
    return g_string_free(text, FALSE);
}

char *words_subject(const GArray *ranks, const char *one, const char *several)
{
    g_autofree char *list = words_ranks(ranks);
    return ranks->len ? g_strdup_printf("%s %s", ranks->len == 1 ? one : several, list) : NULL;
}

void template_piece_clear(TemplatePiece *piece)
{
    g_free(piece->text);
    g_free(piece->expression);
}

/* Cuts a format's name off the end of the expression. */
static bool take_format(TemplatePiece *piece, GError **error)
{
    static const char *const names[] = {"percent", "seconds", "bytes", "count", NULL};
    static char *(*const formats[])(double) = {words_percent, words_seconds, words_bytes,
                                               words_count};
    char *colon = strrchr(piece->expression, ':');
    if (!colon || strpbrk(colon, "'\")"))
        return true;
    *colon = '\0';
    const char *name = g_strstrip(colon + 1);
    for (size_t at = 0; names[at]; at++)
        if (!g_ascii_strcasecmp(name, names[at]))
            piece->format = formats[at];
    return piece->format || FAIL(error, "there is no format `%s`; did you mean `%s`?", name,
                                 nearest_name(name, names));
}

const char *template_next(const char *template, TemplatePiece *piece, GError **error)
{
    const char *open = strchrnul(template, '{'), *close = strchr(open, '}');
    piece->text = g_strndup(template, open - template);
    if (*open && !close)
        (void)FAIL(error, "a { has no matching }");
    if (!close)
        return NULL;
    piece->expression = g_strndup(open + 1, close - open - 1);
    take_format(piece, error);
    return close + 1;
}

/* NULL where the value is, and on an error. */
static sqlite3_stmt *evaluate(Facts *facts, const char *view, const char *sql, GError **error)
{
    sqlite3_stmt *query = facts_prepare_rule(facts, error, "SELECT (%s\n) FROM %s", sql, view);
    bool found = query && facts_step_rule(facts, query, error);
    return found && sqlite3_column_type(query, 0) != SQLITE_NULL ? query : NULL;
}

static char *template_fill(Facts *facts, const char *view, const char *template, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (template && !*error) {
        g_auto(TemplatePiece) piece = {0};
        template = template_next(template, &piece, error);
        g_string_append(text, piece.text);
        if (!piece.expression || *error)
            break;
        sqlite3_stmt *value = evaluate(facts, view, piece.expression, error);
        g_autofree char *formatted =
            value && piece.format ? piece.format(sqlite3_column_double(value, 0)) : NULL;
        g_string_append(text, formatted ? formatted
                              : value   ? (const char *)sqlite3_column_text(value, 0)
                                        : "(not measured)");
    }
    return *error ? NULL : g_strdup(g_strchomp(text->str));
}

char *wording_fill(Facts *facts, const char *view, const GPtrArray *phrases, GError **error)
{
    FOR_EACH (const Phrase, phrase, phrases) {
        sqlite3_stmt *holds = phrase->key ? evaluate(facts, view, phrase->key, error) : NULL;
        if (*error || !phrase->key || (holds && sqlite3_column_double(holds, 0)))
            return template_fill(facts, view, phrase->text, error);
    }
    return g_strdup("");
}

bool rule_word(const Rule *rule, Facts *facts, char **summary, char **advice, GPtrArray **evidence,
               GError **error)
{
    const char *view = rule_result(rule);
    *evidence = g_ptr_array_new_with_free_func(g_free);
    if (!(*summary = wording_fill(facts, view, rule->summary, error)) ||
        !(*advice = wording_fill(facts, view, rule->advice, error)))
        return false;
    FOR_EACH (const Phrase, phrase, rule->evidence) {
        g_ptr_array_add(*evidence, g_strdup(phrase->key));
        g_ptr_array_add(*evidence, template_fill(facts, view, phrase->text, error));
    }
    return !*error;
}
