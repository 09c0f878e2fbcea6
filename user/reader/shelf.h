/* The objects that a reader was handed, each opened and indexed when it is first needed. */
#ifndef APA_READER_SHELF_H
#define APA_READER_SHELF_H

#include "user/reader/inspect.h"
#include "user/reader/symbols.h"

typedef struct Shelf Shelf;

/* `phase` names the function that marks iterations, or is empty. */
Shelf *shelf_new(const Api *api, const char *phase);
void shelf_free(Shelf *shelf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shelf, shelf_free)

const Api *shelf_api(const Shelf *shelf);

/* Owns `handle`. */
void shelf_add(Shelf *shelf, uint32_t object, int handle, const char *path);
const char *shelf_path(const Shelf *shelf, uint32_t object);

/* Each is NULL for an object that cannot be read. */
ElfFile *shelf_file(Shelf *shelf, uint32_t object);
const Inspection *shelf_inspection(Shelf *shelf, uint32_t object);
Symbols *shelf_symbols(Shelf *shelf, uint32_t object);

/* An object that calls MPI and exports the function `name`, with its address; or 0. */
uint32_t shelf_find_export(Shelf *shelf, const char *name, uint64_t *address);

/* Gives back the memory of the open file. */
void shelf_put_away(Shelf *shelf, uint32_t object);

#endif
