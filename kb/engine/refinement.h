/* Ties rules together: which refines which, which has which causes, and so who claims first. */
#ifndef APA_KB_REFINEMENT_H
#define APA_KB_REFINEMENT_H

#include "kb/engine/knowledge.h"

/* Checks the references of the last folder's rules, leaves the broken out, and orders the rest. */
void knowledge_link(Knowledge *knowledge);

#endif
