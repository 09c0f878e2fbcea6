#include "kb/engine/api.h"

const char *const role_names[ROLES + 1] = {
    "other",      "local",        "init",   "finalize",   "poll",     "start",       "send",
    "receive",    "send_receive", "peek",   "wait_all",   "wait_any", "barrier",     "all_to_all",
    "one_to_all", "all_to_one",   "prefix", "neighbours", "fence",    "window_sync", NULL,
};

static const char *const argument_names[] = {
    "comm",     "count",         "type",       "peer",      "tag",   "source", "source_tag",
    "requests", "request_count", "root_count", "root_type", "made",  "freed",  "group",
    "color",    "key",           "sharing",    "list",      "block", "types",  "_",
    NULL,
};

static const char *const making_names[] = {
    "nothing", "copy", "split", "grid", "subgrid", "subset", "rest", "type", "box", "request", NULL,
};

static void call_free(gpointer call)
{
    g_free(((Call *)call)->name);
    g_free(call);
}

static void abi_free(gpointer abi)
{
    g_free(((Abi *)abi)->symbol);
    g_free(abi);
}

static void interface_free(gpointer interface)
{
    g_free(((Interface *)interface)->prefix);
    g_free(((Interface *)interface)->profiling_prefix);
    g_free(interface);
}

static Call read_shape(Document *document, Node *group)
{
    Call shape = {0};
    shape.role = shape.operation =
        document_choice(document, document_get(document, group, "role"), role_names, 0);
    shape.makes =
        document_choice(document, document_get(document, group, "makes"), making_names, 0);
    g_autoptr(GPtrArray) arguments =
        document_items(document, document_get(document, group, "arguments"));
    FOR_EACH (Node, item, arguments) {
        int argument = document_choice(document, item, argument_names, ARGUMENT_IGNORED);
        if (argument != ARGUMENT_IGNORED)
            shape.position[argument] = MIN(item_at + 1, UINT8_MAX);
    }
    if (!shape.makes != !shape.position[ARGUMENT_MADE])
        document_error(document, group, "`makes` and the argument `made` go together");
    /* An operation that is given a request does not wait for its end. */
    bool waits_for_requests = shape.role == ROLE_WAIT_ALL || shape.role == ROLE_WAIT_ANY;
    if (shape.makes == MAKING_REQUEST)
        shape.role = ROLE_LOCAL;
    else if (shape.position[ARGUMENT_REQUESTS] && !waits_for_requests)
        shape.role = ROLE_START;
    return shape;
}

static void read_calls(Api *api, const char *prefix, Document *document, Node *group)
{
    if (!document_expect(document, group, "role names arguments? makes?"))
        return;
    Call shape = read_shape(document, group);
    bool shares = shape.role == ROLE_LOCAL && !call_tends_handles(&shape);
    g_autoptr(GPtrArray) names = document_items(document, document_get(document, group, "names"));
    FOR_EACH (Node, name, names) {
        Call *call = g_memdup2(&shape, sizeof shape);
        call->name = g_strconcat(prefix, document_text(document, name), NULL);
        g_autofree char *key = g_ascii_strdown(call->name, -1);
        call->number = shares && api->local ? api->local : api->calls->len + 1;
        if (g_hash_table_contains(api->by_name, key) || call->number > API_MAX_CALLS) {
            document_error(document, name,
                           call->number > API_MAX_CALLS
                               ? "with %s, over " G_STRINGIFY(API_MAX_CALLS) " calls are described"
                               : "%s is described twice",
                           call->name);
            call_free(call);
            continue;
        }
        g_hash_table_insert(api->by_name, g_steal_pointer(&key), call);
        if (call->number > api->calls->len)
            g_ptr_array_add(api->calls, call);
        if (shares)
            api->local = call->number;
    }
}

static uint32_t read_word(Document *document, Node *mapping, const char *key)
{
    Node *node = document_get(document, mapping, key);
    return (uint32_t)(int64_t)document_number(document, node, INT32_MIN, UINT32_MAX, 0);
}

static void read_abi(Api *api, Document *document, Node *node)
{
    if (!document_expect(document, node,
                         "symbol handle_bytes any_source shared_memory? world? size_at? size_mask? "
                         "size_match?"))
        return;
    Abi abi = {
        .symbol = g_strdup(document_text(document, document_get(document, node, "symbol"))),
        .world_is_symbol = !document_get(document, node, "world"),
        .world = read_word(document, node, "world"),
        .handle_bytes = read_word(document, node, "handle_bytes"),
        .any_source = (int32_t)read_word(document, node, "any_source"),
        .shared_memory = (int32_t)read_word(document, node, "shared_memory"),
        .size_at = read_word(document, node, "size_at"),
        .size_mask = read_word(document, node, "size_mask"),
        .size_match = read_word(document, node, "size_match"),
    };
    g_ptr_array_add(api->abis, g_memdup2(&abi, sizeof abi));
}

static char *read_prefix(Document *document, const char *key)
{
    Node *node = document_get(document, document_root(document), key);
    const char *text = document_text(document, node);
    if (text && !*text)
        document_error(document, node, "`%s` cannot be empty", key);
    return g_strdup(text ? text : "");
}

static void read_variables(GPtrArray *names, Document *document, const char *key)
{
    g_autofree char **texts =
        document_texts(document, document_get(document, document_root(document), key));
    for (char **text = texts; *text; text++)
        g_ptr_array_add(names, *text);
}

void api_add(Api *api, Document *document)
{
    Node *root = document_root(document);
    document_expect(document, root,
                    "api prefix profiling_prefix calls rank_variables? size_variables? abis?");
    Interface interface = {read_prefix(document, "prefix"),
                           read_prefix(document, "profiling_prefix")};
    g_ptr_array_add(api->interfaces, g_memdup2(&interface, sizeof interface));
    read_variables(api->rank_variables, document, "rank_variables");
    read_variables(api->size_variables, document, "size_variables");
    g_autoptr(GPtrArray) abis = document_items(document, document_get(document, root, "abis"));
    FOR_EACH (Node, abi, abis)
        read_abi(api, document, abi);
    g_autoptr(GPtrArray) groups = document_items(document, document_get(document, root, "calls"));
    FOR_EACH (Node, group, groups)
        read_calls(api, interface.prefix, document, group);
}

bool api_add_text(Api *api, const void *text, size_t size, GError **error)
{
    g_autoptr(GString) errors = g_string_new(NULL);
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, size);
    g_autoptr(Document) document = document_parse("an interface", bytes, errors);
    if (document)
        api_add(api, document);
    return !errors->len || FAIL(error, "%s", g_strchomp(errors->str));
}

Api *api_new(void)
{
    Api *api = g_new(Api, 1);
    *api = (Api){g_ptr_array_new_with_free_func(interface_free),
                 g_ptr_array_new_with_free_func(abi_free),
                 g_ptr_array_new_with_free_func(g_free),
                 g_ptr_array_new_with_free_func(g_free),
                 g_ptr_array_new(),
                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, call_free)};
    return api;
}

void api_free(Api *api)
{
    g_ptr_array_unref(api->interfaces);
    g_ptr_array_unref(api->abis);
    g_ptr_array_unref(api->rank_variables);
    g_ptr_array_unref(api->size_variables);
    g_ptr_array_unref(api->calls);
    g_hash_table_unref(api->by_name);
    g_free(api);
}

const Call *api_call(const Api *api, unsigned number)
{
    return number >= 1 && number <= api->calls->len ? api->calls->pdata[number - 1] : NULL;
}

Role api_role(const Api *api, unsigned number)
{
    const Call *call = api_call(api, number);
    return call ? call->role : ROLE_OTHER;
}

bool role_is_probed(Role role)
{
    return role != ROLE_OTHER && role != ROLE_LOCAL && role != ROLE_POLL;
}

bool role_is_collective(Role role)
{
    return role >= ROLE_BARRIER;
}

bool call_tends_handles(const Call *call)
{
    return call && (call->makes || call->position[ARGUMENT_FREED]);
}
