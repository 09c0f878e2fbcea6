#include "kb/engine/nearest.h"

#define LONGEST_COMPARED 64

/* Levenshtein's distance, with a swap of two neighbours as one edit. */
static int edits(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST_COMPARED), columns = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i && j)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

const char *nearest_name(const char *typed, const char *const *names)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    const char *nearest = NULL;
    int fewest = INT_MAX;
    for (const char *const *name = names; *name; name++) {
        /* A name that was only cut short is nearer than its missing letters make it. */
        int count = strlen(lower) > 3 && strstr(*name, lower) ? 1 : edits(lower, *name);
        if (count < fewest) {
            fewest = count;
            nearest = *name;
        }
    }
    return nearest;
}
