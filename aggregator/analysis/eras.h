/* In which eras of the job a site's waits, and the work that led to them, took place. */
#ifndef APA_ANALYSIS_ERAS_H
#define APA_ANALYSIS_ERAS_H

#include "aggregator/analysis/analysis.h"

/* The share of each era in which `waiter` was waiting at the site, or working towards that. */
void weigh_eras(const Site *site, const Rank *waiter, double weights[ERAS]);

#endif
