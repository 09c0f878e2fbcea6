/* An ELF file of the user's: its segments, sections, symbols and imports. */
#ifndef APA_READER_ELF_FILE_H
#define APA_READER_ELF_FILE_H

#include "kb/base.h"

#include <gelf.h>

typedef struct {
    char *path;
    int fd;
    Elf *elf;
    const uint8_t *image;
    size_t size;
    GArray *segments;    /* of GElf_Phdr */
    GArray *functions;   /* of Fde, once cfi_functions() has listed them */
    GHashTable *imports; /* names by GOT address, once one was asked for */
} ElfFile;

/* Opens the file behind `handle`, with this process's own rights. NULL unless it is native ELF. */
ElfFile *elf_file_open(int handle, const char *path);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* Unmaps the pages of the file that were touched so far; they come back when they are needed. */
void elf_drop_pages(Elf *elf);

const GElf_Phdr *elf_file_segment(const ElfFile *file, uint32_t type, uint32_t flags);

/* Between offsets and addresses of executable code. Both give 0 outside it. */
uint64_t elf_file_address(const ElfFile *file, uint64_t offset);
uint64_t elf_file_offset(const ElfFile *file, uint64_t address);

/* NULL unless the file holds all `size` bytes. */
const uint8_t *elf_file_bytes(const ElfFile *file, uint64_t address, uint64_t size);

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);

/* Its DT_SONAME, or NULL; and whether it is marked as a program. */
const char *elf_file_soname(const ElfFile *file);
bool elf_file_is_program(const ElfFile *file);

typedef void SymbolVisitor(const char *name, const GElf_Sym *symbol, void *data);
void elf_file_visit_symbols(const ElfFile *file, uint32_t section_type, SymbolVisitor *visit,
                            void *data);

typedef struct {
    const char *name;
    uint64_t address; /* 0 unless this file defines it too */
} Import;

/* What the loader puts into the GOT slot at `address`, or NULL. */
const Import *elf_file_import(ElfFile *file, uint64_t address);

#endif
