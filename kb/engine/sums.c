#include "kb/engine/sums.h"

#define NAMED_FROM 0.2 /* a rank is named if it has this share of the worst rank's seconds */

GHashTable *sums_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

void sums_add(GHashTable *sums, int64_t key, double seconds)
{
    Sum *sum = g_hash_table_lookup(sums, &key);
    if (!sum) {
        sum = g_new0(Sum, 1);
        sum->key = key;
        g_hash_table_insert(sums, &sum->key, sum);
    }
    sum->seconds += seconds;
}

static int compare_sums(gconstpointer a, gconstpointer b)
{
    const Sum *first = a, *second = b;
    return first->seconds != second->seconds ? COMPARE(second->seconds, first->seconds)
                                             : COMPARE(first->key, second->key);
}

GArray *sums_largest_first(GHashTable *sums)
{
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(Sum));
    FOR_EACH_VALUE (Sum, sum, sums)
        g_array_append_val(sorted, *sum);
    g_array_sort(sorted, compare_sums);
    return sorted;
}

static int compare_ints(gconstpointer a, gconstpointer b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

GArray *sums_named_ranks(GHashTable *by_rank, double *mean_s)
{
    g_autoptr(GArray) sorted = sums_largest_first(by_rank);
    const Sum *sum = (Sum *)(void *)sorted->data;
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(int));
    double total = 0;
    for (guint at = 0; at < sorted->len && sum[at].seconds >= NAMED_FROM * sum[0].seconds; at++) {
        int rank = (int)sum[at].key;
        g_array_append_val(ranks, rank);
        total += sum[at].seconds;
    }
    g_array_sort(ranks, compare_ints);
    if (mean_s)
        *mean_s = total / ranks->len;
    return ranks;
}
