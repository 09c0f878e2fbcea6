/* Reads .eh_frame: the bounds of each function, and the unwind rows within it. */
#ifndef APA_READER_CFI_H
#define APA_READER_CFI_H

#include "bpf/records.h"
#include "user/reader/elf_file.h"

typedef struct {
    const uint8_t *at, *end;
} Cursor;

typedef struct {
    uint64_t start, end; /* addresses */
    Cursor common, own;  /* the CIE's instructions, then the FDE's */
    uint32_t code_factor;
    int16_t data_factor;
    bool is_signal_frame;
} Fde;

/* In the order of their addresses. */
const GArray *cfi_functions(ElfFile *file);
const Fde *cfi_function_at(ElfFile *file, uint64_t address);

/* Gets rows in rising order, each with its offset from the function's start. */
typedef void RowVisitor(struct unwind_row *row, void *data);

/* dwarf_cfi_addrframe() gives the same rows, but takes sixteen times as long over a whole file. */
void cfi_visit_rows(const Fde *fde, RowVisitor *visit, void *data);

/* A cursor that is read past its end stays there and gives zeros. */
uint64_t cursor_fixed(Cursor *cursor, size_t size);
uint64_t cursor_unsigned(Cursor *cursor);
int64_t cursor_signed(Cursor *cursor);

/* The next block, which starts with its length. */
Cursor cursor_block(Cursor *cursor);

#endif
