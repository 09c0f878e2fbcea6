#include "user/reader/answer.h"

#include "user/reader/backtrace.h"
#include "user/reader/cfi.h"
#include "user/reader/names.h"
#include "user/reader/placement.h"

/* Hands an array's items over to a message's repeated field. */
static void *repeated(GPtrArray *items, size_t *count, GPtrArray *memory)
{
    *count = items->len;
    return keep(memory, g_ptr_array_free(items, FALSE));
}

static Reader__Probe *probe_on(ElfFile *file, const Instruction *instruction, GPtrArray *memory)
{
    if (!instruction)
        return NULL;
    Reader__Probe probe = {PROTOBUF_C_MESSAGE_INIT(&reader__probe__descriptor),
                           elf_file_offset(file, instruction->address), !instruction->emulated};
    return KEEP(memory, probe);
}

/* With no `call`, it is the function that marks the phase. */
static Reader__Function *function_probes(ElfFile *file, const Call *call, uint64_t address,
                                         GPtrArray *memory)
{
    Reader__Function function = {PROTOBUF_C_MESSAGE_INIT(&reader__function__descriptor),
                                 call ? call->number : CALL_NONE};
    GPtrArray *probes = g_ptr_array_new();
    g_autoptr(GArray) listing = listing_at(file, address);
    bool begins = call && call->role == ROLE_INIT, returns = begins || (call && call->makes);
    const Instruction *entry = begins ? NULL : place_at_entry(listing);
    for (guint at = 0; at < listing->len; at++) {
        const Instruction *instruction = &g_array_index(listing, Instruction, at);
        bool at_return = returns && instruction->flow == FLOW_RETURN && instruction->steppable;
        if (g_array_index(listing, Instruction, 0).address != address ||
            (instruction != entry && !at_return))
            continue;
        Reader__Probe *probe = probe_on(file, instruction, memory);
        probe->at_return = at_return;
        g_ptr_array_add(probes, probe);
    }
    function.probes = repeated(probes, &function.n_probes, memory);
    return KEEP(memory, function);
}

static Reader__Inspection *answer_inspect(Shelf *shelf, uint32_t object, GPtrArray *memory)
{
    const Inspection *found = shelf_inspection(shelf, object);
    ElfFile *file = shelf_file(shelf, object);
    const GElf_Phdr *code = file ? elf_file_segment(file, PT_LOAD, PF_X) : NULL;
    if (!found || !code)
        return NULL;
    Reader__Inspection reply = READER__INSPECTION__INIT;
    reply.kind = found->kind;
    reply.implements_api = found->implements_api;
    reply.abi = found->abi;
    reply.abi_symbol =
        found->abi ? (int64_t)(found->abi_symbol - code->p_vaddr + code->p_offset) : 0;
    reply.calls_used = keep(memory, g_new(uint32_t, MAX_CALLS));
    GPtrArray *functions = g_ptr_array_new();
    for (unsigned call = 0; call < MAX_CALLS; call++) {
        const Call *described = api_call(shelf_api(shelf), call);
        if (found->uses[call])
            reply.calls_used[reply.n_calls_used++] = call;
        if (found->entries[call] && described &&
            (role_is_probed(described->role) || call_tends_handles(described)))
            g_ptr_array_add(functions,
                            function_probes(file, described, found->entries[call], memory));
    }
    FOR_EACH_VALUE (void, address, found->phases)
        g_ptr_array_add(functions, function_probes(file, NULL, GPOINTER_TO_SIZE(address), memory));
    reply.functions = repeated(functions, &reply.n_functions, memory);
    return KEEP(memory, reply);
}

static ProtobufCBinaryData answer_table(Shelf *shelf, uint32_t object, GPtrArray *memory)
{
    ElfFile *file = shelf_file(shelf, object);
    if (!file)
        return (ProtobufCBinaryData){0};
    GArray *rows = unwind_table(file, shelf_inspection(shelf, object));
    size_t size = rows->len * sizeof(struct unwind_row);
    return (ProtobufCBinaryData){size, keep(memory, g_array_free(rows, FALSE))};
}

static Reader__SiteProbes *answer_probe(Shelf *shelf, const Reader__Code *code, GPtrArray *memory)
{
    Reader__SiteProbes site = READER__SITE_PROBES__INIT;
    ElfFile *file = shelf_file(shelf, code->object);
    uint64_t address = file ? elf_file_address(file, code->offset) : 0;
    g_autoptr(GArray) listing = address ? listing_at(file, address) : NULL;
    const Instruction *call = listing ? listing_call(listing, address) : NULL;
    if (call) {
        const Api *api = shelf_api(shelf);
        const char *name = destination_of(file, call).name;
        if (call->emulated && name && is_c_binding(api, name) &&
            call_of_symbol(api, name) == code->call)
            site.call = probe_on(file, call, memory);
        site.after = probe_on(file, place_after(listing, call), memory);
    }
    return KEEP(memory, site);
}

static void answer_unwind(Shelf *shelf, const Reader__Snapshot *snapshot, Reader__Reply *reply,
                          GPtrArray *memory)
{
    GArray *addresses = backtrace_of(shelf, snapshot);
    reply->n_addresses = addresses->len;
    reply->addresses = keep(memory, g_array_free(addresses, FALSE));
    GPtrArray *frames = g_ptr_array_new();
    for (size_t at = 0; snapshot->from && at < reply->n_addresses; at++) {
        uint64_t address = reply->addresses[at] - (at > 0);
        const Reader__Mapping *mapping = snapshot_mapping(snapshot, address);
        ElfFile *file = mapping && mapping->users ? shelf_file(shelf, mapping->object) : NULL;
        uint64_t offset = file ? address - mapping->start + mapping->offset : 0;
        if (!file || (!frames->len && CODE(mapping->object, offset) !=
                                          CODE(snapshot->from->object, snapshot->from->offset)))
            continue;
        Source source = symbols_describe(shelf_symbols(shelf, mapping->object),
                                         elf_file_address(file, offset), NULL);
        if (!g_str_equal(source.function, "_start"))
            g_ptr_array_add(frames, describe_frame(source, memory));
    }
    Wire__CallPath path = WIRE__CALL_PATH__INIT;
    path.frames = repeated(frames, &path.n_frames, memory);
    reply->path = KEEP(memory, path);
}

static bool calls_api(const Inspection *inspection)
{
    return inspection && memchr(inspection->uses, true, sizeof inspection->uses) &&
           inspection->kind != OBJECT_MPI;
}

static void prepare(ElfFile *file)
{
    if (!file)
        return;
    cfi_functions(file);
    elf_file_import(file, 0);
    elf_drop_pages(file->elf);
}

Reader__Reply answer(Shelf *shelf, const Reader__Request *request, GPtrArray *memory)
{
    Reader__Reply reply = READER__REPLY__INIT;
    GPtrArray *items = g_ptr_array_new();
    switch (request->request_case) {
    case READER__REQUEST__REQUEST_INSPECT:
        reply.inspection = answer_inspect(shelf, request->object, memory);
        shelf_put_away(shelf, request->object);
        break;
    case READER__REQUEST__REQUEST_TABLE:
        reply.rows = answer_table(shelf, request->object, memory);
        if (calls_api(shelf_inspection(shelf, request->object)))
            prepare(shelf_file(shelf, request->object));
        else
            shelf_put_away(shelf, request->object);
        break;
    case READER__REQUEST__REQUEST_PREPARE:
        if (shelf_symbols(shelf, request->object) && shelf_inspection(shelf, request->object))
            prepare(shelf_file(shelf, request->object));
        break;
    case READER__REQUEST__REQUEST_PROBE:
        for (size_t at = 0; at < request->probe->n_codes; at++)
            g_ptr_array_add(items, answer_probe(shelf, request->probe->codes[at], memory));
        reply.sites = repeated(g_steal_pointer(&items), &reply.n_sites, memory);
        break;
    case READER__REQUEST__REQUEST_DESCRIBE:
        for (size_t at = 0; at < request->describe->n_codes; at++)
            g_ptr_array_add(items, describe_place(shelf, request->describe->codes[at], memory));
        reply.places = repeated(g_steal_pointer(&items), &reply.n_places, memory);
        break;
    case READER__REQUEST__REQUEST_UNWIND:
        answer_unwind(shelf, request->unwind, &reply, memory);
        break;
    default:
        break;
    }
    g_clear_pointer(&items, g_ptr_array_unref);
    return reply;
}
