#include "user/reader/names.h"

#include "bpf/records.h"

static const char *after_prefix(const Api *api, const char *symbol)
{
    const char *prefixes[] = {api->prefix, api->profiling_prefix};
    for (size_t at = 0; at < G_N_ELEMENTS(prefixes); at++)
        if (g_ascii_tolower(*symbol) == g_ascii_tolower(*prefixes[at]) &&
            !g_ascii_strncasecmp(symbol, prefixes[at], strlen(prefixes[at])))
            return symbol + strlen(prefixes[at]);
    return NULL;
}

char *canonical_name(const Api *api, const char *symbol)
{
    static const char *const suffixes[] = {"_", "_", "_large", "_f08ts", "_f08", "_f", "_c"};
    const char *rest = after_prefix(api, symbol);
    if (!rest)
        return NULL;
    g_autofree char *name = g_ascii_strdown(rest, -1);
    for (size_t at = 0; at < G_N_ELEMENTS(suffixes); at++)
        if (g_str_has_suffix(name, suffixes[at]))
            name[strlen(name) - strlen(suffixes[at])] = '\0';
    name[0] = g_ascii_toupper(name[0]);
    return g_strconcat(api->prefix, name, NULL);
}

unsigned call_of_symbol(const Api *api, const char *symbol)
{
    g_autofree char *name = canonical_name(api, symbol);
    if (!name)
        return CALL_NONE;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(api->numbers, name));
    return number ? number : CALL_OTHER;
}

bool is_c_binding(const Api *api, const char *symbol)
{
    const Call *call = api_call(api, call_of_symbol(api, symbol));
    return call && g_str_equal(after_prefix(api, symbol), call->name + strlen(api->prefix));
}
