/* What the late ranks were doing while a rank waited for them, as shares of its waiting. */
#ifndef APA_ANALYSIS_PARTNERS_H
#define APA_ANALYSIS_PARTNERS_H

#include "aggregator/analysis/analysis.h"

/* Seconds of the examined waits, and the place that most of them point to. */
typedef struct {
    double seconds, largest_s;
    uint64_t via;
} Portion;

typedef struct {
    double for_causes_s, for_partner_s; /* examined under each of those measures */
    Portion relayed, served, asked, overtaken;
} Examination;

/* Adds the usage's waits of one part, for one late rank or, with NO_RANK, for any. */
void examination_add(Examination *examination, const Usage *usage, Part part, int culprit);

/* NaN where too little was examined. */
double portion_share(const Portion *portion, double examined_s);

#endif
