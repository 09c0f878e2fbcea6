/* Lists all that was not measured: what agents said so, what overflowed, and what facts lack. */
#ifndef APA_ANALYSIS_GAPS_H
#define APA_ANALYSIS_GAPS_H

#include "aggregator/analysis/analysis.h"

/* Adds them to `gaps`, which is a summary only for its list of gaps. */
void analysis_list_gaps(const Analysis *analysis, Summary *gaps);

#endif
