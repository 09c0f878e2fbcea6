#include "user/reader/backtrace.h"

#include "user/x86/machine.h"

#include <dwarf.h>
#include <libunwind.h>

/* Exported for remote unwinders, but declared in no installed header. */
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t space, unw_word_t ip,
                                              unw_dyn_info_t *table, unw_proc_info_t *info,
                                              int need_unwind_info, void *data);

typedef struct {
    Shelf *shelf;
    const Reader__Snapshot *snapshot;
    ElfFile *file; /* of the frame being unwound, loaded `bias` above its own addresses */
    uint64_t bias;
} Target;

/* The start of .eh_frame_hdr as every linker writes it. A table of these pairs follows. */
typedef struct {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frame;
    uint32_t count;
} SearchHeader;
#define SEARCH_PAIR_BYTES 8

const Reader__Mapping *snapshot_mapping(const Reader__Snapshot *snapshot, uint64_t address)
{
    for (size_t at = 0; at < snapshot->n_mappings; at++)
        if (address - snapshot->mappings[at]->start < snapshot->mappings[at]->size)
            return snapshot->mappings[at];
    return NULL;
}

static int find_function(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need,
                         void *data)
{
    Target *target = data;
    const Reader__Mapping *mapping = snapshot_mapping(target->snapshot, ip);
    ElfFile *file = mapping ? shelf_file(target->shelf, mapping->object) : NULL;
    const GElf_Phdr *segment = file ? elf_file_segment(file, PT_GNU_EH_FRAME, 0) : NULL;
    SearchHeader header;
    if (!segment || segment->p_filesz < sizeof header)
        return -UNW_ENOINFO;
    memcpy(&header, file->image + segment->p_offset, sizeof header);
    if (header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return -UNW_ENOINFO;
    target->file = file;
    target->bias = ip - elf_file_address(file, ip - mapping->start + mapping->offset);
    unw_dyn_info_t table = {
        .start_ip = mapping->start,
        .end_ip = mapping->start + mapping->size,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = target->bias + segment->p_vaddr,
                  .table_data = target->bias + segment->p_vaddr + sizeof header,
                  .table_len = (size_t)header.count * SEARCH_PAIR_BYTES / sizeof(unw_word_t)},
    };
    return UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need, data);
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *data)
{
    const Target *target = data;
    const ProtobufCBinaryData *stack = &target->snapshot->stack;
    uint64_t depth = address - target->snapshot->registers[SNAPSHOT_SP];
    *value = 0;
    if (depth < stack->len && stack->len - depth >= sizeof *value) {
        memcpy(value, stack->data + depth, sizeof *value);
        return 0;
    }
    /* libunwind reads whole words, and the last may reach past the end of a segment. */
    for (size_t size = sizeof *value; target->file && size; size--) {
        const uint8_t *bytes = elf_file_bytes(target->file, address - target->bias, size);
        if (bytes) {
            memcpy(value, bytes, size);
            return 0;
        }
    }
    /* It also reads the pointer to C++'s personality routine, whose value it does not need. */
    return target->file && address - target->bias < 2 * target->file->size ? 0 : -UNW_EINVAL;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *data)
{
    int index = machine_snapshot_index(number);
    if (index < 0)
        return -UNW_EBADREG;
    *value = ((const Target *)data)->snapshot->registers[index];
    return 0;
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *info, void *data)
{
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind's signature. */
static int no_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *data)
{
    return -UNW_ENOINFO;
}

GArray *backtrace_of(Shelf *shelf, const Reader__Snapshot *snapshot)
{
    static unw_accessors_t accessors = {find_function, release_function, no_dynamic_code,
                                        read_memory, read_register};
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (snapshot->n_registers != SNAPSHOT_REGISTERS)
        return addresses;
    Target target = {shelf, snapshot};
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    unw_cursor_t cursor;
    unw_proc_info_t info;
    for (bool more = space && !unw_init_remote(&cursor, space, &target);
         more && addresses->len < MAX_FRAMES;) {
        unw_word_t ip = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &ip);
        g_array_append_val(addresses, ip);
        /* Without unwind information libunwind would guess at a frame pointer. */
        bool described = !find_function(space, ip - (addresses->len > 1), &info, false, &target);
        more = described && unw_step(&cursor) > 0;
    }
    unw_destroy_addr_space(space);
    return addresses;
}
