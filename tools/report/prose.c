#include "tools/report/prose.h"

#define COLUMNS 80

char *printable(const char *text, bool lines)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool shown = g_unichar_isprint(character) || (lines && character == '\n');
        g_string_append_unichar(safe, shown ? character : '?');
    }
    return g_string_free(safe, FALSE);
}

void paragraph(GString *out, const char *lead, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *text = printable(g_strdelimit(raw, "\n", ' '), false);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    long indent = (long)strlen(lead), column = indent;
    g_string_append(out, lead);
    for (char **word = words; *word; word++) {
        long width = g_utf8_strlen(*word, -1);
        if (column > indent && column + 1 + width >= COLUMNS) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent && width) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += width;
    }
    g_string_append_c(out, '\n');
}

const char *basis(bool measured)
{
    return measured ? "measured" : "estimated";
}

const char *verdict_name(Wire__Verdict verdict)
{
    return verdict == WIRE__VERDICT__CONFIRMED   ? "confirmed"
           : verdict == WIRE__VERDICT__SUSPECTED ? "suspected"
                                                 : "refuted";
}
