/* Holds every problem's condition against every loss. Judging and searching both start here. */
#ifndef APA_KB_MATCHING_H
#define APA_KB_MATCHING_H

#include "kb/engine/knowledge.h"

/* A row of the view `losses`. */
typedef struct {
    int64_t loss, site;
    int rank;
    double seconds, variance, measured_s, episode_s, episode_span_s;
    const char *function; /* interned; the site's ID where it has no name */
    guint position;       /* among all losses */
} Loss;

typedef enum {
    FIT_APART, /* none of the rule's parents fits */
    FIT_REFUTED,
    FIT_SUSPECTED, /* what would tell has not been measured, or the rule's `suspect` holds */
    FIT_CONFIRMED
} Fit;

typedef struct {
    Fit fit;
    double share; /* of the loss's seconds, that the rule counts as lost */
} Match;

typedef struct {
    GArray *losses;
    GHashTable *matches;  /* by rule, a Match for each loss */
    GHashTable *failures; /* by rule, the message of one that could not run */
} Matching;

/* Rules that are in `failures` already are not run again. */
Matching matching_new(const Knowledge *knowledge, Facts *facts, GHashTable *failures);
void matching_clear(Matching *matching);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Matching, matching_clear)

Fit matching_fit(const Matching *matching, const Rule *rule, guint position);

#endif
