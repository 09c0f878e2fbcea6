/* The job's course as JSON: its phases and stages, its critical path, and the search. */
#ifndef APA_REPORT_JSON_COURSE_H
#define APA_REPORT_JSON_COURSE_H

#include "aggregator/diagnosis.h"
#include "tools/report/json_values.h"

json_t *as_phases(const Phases *found);
json_t *as_stages(const Diagnosis *diagnosis);
json_t *as_critical_path(const Diagnosis *diagnosis);
json_t *as_search(const Diagnosis *diagnosis);

#endif
