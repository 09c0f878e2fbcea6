#include "user/reader/describe.h"

#include "user/reader/cfi.h"
#include "user/reader/names.h"
#include "user/reader/placement.h"

#define MAX_TAIL_FUNCTIONS 16

/* An instruction that leads into MPI, and the call that it makes. */
typedef struct {
    uint32_t object;
    uint64_t address;
    char *call;
    bool ambiguous; /* the function has others like it */
} Departure;

static char *call_made_by(Shelf *shelf, uint32_t object, Import destination)
{
    const Api *api = shelf_api(shelf);
    gpointer number = g_hash_table_lookup(shelf_inspection(shelf, object)->calls,
                                          GSIZE_TO_POINTER(destination.address));
    const Call *linked_in = api_call(api, GPOINTER_TO_UINT(number));
    if (linked_in)
        return g_strdup(linked_in->name);
    return destination.name && !destination.address ? canonical_name(api, destination.name) : NULL;
}

/* A function that ends in a jump to MPI leaves no frame. Its jump is the site all the same. */
static void find_tail_jump(Shelf *shelf, uint32_t object, uint64_t function, const Call *wanted,
                           Departure *found)
{
    ElfFile *file = shelf_file(shelf, object);
    uint64_t functions[MAX_TAIL_FUNCTIONS] = {function};
    for (size_t next = 0, count = 1; next < count && !found->call; next++) {
        g_autoptr(GArray) listing = listing_at(file, functions[next]);
        const Fde *own = cfi_function_at(file, functions[next]);
        for (guint at = 0; at < listing->len; at++) {
            const Instruction *jump = &g_array_index(listing, Instruction, at);
            if ((jump->flow != FLOW_JUMP && jump->flow != FLOW_BRANCH) ||
                (jump->target >= own->start && jump->target < own->end))
                continue;
            Import destination = destination_of(file, jump);
            g_autofree char *call = call_made_by(shelf, object, destination);
            if (!call && destination.address && count < MAX_TAIL_FUNCTIONS)
                functions[count++] = destination.address;
            if (!call || (wanted && !g_str_equal(call, wanted->name)))
                continue;
            if (found->call)
                found->ambiguous = true;
            else
                *found = (Departure){object, jump->address, g_steal_pointer(&call)};
        }
    }
}

/* Names the call from the program's side, since a library can lose its name by a tail call. */
static Departure find_departure(Shelf *shelf, const Reader__Code *code, uint64_t address)
{
    const Call *seen = api_call(shelf_api(shelf), code->call);
    Departure found = {code->object, address};
    ElfFile *file = shelf_file(shelf, code->object);
    g_autoptr(GArray) listing = file ? listing_at(file, address) : NULL;
    const Instruction *call = listing ? listing_call(listing, address) : NULL;
    if (call) {
        Import destination = destination_of(file, call);
        found.call = call_made_by(shelf, code->object, destination);
        uint32_t object = code->object;
        if (!found.call && destination.name && !destination.address)
            object = shelf_find_export(shelf, destination.name, &destination.address);
        if (!found.call && destination.address)
            find_tail_jump(shelf, object, destination.address, seen, &found);
    }
    if (found.ambiguous && !seen)
        g_clear_pointer(&found.call, g_free);
    if (!found.call)
        found.call = g_strdup(seen ? seen->name : "");
    return found;
}

Wire__Frame *describe_frame(Source source, GPtrArray *memory)
{
    Wire__Frame frame = {PROTOBUF_C_MESSAGE_INIT(&wire__frame__descriptor), (char *)source.function,
                         (char *)source.path, source.line};
    return KEEP(memory, frame);
}

static void add_source(Wire__Place *place, Symbols *symbols, uint64_t address, GPtrArray *memory)
{
    g_autoptr(GArray) inlined = g_array_new(FALSE, FALSE, sizeof(Source));
    Source source = symbols_describe(symbols, address, inlined);
    place->function = (char *)source.function;
    place->path = (char *)source.path;
    place->line = source.line;
    place->n_inlined = inlined->len;
    place->inlined = keep(memory, g_new(Wire__Frame *, inlined->len));
    for (guint at = 0; at < inlined->len; at++)
        place->inlined[at] = describe_frame(g_array_index(inlined, Source, at), memory);
}

Wire__Place *describe_place(Shelf *shelf, const Reader__Code *code, GPtrArray *memory)
{
    const Api *api = shelf_api(shelf);
    Wire__Place place = WIRE__PLACE__INIT;
    ElfFile *file = shelf_file(shelf, code->object);
    Departure departure = {code->object, file ? elf_file_address(file, code->offset) : 0};
    if (code->call) {
        departure = find_departure(shelf, code, departure.address);
        Role role = api_role(api, call_of_symbol(api, keep(memory, departure.call)));
        if (role != ROLE_LOCAL) {
            place.call = departure.call;
            place.role = (char *)role_names[role];
            place.offset = code->offset;
        }
    }
    file = shelf_file(shelf, departure.object);
    if (code->object)
        place.object = keep(memory, g_path_get_basename(shelf_path(shelf, departure.object)));
    if (file)
        add_source(&place, shelf_symbols(shelf, departure.object), departure.address, memory);
    if (departure.ambiguous)
        place.line = place.n_inlined = 0;
    const Fde *function =
        file && !*place.role && !*place.function ? cfi_function_at(file, departure.address) : NULL;
    if (function)
        place.offset = elf_file_offset(file, function->start);
    return KEEP(memory, place);
}
