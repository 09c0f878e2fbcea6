/* Runs the rules over the facts. Each lost second goes to the first rule that claims it. */
#ifndef APA_KB_JUDGE_H
#define APA_KB_JUDGE_H

#include "kb/engine/finding.h"

/* Returns the findings, worst first. A rule that fails gets a text in `failures`, and no more. */
GPtrArray *judge(const Knowledge *knowledge, Facts *facts, GHashTable *failures);

#endif
