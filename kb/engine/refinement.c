#include "kb/engine/refinement.h"

G_GNUC_PRINTF(4, 5)
static void refuse(Knowledge *knowledge, Rule *rule, const Reference *at, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_string_append_printf(knowledge->mistakes, "%s: %s\n", at->where, message);
    rule->is_broken = true;
}

static void check_references(Knowledge *knowledge, Rule *rule, const GPtrArray *references,
                             bool to_causes)
{
    FOR_EACH (const Reference, reference, references) {
        const Rule *other = knowledge_rule(knowledge, reference->id);
        if (!other)
            refuse(knowledge, rule, reference, "no file defines the %s `%s`; did you mean `%s`?",
                   to_causes ? "cause" : "problem", reference->id,
                   knowledge_nearest(knowledge, reference->id));
        else if (other->is_cause != to_causes)
            refuse(knowledge, rule, reference, "`%s` is a %s, not a %s", other->id,
                   to_causes ? "problem" : "cause", to_causes ? "cause" : "problem");
    }
}

static void add_parent(Rule *rule, Rule *parent)
{
    if (rule && parent && !rule->is_cause && !parent->is_cause &&
        !g_ptr_array_find(rule->parents, parent, NULL))
        g_ptr_array_add(rule->parents, parent);
}

static void find_parents(const Knowledge *knowledge)
{
    FOR_EACH (Rule, rule, knowledge->rules)
        g_ptr_array_set_size(rule->parents, 0);
    FOR_EACH (Rule, rule, knowledge->rules) {
        FOR_EACH (const Reference, parent, rule->refines)
            add_parent(rule, knowledge_rule(knowledge, parent->id));
        FOR_EACH (const Reference, child, rule->refined_by)
            add_parent(knowledge_rule(knowledge, child->id), rule);
    }
}

/* Whether `rule` is `ancestor`, or refines it in any number of steps. */
static bool descends(const Rule *rule, const Rule *ancestor)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    if (rule)
        g_ptr_array_add(found, (gpointer)rule);
    FOR_EACH (const Rule, next, found) {
        if (next == ancestor)
            return true;
        FOR_EACH (Rule, parent, next->parents)
            if (g_hash_table_add(seen, parent))
                g_ptr_array_add(found, parent);
    }
    return false;
}

/* An amendment answers only for the references that it gives itself. */
static bool is_own(const Rule *rule, const GPtrArray *references)
{
    return !rule->original ||
           (references != rule->original->refines && references != rule->original->refined_by);
}

static void check_rule(Knowledge *knowledge, Rule *rule)
{
    check_references(knowledge, rule, rule->causes, true);
    check_references(knowledge, rule, rule->refines, false);
    check_references(knowledge, rule, rule->refined_by, false);
    FOR_EACH (const Reference, parent, rule->refines)
        if (is_own(rule, rule->refines) && descends(knowledge_rule(knowledge, parent->id), rule))
            refuse(knowledge, rule, parent, "a cycle: `%s` would refine itself, through `%s`",
                   rule->id, parent->id);
    FOR_EACH (const Reference, child, rule->refined_by)
        if (is_own(rule, rule->refined_by) && descends(rule, knowledge_rule(knowledge, child->id)))
            refuse(knowledge, rule, child, "a cycle: `%s` would refine itself, through `%s`",
                   rule->id, child->id);
}

/* A broken amendment gives way to its original. Returns whether any rule went. */
static bool drop_broken(Knowledge *knowledge)
{
    bool dropped = false;
    for (guint at = knowledge->rules->len; at--;) {
        Rule *rule = knowledge->rules->pdata[at];
        if (!rule->is_broken)
            continue;
        Rule *original = g_steal_pointer(&rule->original);
        g_ptr_array_remove_index(knowledge->rules, at);
        if (original)
            g_ptr_array_add(knowledge->rules, original);
        dropped = true;
    }
    return dropped;
}

static int compare_rules(gconstpointer a, gconstpointer b)
{
    const Rule *first = *(Rule *const *)a, *second = *(Rule *const *)b;
    if (first->priority != second->priority)
        return COMPARE(second->priority, first->priority);
    return first->layer != second->layer ? COMPARE(second->layer, first->layer)
                                         : strcmp(first->id, second->id);
}

static bool has_child_from(const GPtrArray *rules, guint from, const Rule *parent)
{
    for (guint at = from; at < rules->len; at++)
        if (g_ptr_array_find(((Rule *)rules->pdata[at])->parents, parent, NULL))
            return true;
    return false;
}

/* By priority, but no rule before one that refines it. */
static void order_rules(GPtrArray *rules)
{
    g_ptr_array_sort(rules, compare_rules);
    for (guint done = 0; done < rules->len; done++) {
        guint next = done;
        while (next + 1 < rules->len && has_child_from(rules, done, rules->pdata[next]))
            next++;
        g_ptr_array_insert(rules, (gint)done, g_ptr_array_steal_index(rules, next));
    }
}

void knowledge_link(Knowledge *knowledge)
{
    find_parents(knowledge);
    FOR_EACH (Rule, rule, knowledge->rules)
        if (rule->changed_in == knowledge->layers)
            check_rule(knowledge, rule);
    /* Without its parent's condition, a rule would match more than its author meant. */
    while (drop_broken(knowledge))
        FOR_EACH (Rule, rule, knowledge->rules)
            FOR_EACH (const Reference, parent, rule->refines)
                rule->is_broken |= !knowledge_rule(knowledge, parent->id);
    find_parents(knowledge);
    order_rules(knowledge->rules);
}
