/* Functions, lines and inlined frames of one file, from it or from its separate debug file. */
#ifndef APA_READER_SYMBOLS_H
#define APA_READER_SYMBOLS_H

#include "user/reader/elf_file.h"

typedef struct Symbols Symbols;

/* Its texts live as long as the symbols do; unknown ones are empty. */
typedef struct {
    const char *function, *path;
    uint32_t line;
} Source;

Symbols *symbols_new(const ElfFile *file);
void symbols_free(Symbols *symbols);

/*
 * The enclosing function that was not inlined, with the innermost line outside system headers.
 * `inlined`, if given, gets a Source for each inlined function, with the line that calls it.
 */
Source symbols_describe(Symbols *symbols, uint64_t address, GArray *inlined);

#endif
