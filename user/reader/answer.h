/* What a reader answers to each of the agent's requests. */
#ifndef APA_READER_ANSWER_H
#define APA_READER_ANSWER_H

#include "user/reader/describe.h"

/* The reply lives as long as `memory` and the shelf do. */
Reader__Reply answer(Shelf *shelf, const Reader__Request *request, GPtrArray *memory);

#endif
