/* The values that the JSON report is made of. What is not known is null. */
#ifndef APA_REPORT_JSON_VALUES_H
#define APA_REPORT_JSON_VALUES_H

#include "aggregator/summary/summary.h"

#include <jansson.h>

json_t *as_number(double value);
json_t *as_whole(double value);
json_t *as_text(const char *value);
json_t *as_ranks(const GArray *numbers);
json_t *as_site(const Wire__Place *place, const Wire__CallPath *path);

#endif
