#include "kb/engine/rule_test.h"

#include "kb/engine/wording.h"

typedef struct {
    const Rule *rule;
    Document *document;
    Facts *facts;
    Node *test, *given;
} Test;

/* A row of `view` as SQL, with the values that the test gives and NULL for the rest. */
static char *row_of(const Test *test, const char *view)
{
    g_auto(GStrv) fields = facts_fields(test->facts, view);
    GString *row = g_string_new("(SELECT ");
    for (char **field = fields; *field; field++) {
        Node *node = document_get(test->document, test->given, *field);
        const char *text = document_text(test->document, node);
        char *end = NULL;
        double number = text ? g_ascii_strtod(text, &end) : 0;
        if (text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
            (!*text || !g_ascii_strcasecmp(text, "null") || g_str_equal(text, "~")))
            text = NULL;
        char *value =
            text && *text && !*end ? sqlite3_mprintf("%.17g", number) : sqlite3_mprintf("%Q", text);
        g_string_append_printf(row, "%s%s AS %s", field == fields ? "" : ", ", value, *field);
        sqlite3_free(value);
    }
    g_string_append_printf(row, ") AS %s", view);
    return g_string_free(row, FALSE);
}

/* The fields of the rule's rows and of its result, as keys that may be left out. */
static char *fields_of(const Test *test)
{
    g_auto(GStrv) rows = facts_fields(test->facts, rule_rows(test->rule));
    g_auto(GStrv) result = facts_fields(test->facts, rule_result(test->rule));
    g_autofree char *joined = g_strjoinv("? ", rows);
    GString *keys = g_string_new(joined);
    for (char **field = result; *field; field++)
        if (!g_strv_contains((const char *const *)rows, *field))
            g_string_append_printf(keys, "? %s", *field);
    return g_string_free(g_string_append_c(keys, '?'), FALSE);
}

static void check_match(const Test *test, bool expected, GError **error)
{
    g_autofree char *row = row_of(test, rule_rows(test->rule));
    sqlite3_stmt *query = facts_prepare_rule(test->facts, error, "SELECT 1 FROM %s WHERE (%s\n)",
                                             row, test->rule->when);
    bool matches = query && facts_step_rule(test->facts, query, error);
    if (!*error && matches != expected)
        (void)FAIL(error, "`when` is %s", matches ? "true" : "not true");
}

static void check_words(const Test *test, const char *expected, GError **error)
{
    g_autofree char *row = row_of(test, rule_result(test->rule));
    g_autofree char *summary = wording_fill(test->facts, row, test->rule->summary, error);
    g_autofree char *advice =
        summary ? wording_fill(test->facts, row, test->rule->advice, error) : NULL;
    if (advice && !strstr(summary, expected) && !strstr(advice, expected))
        (void)FAIL(error, "`%s` is not in: %s %s", expected, summary, advice);
}

static void run_test(Test *test, bool run)
{
    Document *document = test->document;
    g_autofree char *fields = fields_of(test);
    bool sound = document_expect(document, test->test, "facts matches says?");
    test->given = document_get(document, test->test, "facts");
    sound &= test->given && document_expect(document, test->given, fields);
    bool matches = document_flag(document, document_get(document, test->test, "matches"), false);
    const char *says = document_text(document, document_get(document, test->test, "says"));
    if (!sound || !run)
        return;
    g_autoptr(GError) error = NULL;
    check_match(test, matches, &error);
    if (says && !error)
        check_words(test, says, &error);
    if (error)
        document_error(document, test->test, "this test fails: %s", error->message);
}

unsigned rule_test(const Rule *rule, Document *document, Facts *trial, bool run)
{
    g_autoptr(GPtrArray) tests =
        document_items(document, document_get(document, document_root(document), "tests"));
    FOR_EACH (Node, test, tests)
        run_test(&(Test){rule, document, trial, test}, run);
    return tests->len;
}
