/*
 * The incremental search. From the facts of the last few phases it tells which problems are
 * suspected, confirmed or refuted at each site, and so what is worth measuring there next.
 */
#ifndef APA_KB_SEARCH_H
#define APA_KB_SEARCH_H

#include "kb/engine/matching.h"

typedef struct Search Search;

/* A change of mind about one problem at one site. */
typedef struct {
    const Rule *rule;
    int64_t site;
    Fit fit;
    double severity; /* in those phases */
} Verdict;

Search *search_new(const Knowledge *knowledge);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Takes the facts since the last round, of a job that is `age_s` old. An array of Verdict. */
GArray *search_round(Search *search, Facts *facts, double age_s);

/* What the problems that still stand at the site want measured. */
unsigned search_measures(const Search *search, int64_t site);

#endif
