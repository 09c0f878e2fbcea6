#include "kb/engine/api.h"

const char *const role_names[ROLES + 1] = {
    "other",        "local",  "init",       "finalize",      "poll",     "send",     "receive",
    "send_receive", "peek",   "start_send", "start_receive", "wait_all", "wait_any", "barrier",
    "all_to_all",   "rooted", NULL,
};

static const char *const argument_names[] = {
    "comm",       "count",    "type",          "peer", "tag", "source",
    "source_tag", "requests", "request_count", "_",    NULL,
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

static void read_calls(Api *api, Document *document, Node *group)
{
    if (!document_expect(document, group, "role names arguments?"))
        return;
    Call shape = {0};
    shape.role = document_choice(document, document_get(document, group, "role"), role_names, 0);
    g_autoptr(GPtrArray) arguments =
        document_items(document, document_get(document, group, "arguments"));
    FOR_EACH (Node, item, arguments) {
        int argument = document_choice(document, item, argument_names, ARGUMENT_IGNORED);
        if (argument != ARGUMENT_IGNORED)
            shape.position[argument] = item_at + 1;
    }
    g_auto(GStrv) names = document_texts(document, document_get(document, group, "names"));
    for (char **name = names; *name; name++) {
        shape.name = g_strconcat(api->prefix, *name, NULL);
        g_ptr_array_add(api->calls, g_memdup2(&shape, sizeof shape));
        g_hash_table_insert(api->numbers, shape.name, GUINT_TO_POINTER(api->calls->len));
    }
    if (api->calls->len > API_MAX_CALLS)
        document_error(document, group, "more than %d calls are described", API_MAX_CALLS);
}

static uint32_t read_word(Document *document, Node *mapping, const char *key)
{
    Node *node = document_get(document, mapping, key);
    return (uint32_t)(int64_t)document_number(document, node, INT32_MIN, UINT32_MAX, 0);
}

static void read_abi(Api *api, Document *document, Node *node)
{
    if (!document_expect(document, node,
                         "symbol handle_bytes any_source world? size_at? size_mask? size_match?"))
        return;
    Abi abi = {
        .symbol = g_strdup(document_text(document, document_get(document, node, "symbol"))),
        .world_is_symbol = !document_get(document, node, "world"),
        .world = read_word(document, node, "world"),
        .handle_bytes = read_word(document, node, "handle_bytes"),
        .any_source = (int32_t)read_word(document, node, "any_source"),
        .size_at = read_word(document, node, "size_at"),
        .size_mask = read_word(document, node, "size_mask"),
        .size_match = read_word(document, node, "size_match"),
    };
    g_ptr_array_add(api->abis, g_memdup2(&abi, sizeof abi));
}

Api *api_read(Document *document)
{
    Node *root = document_root(document);
    if (!document_expect(document, root,
                         "api prefix profiling_prefix rank_variables size_variables abis calls"))
        return NULL;
    Api *api = g_new0(Api, 1);
    api->prefix = g_strdup(document_text(document, document_get(document, root, "prefix")));
    api->profiling_prefix =
        g_strdup(document_text(document, document_get(document, root, "profiling_prefix")));
    api->rank_variables = document_texts(document, document_get(document, root, "rank_variables"));
    api->size_variables = document_texts(document, document_get(document, root, "size_variables"));
    api->abis = g_ptr_array_new_with_free_func(abi_free);
    api->calls = g_ptr_array_new_with_free_func(call_free);
    api->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) abis = document_items(document, document_get(document, root, "abis"));
    FOR_EACH (Node, abi, abis)
        read_abi(api, document, abi);
    g_autoptr(GPtrArray) groups = document_items(document, document_get(document, root, "calls"));
    FOR_EACH (Node, group, groups)
        read_calls(api, document, group);
    return api;
}

void api_free(Api *api)
{
    g_free(api->prefix);
    g_free(api->profiling_prefix);
    g_strfreev(api->rank_variables);
    g_strfreev(api->size_variables);
    g_ptr_array_unref(api->abis);
    g_hash_table_unref(api->numbers);
    g_ptr_array_unref(api->calls);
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
