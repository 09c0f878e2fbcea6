/* Text for a terminal, and the words that all formats share. */
#ifndef APA_REPORT_PROSE_H
#define APA_REPORT_PROSE_H

#include "aggregator/summary/summary.h"

/* Valid UTF-8 with no control character but newlines, if `lines`: safe for a terminal. */
char *printable(const char *text, bool lines);

/* Adds a paragraph after `lead`, within 80 columns, and indents its further lines as far. */
void paragraph(GString *out, const char *lead, const char *format, ...) G_GNUC_PRINTF(3, 4);

const char *basis(bool measured);
const char *verdict_name(Wire__Verdict verdict);

#endif
