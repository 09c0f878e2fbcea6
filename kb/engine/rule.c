#include "kb/engine/rule.h"

#include "kb/engine/wording.h"

static char *read_expression(Document *document, Facts *facts, const char *key, const char *view)
{
    Node *node = document_get(document, document_root(document), key);
    const char *text = document_text(document, node);
    if (!text)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) query =
        facts_prepare_rule(facts, &error, "SELECT (%s\n) FROM %s", text, view);
    if (!query)
        document_error(document, node, "in `%s`: %s", key, error->message);
    return query ? g_strdup(text) : NULL;
}

static char *read_template(Document *document, Facts *facts, const char *key, const char *view)
{
    Node *node = document_get(document, document_root(document), key);
    const char *text = document_text(document, node);
    g_autoptr(GError) error = NULL;
    g_autofree char *filled = text ? template_fill(facts, view, text, &error) : NULL;
    if (error)
        document_error(document, node, "%s", error->message);
    return g_strdup(text);
}

/* A row of `view` as SQL, with the values that a test gives and NULL for the rest. */
static char *test_row(Document *document, Facts *facts, Node *given, const char *view)
{
    g_autoptr(sqlite3_stmt) shape = facts_prepare_rule(facts, NULL, "SELECT * FROM %s", view);
    g_autoptr(GString) keys = g_string_new(NULL);
    GString *row = g_string_new("SELECT ");
    for (int column = 0; column < sqlite3_column_count(shape); column++) {
        const char *name = sqlite3_column_name(shape, column);
        const char *text = document_text(document, document_get(document, given, name));
        char *end = NULL;
        double number = text ? g_ascii_strtod(text, &end) : 0;
        char *value = text && *text && !*end ? sqlite3_mprintf("%!.17g", number)
                                             : sqlite3_mprintf("%Q", text);
        g_string_append_printf(row, "%s%s AS %s", column ? ", " : "", value, name);
        g_string_append_printf(keys, "%s%s?", column ? " " : "", name);
        sqlite3_free(value);
    }
    return g_string_free(row, !document_expect(document, given, keys->str));
}

static void run_test(Document *document, Facts *facts, const Rule *rule, Node *test,
                     const char *view)
{
    static const char *const answers[] = {"false", "true", NULL};
    if (!document_expect(document, test, "facts matches"))
        return;
    int expected = document_choice(document, document_get(document, test, "matches"), answers, -1);
    g_autofree char *row = test_row(document, facts, document_get(document, test, "facts"), view);
    if (!row || expected < 0 || !rule->when)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) query = facts_prepare_rule(
        facts, &error, "SELECT 1 FROM (%s) AS %s WHERE (%s\n)", row, view, rule->when);
    bool matches = query && facts_step_rule(facts, query, &error);
    if (error)
        document_error(document, test, "this test cannot run: %s", error->message);
    else if (matches != expected)
        document_error(document, test, "this test fails: `when` is %s", answers[matches]);
}

static void read_problem_keys(Document *document, Facts *facts, Rule *rule)
{
    static const char *const groups[] = {"site", "function", NULL};
    Node *root = document_root(document);
    const char *title = document_text(document, document_get(document, root, "title"));
    rule->title = g_strdup(title ? title : rule->id);
    rule->gain = read_expression(document, facts, "gain", "finding");
    rule->causes = document_texts(document, document_get(document, root, "causes"));
    rule->threshold =
        document_number(document, document_get(document, root, "threshold"), 0, 1, 0.01);
    rule->priority =
        document_number(document, document_get(document, root, "priority"), -1000, 1000, 0);
    rule->by_function =
        document_choice(document, document_get(document, root, "group_by"), groups, 0);
}

Rule *rule_read(Document *document, Facts *facts, bool is_cause)
{
    Node *root = document_root(document);
    document_expect(document, root,
                    is_cause ? "cause when summary advice tests?"
                             : "problem when summary advice title? priority? group_by? "
                               "threshold? gain? causes? tests?");
    Node *name = document_get(document, root, is_cause ? "cause" : "problem");
    const char *id = document_text(document, name);
    if (id && !g_regex_match_simple("^[a-z][a-z0-9_]*$", id, G_REGEX_DOLLAR_ENDONLY, 0))
        document_error(document, name, "an ID is lower-case letters, digits and _, not `%s`", id);
    const char *rows = is_cause ? "delays" : "losses", *result = is_cause ? "cause" : "finding";
    Rule *rule = g_new0(Rule, 1);
    rule->id = g_strdup(id ? id : "");
    rule->is_cause = is_cause;
    rule->when = read_expression(document, facts, "when", rows);
    rule->summary = read_template(document, facts, "summary", result);
    rule->advice = read_template(document, facts, "advice", result);
    if (!is_cause)
        read_problem_keys(document, facts, rule);
    g_autoptr(GPtrArray) tests = document_items(document, document_get(document, root, "tests"));
    FOR_EACH (Node, test, tests)
        run_test(document, facts, rule, test, rows);
    return rule;
}

void rule_free(Rule *rule)
{
    g_free(rule->id);
    g_free(rule->title);
    g_free(rule->when);
    g_free(rule->gain);
    g_free(rule->summary);
    g_free(rule->advice);
    g_strfreev(rule->causes);
    g_free(rule);
}
