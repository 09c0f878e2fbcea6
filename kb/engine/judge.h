/* Runs the rules over the facts. Each lost second goes to the first rule that claims it. */
#ifndef APA_KB_JUDGE_H
#define APA_KB_JUDGE_H

#include "kb/engine/finding.h"

/* Returns the findings, worst first. A rule that fails adds a text to `failures`, and no more. */
GPtrArray *judge(const Knowledge *knowledge, Facts *facts, GPtrArray *failures);

#endif
