#include "user/reader/names.h"

#include "bpf/records.h"

#include <libiberty/demangle.h>

Api *api_of_vocabulary(const Wire__Vocabulary *vocabulary, GError **error)
{
    g_autoptr(Api) api = api_new();
    for (size_t at = 0; vocabulary && at < vocabulary->n_interfaces; at++)
        if (!api_add_text(api, vocabulary->interfaces[at].data, vocabulary->interfaces[at].len,
                          error))
            return NULL;
    return api->calls->len || FAIL(error, "no calls are described") ? g_steal_pointer(&api) : NULL;
}

static bool starts_with(const char *symbol, const char *prefix)
{
    return g_ascii_tolower(*symbol) == g_ascii_tolower(*prefix) &&
           !g_ascii_strncasecmp(symbol, prefix, strlen(prefix));
}

typedef struct {
    const Interface *interface; /* NULL for a symbol of none */
    const char *rest;
    bool is_twin;
} Split;

static Split split(const Api *api, const char *symbol)
{
    FOR_EACH (const Interface, interface, api->interfaces) {
        if (starts_with(symbol, interface->profiling_prefix))
            return (Split){interface, symbol + strlen(interface->profiling_prefix), true};
        if (starts_with(symbol, interface->prefix))
            return (Split){interface, symbol + strlen(interface->prefix)};
    }
    return (Split){0};
}

bool is_public_name(const Api *api, const char *symbol)
{
    Split parts = split(api, symbol);
    return parts.interface && g_str_has_prefix(symbol, parts.interface->prefix);
}

bool is_twin_name(const Api *api, const char *symbol)
{
    return split(api, symbol).is_twin;
}

/* In lower case, and without what a Fortran or large-count binding adds. */
static char *plain_name(Split parts)
{
    static const char *const suffixes[] = {"_", "_", "_large", "_f08ts", "_f08", "_f", "_c"};
    g_autofree char *whole = g_strconcat(parts.interface->prefix, parts.rest, NULL);
    char *name = g_ascii_strdown(whole, -1);
    for (size_t at = 0; at < G_N_ELEMENTS(suffixes); at++)
        if (g_str_has_suffix(name + strlen(parts.interface->prefix), suffixes[at]))
            name[strlen(name) - strlen(suffixes[at])] = '\0';
    return name;
}

static const Call *described(const Api *api, Split parts)
{
    g_autofree char *name = parts.interface ? plain_name(parts) : NULL;
    return name ? g_hash_table_lookup(api->by_name, name) : NULL;
}

char *canonical_name(const Api *api, const char *symbol)
{
    Split parts = split(api, symbol);
    const Call *call = described(api, parts);
    if (call || !parts.interface)
        return call ? g_strdup(call->name) : NULL;
    const char *prefix = parts.interface->prefix;
    char *name = plain_name(parts);
    size_t length = strlen(prefix);
    memcpy(name, prefix, length); /* NOLINT(bugprone-not-null-terminated-result): a part of it */
    if (g_ascii_isupper(*prefix))
        name[length] = g_ascii_toupper(name[length]);
    return name;
}

unsigned call_of_symbol(const Api *api, const char *symbol)
{
    Split parts = split(api, symbol);
    const Call *call = described(api, parts);
    return call ? call->number : parts.interface ? CALL_OTHER : CALL_NONE;
}

bool is_c_binding(const Api *api, const char *symbol)
{
    Split parts = split(api, symbol);
    const Call *call = described(api, parts);
    return call && g_str_equal(parts.rest, call->name + strlen(parts.interface->prefix));
}

/* A clone of a function stands for it, but a part that was split off does not. */
bool symbol_is_named(const char *symbol, const char *name)
{
    const char *last = strrchr(name, ':');
    if (!strcasestr(symbol, last ? last + 1 : name) || strstr(symbol, ".part") ||
        strstr(symbol, ".cold"))
        return false;
    g_autofree char *stem = g_strndup(symbol, strcspn(symbol, ".@"));
    g_autofree char *demangled = cplus_demangle_v3(stem, DMGL_ANSI);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("(^|::)%s(<.*>)?$|^(?i:%s_|__\\w+_MOD_%s)$", escaped, escaped, escaped);
    return g_regex_match_simple(pattern, demangled ? demangled : stem, 0, 0);
}
