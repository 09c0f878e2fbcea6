#include "kb/engine/rule.h"

#include "kb/engine/expression.h"

const char *const measure_names[MEASURES + 1] = {"latency", "causes", "partner", NULL};

#define COMMON_KEYS "when? summary? advice? title? about? enabled? evidence? tests?"
const char cause_keys[] = "cause " COMMON_KEYS;
const char problem_keys[] = "problem " COMMON_KEYS " priority? group_by? threshold? lost_s? gain? "
                            "causes? suspect? measure? refines? refined_by?";

typedef struct {
    Document *document;
    Facts *trial;
    Rule *rule;
} Reading;

const char *rule_rows(const Rule *rule)
{
    return rule->is_cause ? "delays" : "losses";
}

const char *rule_result(const Rule *rule)
{
    return rule->is_cause ? "cause" : "finding";
}

char *measures_in_words(unsigned measures)
{
    GString *text = g_string_new(NULL);
    for (int bit = 0; bit < MEASURES; bit++)
        if (measures >> bit & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", measure_names[bit]);
    return g_string_free(text, FALSE);
}

static Node *key(const Reading *reading, const char *name)
{
    return document_get(reading->document, document_root(reading->document), name);
}

static void set_text(char **field, const char *text)
{
    if (!text)
        return;
    g_clear_pointer(field, g_ref_string_release);
    *field = g_ref_string_new(text);
}

static void read_sql(const Reading *reading, const char *name, char **field, const char *view)
{
    g_autofree char *sql =
        expression_read(reading->document, key(reading, name), reading->trial, view);
    set_text(field, sql);
}

/* Phrases and references are both a pair of texts. */
static void pair_free(gpointer pair)
{
    g_free(((char **)pair)[0]);
    g_free(((char **)pair)[1]);
    g_free(pair);
}

static void add_pair(GPtrArray *pairs, char *first, char *second)
{
    char *pair[] = {first, second};
    g_ptr_array_add(pairs, g_memdup2(pair, sizeof pair));
}

static void start_list(GPtrArray **field)
{
    g_clear_pointer(field, g_ptr_array_unref);
    *field = g_ptr_array_new_with_free_func(pair_free);
}

static void read_wording(const Reading *reading, const char *name, GPtrArray **field)
{
    Document *document = reading->document;
    const char *view = rule_result(reading->rule);
    Node *node = key(reading, name);
    if (!node)
        return;
    start_list(field);
    if (node->type != YAML_SEQUENCE_NODE) {
        add_pair(*field, NULL, template_read(document, node, reading->trial, view));
        return;
    }
    g_autoptr(GPtrArray) items = document_items(document, node);
    FOR_EACH (Node, item, items) {
        document_expect(document, item, "say when?");
        add_pair(
            *field,
            expression_read(document, document_get(document, item, "when"), reading->trial, view),
            template_read(document, document_get(document, item, "say"), reading->trial, view));
    }
    if (!items->len || document_get(document, items->pdata[items->len - 1], "when"))
        document_error(document, node, "`%s` must end in a wording with no `when`", name);
}

static void read_evidence(const Reading *reading)
{
    Document *document = reading->document;
    Node *node = key(reading, "evidence");
    g_autoptr(GPtrArray) labels = document_keys(document, node);
    if (node)
        start_list(&reading->rule->evidence);
    FOR_EACH (Node, label, labels) {
        const char *text = document_text(document, label);
        if (text)
            add_pair(reading->rule->evidence, g_strdup(text),
                     template_read(document, document_get(document, node, text), reading->trial,
                                   rule_result(reading->rule)));
    }
}

static void read_references(const Reading *reading, const char *name, GPtrArray **field)
{
    g_autoptr(GPtrArray) items = document_items(reading->document, key(reading, name));
    if (key(reading, name))
        start_list(field);
    FOR_EACH (Node, item, items) {
        const char *id = document_text(reading->document, item);
        if (id)
            add_pair(*field, g_strdup(id), document_where(reading->document, item));
    }
}

static void read_problem_keys(const Reading *reading)
{
    static const char *const groups[] = {"site", "function", NULL};
    Document *document = reading->document;
    Rule *rule = reading->rule;
    read_sql(reading, "suspect", &rule->suspect, "losses");
    read_sql(reading, "lost_s", &rule->lost_s, "losses");
    read_sql(reading, "gain", &rule->gain, "finding");
    read_references(reading, "causes", &rule->causes);
    read_references(reading, "refines", &rule->refines);
    read_references(reading, "refined_by", &rule->refined_by);
    rule->threshold = document_number(document, key(reading, "threshold"), 0, 1, rule->threshold);
    rule->priority =
        document_number(document, key(reading, "priority"), -1000, 1000, rule->priority);
    rule->by_function =
        document_choice(document, key(reading, "group_by"), groups, rule->by_function);
    g_autoptr(GPtrArray) measures = document_items(document, key(reading, "measure"));
    if (key(reading, "measure"))
        rule->measures = 0;
    FOR_EACH (Node, measure, measures)
        rule->measures |= 1U << document_choice(document, measure, measure_names, 0);
}

#define TEXTS(rule)                                                                                \
    {                                                                                              \
        &(rule)->id, &(rule)->title, &(rule)->about, &(rule)->where, &(rule)->when,                \
            &(rule)->suspect, &(rule)->lost_s, &(rule)->gain, NULL                                 \
    }
#define LISTS(rule)                                                                                \
    {                                                                                              \
        &(rule)->summary, &(rule)->advice, &(rule)->evidence, &(rule)->causes, &(rule)->refines,   \
            &(rule)->refined_by, NULL                                                              \
    }

static Rule *rule_new(bool is_cause, const Rule *original)
{
    const Rule fresh = {
        .is_cause = is_cause, .enabled = true, .measures = (1 << MEASURES) - 1, .threshold = 0.01};
    Rule *rule = g_new(Rule, 1);
    *rule = original ? *original : fresh;
    char **texts[] = TEXTS(rule);
    GPtrArray **lists[] = LISTS(rule);
    for (char ***text = texts; *text; text++)
        **text = **text ? g_ref_string_acquire(**text) : NULL;
    for (GPtrArray ***list = lists; *list; list++)
        **list = **list ? g_ptr_array_ref(**list) : g_ptr_array_new();
    rule->original = NULL;
    rule->parents = g_ptr_array_new();
    return rule;
}

Rule *rule_read(Document *document, Facts *trial, bool is_cause, const Rule *original)
{
    Reading reading = {document, trial, rule_new(is_cause, original)};
    Rule *rule = reading.rule;
    document_expect(document, document_root(document), is_cause ? cause_keys : problem_keys);
    Node *name = key(&reading, is_cause ? "cause" : "problem");
    const char *id = document_text(document, name);
    if (id && !g_regex_match_simple("^[a-z][a-z0-9_]*$", id, G_REGEX_DOLLAR_ENDONLY, 0))
        document_error(document, name, "an ID is lower-case letters, digits and _, not `%s`", id);
    g_autofree char *where = document_where(document, name);
    set_text(&rule->id, id ? id : "");
    set_text(&rule->where, where);
    set_text(&rule->title, original ? NULL : rule->id);
    set_text(&rule->title, document_text(document, key(&reading, "title")));
    set_text(&rule->about, document_text(document, key(&reading, "about")));
    rule->enabled = document_flag(document, key(&reading, "enabled"), rule->enabled);
    read_sql(&reading, "when", &rule->when, rule_rows(rule));
    read_wording(&reading, "summary", &rule->summary);
    read_wording(&reading, "advice", &rule->advice);
    read_evidence(&reading);
    if (!is_cause)
        read_problem_keys(&reading);
    return rule;
}

void rule_free(Rule *rule)
{
    while (rule) {
        char **texts[] = TEXTS(rule);
        GPtrArray **lists[] = LISTS(rule);
        for (char ***text = texts; *text; text++)
            g_clear_pointer(*text, g_ref_string_release);
        for (GPtrArray ***list = lists; *list; list++)
            g_ptr_array_unref(**list);
        g_ptr_array_unref(rule->parents);
        Rule *original = rule->original;
        g_free(rule);
        rule = original;
    }
}
