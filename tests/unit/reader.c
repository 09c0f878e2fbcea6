/* What is read from ELF files: unwind rows, the places for probes, and names. */
#include "tests/support/suites.h"

#include "kb/engine/knowledge.h"
#include "user/reader/answer.h"
#include "user/reader/cfi.h"
#include "user/reader/names.h"
#include "user/reader/placement.h"
#include "user/x86/machine.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"

static const char *const libraries[] = {LIBRARIES "libc.so.6", LIBRARIES "libstdc++.so.6",
                                        LIBRARIES "libmpich.so.12", LIBRARIES "libmpi.so.40"};

static ElfFile *open_file(const char *path)
{
    int handle = open(path, O_PATH);
    ElfFile *file = elf_file_open(handle, path);
    close(handle);
    ck_assert_msg(file, "cannot read %s", path);
    return file;
}

typedef struct {
    Dwarf_CFI *cfi;
    const Fde *fde;
    int compared, differed;
} Oracle;

static int slot_by_libdw(Dwarf_Frame *frame, int reg)
{
    Dwarf_Op memory[3], *ops = NULL;
    size_t count = 0;
    dwarf_frame_register(frame, reg, memory, &ops, &count);
    return count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst
               ? (int)MIN((int64_t)ops[1].number / MACHINE_WORD, 0)
               : 0;
}

static void compare_row(struct unwind_row *row, void *data)
{
    static const int registers[] = {[CFA_SP] = DWARF_SP, [CFA_BP] = DWARF_BP, [CFA_BX] = DWARF_BX};
    Oracle *oracle = data;
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_cfi_addrframe(oracle->cfi, oracle->fde->start + row->offset, &frame) ||
        dwarf_frame_cfa(frame, &ops, &count) || row->cfa == CFA_OUTERMOST)
        return;
    bool plain = count == 1 && ops->atom == DW_OP_bregx &&
                 (ops->number == DWARF_SP || ops->number == DWARF_BP || ops->number == DWARF_BX);
    bool ours_plain = row->cfa >= CFA_SP && row->cfa <= CFA_BX;
    oracle->compared++;
    oracle->differed +=
        plain != ours_plain || (plain && ((int)ops->number != registers[row->cfa] ||
                                          (int)ops->number2 != row->cfa_offset ||
                                          slot_by_libdw(frame, DWARF_BP) != MIN(row->bp_slot, 0) ||
                                          slot_by_libdw(frame, DWARF_BX) != row->bx_slot));
}

static Api *shipped_api(void)
{
    g_autoptr(Knowledge) knowledge = knowledge_new_shipped(false, NULL);
    return knowledge_api(knowledge);
}

START_TEST(rows_equal_those_of_libdw)
{
    g_autoptr(ElfFile) file = open_file(libraries[_i]);
    Oracle oracle = {dwarf_getcfi_elf(file->elf)};
    const GArray *functions = cfi_functions(file);
    for (guint at = 0; at < functions->len; at++) {
        oracle.fde = &g_array_index(functions, Fde, at);
        cfi_visit_rows(oracle.fde, compare_row, &oracle);
    }
    dwarf_cfi_end(oracle.cfi);
    ck_assert_int_gt(oracle.compared, 10000);
    ck_assert_int_eq(oracle.differed, 0);
}
END_TEST

/* Each case is a function; its call ends at NAME_return, and NAME_probe is the right answer. */
#define CASE(name, before, after)                                                                  \
    __asm__(".pushsection .text\n.cfi_startproc\n" before "\ncall getpid@PLT\n" #name              \
            "_return:\n" after "\nret\n.cfi_endproc\n.popsection");                                \
    extern const char name##_return[] __attribute__((visibility("hidden"))),                       \
        name##_probe[] __attribute__((visibility("hidden")))

CASE(branch, "", "mov %eax, %ebx; branch_probe: jne 1f; 1:");
CASE(loop, "", "loop_probe: xor %eax, %eax; 1: inc %eax; jne 1b");
CASE(padded, "", ".nops 5; vzeroupper; padded_probe: pop %rbx");
CASE(copy, "", "copy_probe: mov %eax, %ecx; rep movsb; jne 1f; 1:");
CASE(data, "jmp 1f; .byte 0x06; 1:", "data_probe: jne 1f; 1:");

extern const char
    __executable_start[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const struct {
    const char *returns_to, *probe;
} returns[] = {
    {branch_return, branch_probe}, {loop_return, loop_probe}, {padded_return, padded_probe},
    {copy_return, copy_probe},     {data_return, NULL},
};

START_TEST(return_is_probed_where_that_is_safe_and_cheap)
{
    g_autoptr(ElfFile) file = open_file("/proc/self/exe");
    uint64_t base = elf_file_segment(file, PT_LOAD, 0)->p_vaddr - (uint64_t)__executable_start;
    uint64_t last_byte = (uint64_t)returns[_i].returns_to + base - 1;
    g_autoptr(GArray) listing = listing_at(file, last_byte);
    const Instruction *call = listing_call(listing, last_byte);
    ck_assert_ptr_null(listing_call(listing, last_byte - 1));
    ck_assert_int_eq(call != NULL, returns[_i].probe != NULL);
    if (!call)
        return;
    ck_assert_str_eq(destination_of(file, call).name, "getpid");
    ck_assert_uint_eq(place_after(listing, call)->address, (uint64_t)returns[_i].probe + base);
}
END_TEST

START_TEST(bindings_lead_to_one_name)
{
    g_autoptr(Api) api = shipped_api();
    static const char *const symbols[] = {"MPI_Send", "PMPI_Send",       "mpi_send_", "pmpi_send__",
                                          "MPI_SEND", "mpi_send_f08ts_", "MPI_Send_c"};
    for (size_t at = 0; at < G_N_ELEMENTS(symbols); at++) {
        ck_assert_str_eq(api_call(api, call_of_symbol(api, symbols[at]))->name, "MPI_Send");
        ck_assert_int_eq(is_c_binding(api, symbols[at]), at < 2);
    }
    ck_assert_uint_eq(call_of_symbol(api, "MPI_Comm_spawn"), CALL_OTHER);
    ck_assert_uint_eq(call_of_symbol(api, "MPIR_Send"), CALL_NONE);
}
END_TEST

static Reader__Reply ask(Shelf *shelf, Reader__Request__RequestCase what, GPtrArray *memory)
{
    Reader__Request request = READER__REQUEST__INIT;
    request.object = 1;
    request.request_case = what;
    return answer(shelf, &request, memory);
}

START_TEST(library_is_known_by_its_symbols)
{
    g_autoptr(Api) api = shipped_api();
    g_autoptr(Shelf) shelf = shelf_new(api, "");
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    shelf_add(shelf, 1, open(libraries[_i], O_PATH), "renamed.so");
    const Reader__Inspection *found =
        ask(shelf, READER__REQUEST__REQUEST_INSPECT, memory).inspection;
    bool is_mpi = strstr(libraries[_i], "libmpi");
    ck_assert_uint_eq(found->kind, is_mpi ? OBJECT_MPI : OBJECT_RUNTIME);
    ck_assert_int_eq(found->abi > 0 && found->n_functions > 30, is_mpi);
    for (size_t at = 0; at < found->n_functions; at++)
        ck_assert_uint_gt(found->functions[at]->n_probes, 0);
}
END_TEST

START_TEST(damaged_program_gives_an_ordered_table_or_none)
{
    g_autoptr(Api) api = shipped_api();
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    ck_assert(
        g_file_get_contents(APA_SOURCE "/build/programs/planted.stripped", &bytes, &size, NULL));
    for (int round = 0; round < 60; round++) {
        for (int count = 0; count < 10; count++)
            bytes[g_rand_int(random) % size] = (char)g_rand_int(random);
        ck_assert(g_file_set_contents_full("damaged", bytes, (gssize)size, 0, 0600, NULL));
        g_autoptr(Shelf) shelf = shelf_new(api, "");
        g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
        shelf_add(shelf, 1, open("damaged", O_PATH), "damaged");
        ask(shelf, READER__REQUEST__REQUEST_INSPECT, memory);
        ProtobufCBinaryData table = ask(shelf, READER__REQUEST__REQUEST_TABLE, memory).rows;
        const struct unwind_row *rows = (const void *)table.data;
        bool ordered = true;
        for (size_t at = 1; at < table.len / sizeof *rows; at++)
            ordered &= rows[at - 1].offset < rows[at].offset;
        ck_assert(ordered);
    }
}
END_TEST

static const struct {
    const char *symbol, *name;
    bool fits;
} phase_names[] = {
    {"step", "step", true},
    {"step.constprop.0", "step", true},
    {"step.part.0", "step", false},
    {"substep", "step", false},
    {"Step", "step", false},
    {"step_", "STEP", true},
    {"__solver_MOD_step", "step", true},
    {"_ZN9LAMMPS_NS6Verlet11force_clearEv", "force_clear", true},
    {"_ZN9LAMMPS_NS6Verlet11force_clearEv", "Verlet::force_clear", true},
    {"_ZN9LAMMPS_NS6Verlet11force_clearEv", "Respa::force_clear", false},
    {"_Z4stepIdEvT_", "step", true},
    {"step", "st.*", false},
};

START_TEST(phase_is_found_by_its_name_in_the_source)
{
    ck_assert_int_eq(symbol_is_named(phase_names[_i].symbol, phase_names[_i].name),
                     phase_names[_i].fits);
}
END_TEST

TEST_CASE(unit, reader)
{
    ADD_FOR_EACH(cases, phase_is_found_by_its_name_in_the_source, phase_names);
    ADD_FOR_EACH(cases, rows_equal_those_of_libdw, libraries);
    ADD_FOR_EACH(cases, return_is_probed_where_that_is_safe_and_cheap, returns);
    tcase_add_test(cases, bindings_lead_to_one_name);
    ADD_FOR_EACH(cases, library_is_known_by_its_symbols, libraries);
    tcase_add_loop_test(cases, damaged_program_gives_an_ordered_table_or_none, 0, 8);
}
