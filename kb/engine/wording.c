#include "kb/engine/wording.h"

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

typedef char *Format(double value);

/* Cuts a format's name off the end of `expression`. */
static Format *take_format(char *expression)
{
    static const struct {
        const char *suffix;
        Format *format;
    } formats[] = {
        {":percent", words_percent},
        {":seconds", words_seconds},
        {":bytes", words_bytes},
        {":count", words_count},
    };
    for (size_t at = 0; at < G_N_ELEMENTS(formats); at++)
        if (g_str_has_suffix(expression, formats[at].suffix)) {
            *strrchr(expression, ':') = '\0';
            return formats[at].format;
        }
    return NULL;
}

static char *evaluate(Facts *facts, const char *view, char *expression, GError **error)
{
    Format *format = take_format(expression);
    g_autoptr(GError) failure = NULL;
    g_autoptr(sqlite3_stmt) query =
        facts_prepare_rule(facts, &failure, "SELECT (%s\n) FROM %s", expression, view);
    bool found = query && facts_step_rule(facts, query, &failure);
    if (failure) {
        (void)FAIL(error, "in {%s}: %s", expression, failure->message);
        return NULL;
    }
    if (!found || sqlite3_column_type(query, 0) == SQLITE_NULL)
        return g_strdup("(not measured)");
    return format ? format(sqlite3_column_double(query, 0))
                  : g_strdup((const char *)sqlite3_column_text(query, 0));
}

char *template_fill(Facts *facts, const char *view, const char *template, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *open; (open = strchr(template, '{'));) {
        const char *close = strchr(open, '}');
        if (!close) {
            (void)FAIL(error, "a { has no matching }");
            return NULL;
        }
        g_autofree char *expression = g_strndup(open + 1, close - open - 1);
        g_autofree char *value = evaluate(facts, view, expression, error);
        if (!value)
            return NULL;
        g_string_append(g_string_append_len(text, template, open - template), value);
        template = close + 1;
    }
    return g_strchomp(g_strconcat(text->str, template, NULL));
}
