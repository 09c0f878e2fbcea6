#include "kb/engine/knowledge.h"

#define SHIPPED "share/apa/kb"
#define MAX_FOLDER_DEPTH 8

char *installed_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(program ? program : "/", "..", "..", relative, NULL);
    return g_canonicalize_filename(path, "/");
}

const Rule *knowledge_rule(const Knowledge *knowledge, const char *id)
{
    FOR_EACH (const Rule, rule, knowledge->rules)
        if (g_str_equal(rule->id, id))
            return rule;
    return NULL;
}

static void read_detection(Detection *detection, Document *document)
{
    Node *root = document_root(document), *node = document_get(document, root, "detection");
    if (!document_expect(document, root, "detection") ||
        !document_expect(document, node, "min_wait_s? phase_share? merge_gap_s? slice_s?"))
        return;
#define READ(key, low, high)                                                                       \
    detection->key =                                                                               \
        document_number(document, document_get(document, node, #key), low, high, detection->key)
    READ(min_wait_s, 1e-6, 1);
    READ(phase_share, 0, 1);
    READ(merge_gap_s, 0.01, 3600);
    READ(slice_s, 0.05, 3600);
#undef READ
}

static void add_rule(Knowledge *knowledge, Document *document, Rule *rule)
{
    const Rule *earlier = knowledge_rule(knowledge, rule->id);
    rule->layer = knowledge->layers;
    if (earlier && earlier->layer == rule->layer)
        document_error(document, document_root(document),
                       "another file in this folder has the ID `%s` too", rule->id);
    g_ptr_array_remove(knowledge->rules, (gpointer)earlier);
    g_ptr_array_add(knowledge->rules, rule);
}

static void add_document(Knowledge *knowledge, Document *document, Facts *facts)
{
    Node *root = document_root(document);
    if (document_get(document, root, "problem"))
        add_rule(knowledge, document, rule_read(document, facts, false));
    else if (document_get(document, root, "cause"))
        add_rule(knowledge, document, rule_read(document, facts, true));
    else if (document_get(document, root, "detection"))
        read_detection(&knowledge->detection, document);
    else if (root && !(knowledge->layers == 1 && document_get(document, root, "api")))
        document_error(document, root, "expected the key `problem`, `cause` or `detection`");
}

static void check_causes(const Knowledge *knowledge, Document *document)
{
    g_autoptr(GPtrArray) names =
        document_items(document, document_get(document, document_root(document), "causes"));
    FOR_EACH (Node, name, names) {
        const char *id = document_text(document, name);
        const Rule *cause = id ? knowledge_rule(knowledge, id) : NULL;
        if (id && (!cause || !cause->is_cause))
            document_error(document, name, "no file defines the cause `%s`", id);
    }
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_FOLDER_DEPTH bounds it. */
static void find_files(const char *path, int depth, GPtrArray *files, GString *errors)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        if (!depth || g_str_has_suffix(lower, ".yaml") || g_str_has_suffix(lower, ".yml"))
            g_ptr_array_add(files, g_strdup(path));
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) folder = depth < MAX_FOLDER_DEPTH ? g_dir_open(path, 0, &error) : NULL;
    if (!folder)
        g_string_append_printf(errors, "%s: %s\n", path,
                               error ? error->message : "folders are nested too deeply");
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (name[0] != '.')
            find_files(child, depth + 1, files, errors);
    }
}

static int compare_rules(gconstpointer a, gconstpointer b)
{
    const Rule *first = *(Rule *const *)a, *second = *(Rule *const *)b;
    if (first->priority != second->priority)
        return COMPARE(second->priority, first->priority);
    return first->layer != second->layer ? COMPARE(second->layer, first->layer)
                                         : strcmp(first->id, second->id);
}

static bool without_errors(GString *errors, GError **error)
{
    return !errors->len || FAIL(error, "%s", g_strchomp(errors->str));
}

bool knowledge_add(Knowledge *knowledge, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return FAIL(error, "there is no knowledge at %s. Name a folder of YAML files.", path);
    g_autoptr(GString) errors = g_string_new(NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func((GDestroyNotify)document_close);
    g_autoptr(Facts) facts = facts_new();
    knowledge->layers++;
    find_files(path, 0, files, errors);
    g_ptr_array_sort(files, compare_names);
    FOR_EACH (const char, file, files) {
        Document *document = document_open(file, errors);
        if (!document)
            continue;
        g_ptr_array_add(documents, document);
        add_document(knowledge, document, facts);
    }
    FOR_EACH (Document, document, documents)
        check_causes(knowledge, document);
    g_ptr_array_sort(knowledge->rules, compare_rules);
    return without_errors(errors, error);
}

Knowledge *knowledge_new_shipped(GError **error)
{
    g_autoptr(Knowledge) knowledge = g_new0(Knowledge, 1);
    g_autofree char *path = installed_path(SHIPPED);
    knowledge->rules = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        (void)FAIL(error, "apa's own knowledge is missing from %s. Install apa again.", path);
        return NULL;
    }
    return knowledge_add(knowledge, path, error) ? g_steal_pointer(&knowledge) : NULL;
}

Api *api_new_shipped(GError **error)
{
    g_autoptr(GString) errors = g_string_new(NULL);
    g_autofree char *path = installed_path(SHIPPED "/apis/mpi.yaml");
    g_autoptr(Document) document = document_open(path, errors);
    g_autoptr(Api) api = document ? api_read(document) : NULL;
    if (!api && !errors->len)
        g_string_printf(errors, "%s is empty. Install apa again.", path);
    return without_errors(errors, error) ? g_steal_pointer(&api) : NULL;
}

void knowledge_free(Knowledge *knowledge)
{
    g_ptr_array_unref(knowledge->rules);
    g_free(knowledge);
}
