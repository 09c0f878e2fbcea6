/* Writes an analysis into the tables that rules read. */
#ifndef APA_ANALYSIS_PUBLISH_H
#define APA_ANALYSIS_PUBLISH_H

#include "aggregator/analysis/analysis.h"
#include "kb/engine/facts.h"

/* A site or a line of code is known there by the ID of its place. */
Facts *analysis_publish(const Analysis *analysis);

#endif
