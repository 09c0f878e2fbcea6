/* What `apa report --explain` adds to the text report. */
#ifndef APA_REPORT_DETAILS_H
#define APA_REPORT_DETAILS_H

#include "aggregator/diagnosis.h"

/* The numbers behind a finding, and how the search came to it. */
void add_evidence(GString *out, const Diagnosis *diagnosis, const Finding *finding);

/* The stages, the critical path, and the leads that the search gave up. */
void add_course(GString *out, const Diagnosis *diagnosis);

#endif
