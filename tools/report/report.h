/* Renders a diagnosis. Names from the user's program stay text in every format. */
#ifndef APA_REPORT_H
#define APA_REPORT_H

#include "aggregator/diagnosis.h"

/* Fits a screen of 80 columns. */
char *report_text(const Diagnosis *diagnosis);

char *report_json(const Diagnosis *diagnosis);

/* Valid UTF-8 with no control character but newlines, if `lines`: safe for a terminal. */
char *printable(const char *text, bool lines);

#endif
