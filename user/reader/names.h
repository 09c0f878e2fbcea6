/* Turns the symbols of a library's bindings into the calls that the knowledge describes. */
#ifndef APA_READER_NAMES_H
#define APA_READER_NAMES_H

#include "aggregator/wire/wire.pb-c.h"
#include "kb/engine/api.h"

Api *api_of_vocabulary(const Wire__Vocabulary *vocabulary, GError **error);

/* Whether `symbol` starts as a program's calls do, or as their profiling twins do. */
bool is_public_name(const Api *api, const char *symbol);
bool is_twin_name(const Api *api, const char *symbol);

/* Whether `symbol` is the function that a user calls `name`, in C, C++ or Fortran. */
bool symbol_is_named(const char *symbol, const char *name);

/* "MPI_Send" for pmpi_send_f08_ and its like; NULL for a symbol outside the API's prefixes. */
char *canonical_name(const Api *api, const char *symbol);

/* The call's number, CALL_OTHER for one that is not described, or CALL_NONE. */
unsigned call_of_symbol(const Api *api, const char *symbol);

/* Whether `symbol` is the C binding of a described call, whose arguments are as described. */
bool is_c_binding(const Api *api, const char *symbol);

#endif
