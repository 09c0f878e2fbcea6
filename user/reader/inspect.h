/* Tells from its symbols what an object is to MPI: the library, a caller, a runtime or none. */
#ifndef APA_READER_INSPECT_H
#define APA_READER_INSPECT_H

#include "bpf/records.h"
#include "kb/engine/api.h"
#include "user/reader/elf_file.h"

typedef struct {
    enum object_kind kind;
    bool implements_api;
    bool uses[MAX_CALLS];
    uint64_t entries[MAX_CALLS]; /* the library's own C function for each call */
    GHashTable *calls;           /* by the address of any function that stands for one */
    GHashTable *phases;          /* the addresses of the functions that the user has named */
    unsigned abi;                /* from 1 */
    uint64_t abi_symbol;
} Inspection;

Inspection *inspect(const Api *api, const char *phase, ElfFile *file);
void inspection_free(Inspection *inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspection, inspection_free)

/* The rows of the whole file for the kernel's unwinder, by file offset. */
GArray *unwind_table(ElfFile *file, const Inspection *inspection);

#endif
