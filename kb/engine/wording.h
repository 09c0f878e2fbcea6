/* Numbers and ranks in words, and the templates in which rules use them. */
#ifndef APA_KB_WORDING_H
#define APA_KB_WORDING_H

#include "kb/engine/facts.h"

char *words_percent(double share);
char *words_seconds(double seconds);
char *words_bytes(double bytes);
char *words_count(double count);

/* "0-3,7", from ints in rising order. */
char *words_ranks(const GArray *ranks);

/* Replaces each {EXPRESSION} or {EXPRESSION:FORMAT} by its value in the one row of `view`. */
char *template_fill(Facts *facts, const char *view, const char *template, GError **error);

#endif
