/* Numbers and ranks in words, and the templates in which rules use them. */
#ifndef APA_KB_WORDING_H
#define APA_KB_WORDING_H

#include "kb/engine/rule.h"

char *words_percent(double share);
char *words_seconds(double seconds);
char *words_bytes(double bytes);
char *words_count(double count);

/* "0-3,7", from ints in rising order. */
char *words_ranks(const GArray *ranks);

/* Ranks as the subject of a singular verb, so that one template fits any number. NULL for none. */
char *words_subject(const GArray *ranks, const char *one, const char *several);

/* A template is plain text, then {EXPRESSION} or {EXPRESSION:FORMAT}, and so on. */
typedef struct {
    char *text, *expression; /* the last piece has no expression */
    char *(*format)(double value);
} TemplatePiece;

void template_piece_clear(TemplatePiece *piece);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TemplatePiece, template_piece_clear)

/* Takes the first piece, and returns the rest; NULL after the last, or on an error. */
const char *template_next(const char *template, TemplatePiece *piece, GError **error);

/* Fills in the first of the Phrases whose condition holds in the one row of `view`. */
char *wording_fill(Facts *facts, const char *view, const GPtrArray *phrases, GError **error);

/* All that a rule says of the current finding or cause. Evidence is labels and values in turn. */
bool rule_word(const Rule *rule, Facts *facts, char **summary, char **advice, GPtrArray **evidence,
               GError **error);

#endif
