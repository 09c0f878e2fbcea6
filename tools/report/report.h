/* Renders a diagnosis. Names from the user's program stay text in every format. */
#ifndef APA_REPORT_H
#define APA_REPORT_H

#include "aggregator/diagnosis.h"
#include "tools/report/prose.h"

/* Fits a screen of 80 columns. */
char *report_text(const Diagnosis *diagnosis);

/* The same with every finding and its evidence, the stages, the critical path and the search. */
char *report_details(const Diagnosis *diagnosis);

char *report_json(const Diagnosis *diagnosis);

#endif
