#include "aggregator/analysis/naming.h"

#include <inttypes.h>

const char *known(const char *text)
{
    return *text ? text : NULL;
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return known(slash ? slash + 1 : path);
}

char *function_name(const Wire__Place *place)
{
    if (*place->function)
        return g_strdup(place->function);
    if (!*place->object)
        return g_strdup("code that apa could not place");
    return place->offset ? g_strdup_printf("%s+0x%" PRIx64, place->object, place->offset)
                         : g_strdup(place->object);
}

char *place_name(const Wire__Place *place)
{
    g_autofree char *own = function_name(place);
    const char *inlined =
        place->n_inlined ? known(place->inlined[place->n_inlined - 1]->function) : NULL;
    g_autofree char *function =
        inlined ? g_strdup_printf("%s, a part of %s", inlined, own) : g_strdup(own);
    if (!file_name(place->path) || !place->line)
        return g_steal_pointer(&function);
    return g_strdup_printf("%s (%s:%u)", function, file_name(place->path), place->line);
}

const char *call_name(const Wire__Place *place)
{
    return *place->call ? place->call : *place->role ? "an MPI call" : NULL;
}

char *activity_name(const Wire__Place *place)
{
    g_autofree char *name = place_name(place);
    return call_name(place) ? g_strdup_printf("%s, in %s", call_name(place), name) : g_strdup(name);
}

gpointer activity_key(const Wire__Place *place)
{
    if (*place->function && !*place->role)
        return (gpointer)g_intern_string(place->function);
    g_autofree char *name = function_name(place);
    g_autofree char *key = g_strconcat(name, "\n", call_name(place), NULL);
    return (gpointer)g_intern_string(key);
}
