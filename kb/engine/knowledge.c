#include "kb/engine/knowledge.h"

#include "kb/engine/nearest.h"
#include "kb/engine/refinement.h"
#include "kb/engine/rule_test.h"

#define SHIPPED "share/apa/kb"
#define MAX_FOLDER_DEPTH 8
#define MAX_FILES 500

char *installed_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(program ? program : "/", "..", "..", relative, NULL);
    return g_canonicalize_filename(path, "/");
}

Rule *knowledge_rule(const Knowledge *knowledge, const char *id)
{
    FOR_EACH (Rule, rule, knowledge->rules)
        if (g_str_equal(rule->id, id))
            return rule;
    return NULL;
}

const char *knowledge_nearest(const Knowledge *knowledge, const char *id)
{
    g_autofree const char **ids = g_new0(const char *, knowledge->rules->len + 1);
    guint count = 0;
    FOR_EACH (const Rule, rule, knowledge->rules)
        if (!rule->is_broken)
            ids[count++] = rule->id;
    return nearest_name(id, ids);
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

static void require_keys(const Knowledge *knowledge, Document *document, const char *id)
{
    static const char *const keys[] = {"when", "summary", "advice"};
    Node *root = document_root(document);
    bool amends = true;
    for (size_t at = 0; at < G_N_ELEMENTS(keys); at++)
        amends &= !document_get(document, root, keys[at]);
    if (amends && id && knowledge_nearest(knowledge, id)) {
        document_error(document, root,
                       "there is no rule `%s` to change; did you mean `%s`? A new one needs the "
                       "keys `when`, `summary` and `advice`",
                       id, knowledge_nearest(knowledge, id));
        return;
    }
    for (size_t at = 0; at < G_N_ELEMENTS(keys); at++)
        if (!document_get(document, root, keys[at]))
            document_error(document, root, "the key `%s` is missing", keys[at]);
}

static void add_rule(Knowledge *knowledge, Document *document, Node *name, bool is_cause)
{
    size_t before = knowledge->mistakes->len;
    const char *id = name->type == YAML_SCALAR_NODE ? document_text(document, name) : NULL;
    Rule *earlier = id ? knowledge_rule(knowledge, id) : NULL;
    bool clashes =
        earlier && (earlier->changed_in == knowledge->layers || earlier->is_cause != is_cause);
    if (clashes)
        document_error(document, name, "duplicate ID: the %s at %s is called `%s` too",
                       earlier->is_cause ? "cause" : "problem", earlier->where, id);
    if (!earlier)
        require_keys(knowledge, document, id);
    Rule *rule = rule_read(document, knowledge->trial, is_cause, clashes ? NULL : earlier);
    knowledge->tests += rule_test(rule, document, knowledge->trial,
                                  knowledge->runs_tests && knowledge->mistakes->len == before);
    if (clashes) {
        rule_free(rule);
        return;
    }
    guint position = 0;
    if (g_ptr_array_find(knowledge->rules, earlier, &position))
        rule->original = g_ptr_array_steal_index(knowledge->rules, position);
    else
        rule->layer = knowledge->layers;
    rule->changed_in = knowledge->layers;
    rule->is_broken = knowledge->mistakes->len > before;
    g_ptr_array_add(knowledge->rules, rule);
}

static Api *api_without(const Knowledge *knowledge, guint left_out)
{
    Api *api = api_new();
    FOR_EACH (GBytes, text, knowledge->interface_texts)
        if (text_at != left_out)
            api_add_text(api, g_bytes_get_data(text, NULL), g_bytes_get_size(text), NULL);
    return api;
}

Api *knowledge_api(const Knowledge *knowledge)
{
    return api_without(knowledge, G_MAXUINT);
}

/* It is tried beside the others, and takes the place of an earlier one of its name. */
static void add_interface(Knowledge *knowledge, Document *document, Node *node)
{
    size_t before = knowledge->mistakes->len;
    const char *name = document_text(document, node);
    guint position = knowledge->interface_names->len;
    if (name)
        g_ptr_array_find_with_equal_func(knowledge->interface_names, name, g_str_equal, &position);
    g_autoptr(Api) api = api_without(knowledge, position);
    api_add(api, document);
    if (knowledge->mistakes->len > before)
        return;
    if (position < knowledge->interface_names->len) {
        g_ptr_array_remove_index(knowledge->interface_names, position);
        g_ptr_array_remove_index(knowledge->interface_texts, position);
    }
    g_ptr_array_insert(knowledge->interface_names, (gint)position, g_strdup(name));
    g_ptr_array_insert(knowledge->interface_texts, (gint)position,
                       g_bytes_ref(document_bytes(document)));
}

static void add_document(Knowledge *knowledge, Document *document)
{
    Node *root = document_root(document), *node = NULL;
    if ((node = document_get(document, root, "problem")))
        add_rule(knowledge, document, node, false);
    else if ((node = document_get(document, root, "cause")))
        add_rule(knowledge, document, node, true);
    else if ((node = document_get(document, root, "api")))
        add_interface(knowledge, document, node);
    else if (document_get(document, root, "detection"))
        read_detection(&knowledge->detection, document);
    else if (root)
        document_error(document, root, "expected the key `problem`, `cause`, `api` or `detection`");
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
        if (name[0] != '.' && files->len <= MAX_FILES)
            find_files(child, depth + 1, files, errors);
    }
}

bool knowledge_add(Knowledge *knowledge, const char *path, GError **error)
{
    return knowledge_add_together(knowledge, (char *[]){(char *)path, NULL}, error);
}

bool knowledge_add_together(Knowledge *knowledge, char *const *paths, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (char *const *path = paths; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return FAIL(error, "there is no knowledge at %s. Name a folder of YAML files.", *path);
        find_files(*path, 0, files, knowledge->mistakes);
        if (files->len > MAX_FILES) {
            g_string_append_printf(knowledge->mistakes, "%s: it holds over %d YAML files\n", *path,
                                   MAX_FILES);
            return true;
        }
    }
    knowledge->layers++;
    g_ptr_array_sort(files, compare_names);
    FOR_EACH (const char, file, files) {
        g_autoptr(Document) document = document_open(file, knowledge->mistakes);
        if (document)
            add_document(knowledge, document);
    }
    knowledge->files += files->len;
    knowledge_link(knowledge);
    return true;
}

char *knowledge_site_folder(void)
{
    const char *given = g_getenv(SITE_KNOWLEDGE_VARIABLE);
    if (given)
        return *given ? g_strdup(given) : NULL;
    return g_file_test(SITE_KNOWLEDGE, G_FILE_TEST_IS_DIR) ? g_strdup(SITE_KNOWLEDGE) : NULL;
}

Knowledge *knowledge_new_shipped(bool runs_tests, GError **error)
{
    g_autoptr(Knowledge) knowledge = g_new(Knowledge, 1);
    g_autofree char *path = installed_path(SHIPPED);
    *knowledge = (Knowledge){g_ptr_array_new_with_free_func((GDestroyNotify)rule_free),
                             .interface_names = g_ptr_array_new_with_free_func(g_free),
                             .interface_texts =
                                 g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                             .mistakes = g_string_new(NULL),
                             .runs_tests = runs_tests,
                             .trial = facts_new_trial()};
    if (!knowledge_add(knowledge, path, NULL) || !knowledge->interface_texts->len)
        (void)FAIL(error, "apa's own knowledge is missing from %s. Install apa again.\n%s", path,
                   knowledge->mistakes->str);
    else
        return g_steal_pointer(&knowledge);
    return NULL;
}

void knowledge_free(Knowledge *knowledge)
{
    g_ptr_array_unref(knowledge->rules);
    g_ptr_array_unref(knowledge->interface_names);
    g_ptr_array_unref(knowledge->interface_texts);
    g_string_free(knowledge->mistakes, TRUE);
    facts_free(knowledge->trial);
    g_free(knowledge);
}
