/* The tests in a rule's own file: some facts, and what the rule must make of them. */
#ifndef APA_KB_RULE_TEST_H
#define APA_KB_RULE_TEST_H

#include "kb/engine/rule.h"

/* Checks their form and, if they are to `run`, their outcome. Returns how many there are. */
unsigned rule_test(const Rule *rule, Document *document, Facts *trial, bool run);

#endif
