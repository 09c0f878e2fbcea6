/* Turns the symbols of a library's bindings into the calls that the knowledge describes. */
#ifndef APA_READER_NAMES_H
#define APA_READER_NAMES_H

#include "kb/engine/api.h"

/* "MPI_Send" for pmpi_send_f08_ and its like; NULL for a symbol outside the API's prefixes. */
char *canonical_name(const Api *api, const char *symbol);

/* The call's number, CALL_OTHER for one that is not described, or CALL_NONE. */
unsigned call_of_symbol(const Api *api, const char *symbol);

/* Whether `symbol` is the C binding of a described call, whose arguments are as described. */
bool is_c_binding(const Api *api, const char *symbol);

#endif
