/* Joins the rows of all functions and stubs of a file into one table. */
#include "user/reader/cfi.h"
#include "user/reader/inspect.h"
#include "user/x86/machine.h"

/* A shorter gap between functions is padding, and needs no row. */
#define MIN_GAP_BYTES 16

typedef struct {
    GArray *rows;
    uint64_t offset; /* of the function being read */
    uint64_t end;
    uint8_t call;
} Table;

static void add_row(struct unwind_row *row, void *data)
{
    Table *table = data;
    struct unwind_row *last = &g_array_index(table->rows, struct unwind_row, table->rows->len - 1);
    row->offset += table->offset;
    row->call = table->call;
    if (row->offset <= last->offset) {
        row->offset = last->offset;
        *last = *row;
    } else if (row->cfa != last->cfa || row->cfa_offset != last->cfa_offset ||
               row->bp_slot != last->bp_slot || row->bx_slot != last->bx_slot ||
               row->call != last->call) {
        g_array_append_val(table->rows, *row);
    }
}

/* Moves on to the code at `offset`. False if that overlaps what the table holds. */
static bool start_code(Table *table, uint64_t offset, uint64_t size, uint8_t call)
{
    if (offset < table->end || offset + size > UINT32_MAX)
        return false;
    if (offset - table->end >= MIN_GAP_BYTES) {
        *table = (Table){table->rows, table->end};
        add_row(&(struct unwind_row){0}, table);
    }
    *table = (Table){table->rows, offset, offset + size, call};
    return true;
}

static int compare_sections(const void *a, const void *b)
{
    return COMPARE(((const GElf_Shdr *)a)->sh_addr, ((const GElf_Shdr *)b)->sh_addr);
}

/* Not every linker describes its stubs, so their rows are made here. Only .plt's push a word. */
static size_t find_stubs(const ElfFile *file, GElf_Shdr stubs[3])
{
    static const char *const names[] = {".plt", ".plt.got", ".plt.sec"};
    size_t count = 0;
    for (size_t at = 0; at < G_N_ELEMENTS(names); at++)
        if (elf_file_section(file, names[at], &stubs[count]))
            stubs[count++].sh_info = at ? CFA_SP : CFA_PLT;
    qsort(stubs, count, sizeof *stubs, compare_sections);
    return count;
}

GArray *unwind_table(ElfFile *file, const Inspection *inspection)
{
    Table table = {g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct unwind_row)), 1)};
    GElf_Shdr stubs[3];
    const GElf_Shdr *stub = stubs, *stubs_end = stubs + find_stubs(file, stubs);
    const GArray *functions = cfi_functions(file);
    for (guint at = 0; at <= functions->len; at++) {
        const Fde *fde = at < functions->len ? &g_array_index(functions, Fde, at) : NULL;
        for (; stub < stubs_end && (!fde || stub->sh_addr <= fde->start); stub++)
            if (start_code(&table, stub->sh_offset, stub->sh_size, CALL_STUB))
                add_row(&(struct unwind_row){0, MACHINE_WORD, stub->sh_info}, &table);
        if (fde && start_code(&table, elf_file_offset(file, fde->start), fde->end - fde->start,
                              GPOINTER_TO_UINT(g_hash_table_lookup(inspection->calls,
                                                                   GSIZE_TO_POINTER(fde->start)))))
            cfi_visit_rows(fde, add_row, &table);
    }
    start_code(&table, table.end + MIN_GAP_BYTES, 0, CALL_NONE);
    return table.rows;
}
