/* What all of apa's user-space code builds on: GLib, one error domain, units and loops. */
#ifndef APA_KB_BASE_H
#define APA_KB_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define APA_ERROR g_quark_from_static_string("apa")

/* Sets an error whose text names the cause and the remedy, and is false. */
#define FAIL(error, ...) (g_set_error(error, APA_ERROR, 0, __VA_ARGS__), false)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / NS_PER_S;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare. */

/* Over a GPtrArray, which holds no NULL. */
#define FOR_EACH(type, item, array)                                                                \
    for (guint item##_at = 0, item##_on = 1; item##_on; item##_on = 0)                             \
        for (type * item; item##_at < (array)->len && (item = (array)->pdata[item##_at]);          \
             item##_at++)

/* Over the values of a GHashTable; `item##_iter` can remove the current one. */
#define FOR_EACH_VALUE(type, item, table)                                                          \
    for (GHashTableIter item##_iter,                                                               \
         *item##_on = (g_hash_table_iter_init(&item##_iter, table), &item##_iter);                 \
         item##_on; item##_on = NULL)                                                              \
        for (type * item; g_hash_table_iter_next(&item##_iter, NULL, (gpointer *)&item);)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Negative, zero or positive, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
