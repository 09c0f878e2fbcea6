#include "user/reader/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

uint64_t cursor_fixed(Cursor *cursor, size_t size)
{
    uint64_t value = 0;
    if ((size_t)(cursor->end - cursor->at) < size) {
        cursor->at = cursor->end;
        return 0;
    }
    memcpy(&value, cursor->at, size);
    cursor->at += size;
    return value;
}

static uint64_t read_leb128(Cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = cursor_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

uint64_t cursor_unsigned(Cursor *cursor)
{
    return read_leb128(cursor, false);
}

int64_t cursor_signed(Cursor *cursor)
{
    return (int64_t)read_leb128(cursor, true);
}

Cursor cursor_block(Cursor *cursor)
{
    uint64_t size = cursor_unsigned(cursor);
    Cursor block = {cursor->at, cursor->at + MIN(size, (size_t)(cursor->end - cursor->at))};
    cursor->at = block.end;
    return block;
}

static uint64_t read_encoded(Cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        return cursor_unsigned(cursor);
    case DW_EH_PE_sleb128:
        return cursor_signed(cursor);
    case DW_EH_PE_udata2:
        return cursor_fixed(cursor, 2);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_fixed(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_fixed(cursor, 4);
    default:
        return cursor_fixed(cursor, 8);
    }
}

/* What the FDEs of one CIE have in common. */
typedef struct {
    Fde shared;
    uint8_t encoding;
    bool has_augmentation;
} Cie;

static Cie *read_cie(const Dwarf_CIE *entry)
{
    Cie *cie = g_new0(Cie, 1);
    cie->shared.common = (Cursor){entry->initial_instructions, entry->initial_instructions_end};
    cie->shared.code_factor = entry->code_alignment_factor;
    cie->shared.data_factor = (int16_t)entry->data_alignment_factor;
    cie->shared.is_signal_frame = strchr(entry->augmentation, 'S');
    cie->has_augmentation = entry->augmentation[0] == 'z';
    if (!cie->has_augmentation || !entry->augmentation_data)
        return cie;
    Cursor data = {entry->augmentation_data,
                   entry->augmentation_data + entry->augmentation_data_size};
    for (const char *letter = entry->augmentation + 1; *letter; letter++) {
        uint8_t encoding = strchr("RLP", *letter) ? cursor_fixed(&data, 1) : 0;
        if (*letter == 'R')
            cie->encoding = encoding;
        else if (*letter == 'P')
            read_encoded(&data, encoding);
    }
    return cie;
}

static Fde read_fde(const Dwarf_FDE *entry, const Cie *cie, uint64_t own_address)
{
    Fde fde = cie->shared;
    fde.own = (Cursor){entry->start, entry->end};
    fde.start = read_encoded(&fde.own, cie->encoding);
    if ((cie->encoding & 0x70) == DW_EH_PE_pcrel)
        fde.start += own_address;
    fde.end = fde.start + read_encoded(&fde.own, cie->encoding);
    if (cie->has_augmentation)
        cursor_block(&fde.own);
    return fde;
}

static int compare_fdes(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Fde *)a)->start, ((const Fde *)b)->start);
}

const GArray *cfi_functions(ElfFile *file)
{
    if (file->functions)
        return file->functions;
    file->functions = g_array_new(FALSE, FALSE, sizeof(Fde));
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return file->functions;
    g_autoptr(GHashTable) cies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; !dwarf_next_cfi(file->image, data, true, at, &next, &entry);
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            g_hash_table_insert(cies, GSIZE_TO_POINTER(at), read_cie(&entry.cie));
            continue;
        }
        const Cie *cie = g_hash_table_lookup(cies, GSIZE_TO_POINTER(entry.fde.CIE_pointer));
        if (!cie)
            continue;
        Fde fde =
            read_fde(&entry.fde, cie, header.sh_addr + (entry.fde.start - (uint8_t *)data->d_buf));
        if (fde.end > fde.start && elf_file_offset(file, fde.start))
            g_array_append_val(file->functions, fde);
    }
    g_array_sort(file->functions, compare_fdes);
    return file->functions;
}

static int locate_in_fde(const void *address, const void *element)
{
    const Fde *fde = element;
    return *(const uint64_t *)address < fde->start ? -1 : *(const uint64_t *)address >= fde->end;
}

const Fde *cfi_function_at(ElfFile *file, uint64_t address)
{
    const GArray *functions = cfi_functions(file);
    return functions->len
               ? bsearch(&address, functions->data, functions->len, sizeof(Fde), locate_in_fde)
               : NULL;
}
