/* Writes an analysis into the tables of facts that rules read. */
#ifndef APA_ANALYSIS_PUBLISH_H
#define APA_ANALYSIS_PUBLISH_H

#include "aggregator/analysis/analysis.h"
#include "kb/engine/facts.h"

/* In place of what the tables held. Without a `profile`, there are no delays. */
void analysis_publish(const Analysis *analysis, GHashTable *profile, Facts *facts);

#endif
