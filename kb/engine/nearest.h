/* Finds the name that a mistyped one was meant to be. */
#ifndef APA_KB_NEAREST_H
#define APA_KB_NEAREST_H

#include "kb/base.h"

/* The one of `names`, which end in NULL, that takes the fewest edits; NULL if there is none. */
const char *nearest_name(const char *typed, const char *const *names);

#endif
