#include "user/reader/inspect.h"

#include "user/reader/names.h"

/* Time in these belongs to the code that called them. */
static bool is_runtime(const char *soname)
{
    static const char *const prefixes[] = {
        "ld-linux",  "linux-vdso",  "libc.so",     "libm.so",    "libmvec.", "libpthread.",
        "libdl.",    "librt.",      "libgcc_s.",   "libstdc++.", "libc++",   "libunwind.",
        "libatomic", "libgfortran", "libquadmath", "libgomp.",   "libomp.",  "libiomp",
        "libifcore", "libimf.",     "libsvml.",    "libintlc.",  "libirc.",  "libflang",
    };
    for (size_t at = 0; soname && at < G_N_ELEMENTS(prefixes); at++)
        if (g_str_has_prefix(soname, prefixes[at]))
            return true;
    return false;
}

/* Open MPI's components call MPI too, but from below it. */
static bool is_component(const char *soname)
{
    return soname && (g_str_has_prefix(soname, "mca_") || g_str_has_prefix(soname, "libmca_"));
}

static bool is_template(const char *symbol)
{
    return g_str_has_prefix(symbol, "_ZSt") || g_str_has_prefix(symbol, "_ZNSt") ||
           g_str_has_prefix(symbol, "_ZNKSt") || g_str_has_prefix(symbol, "_ZN9__gnu_cxx");
}

typedef struct {
    const Api *api;
    const char *phase;
    Inspection *found;
    GHashTable *bindings; /* functions that count as calls only inside an MPI library */
    bool has_bindings, calls_as_user, is_tool;
} Search;

static void note_abi(Search *search, const char *name, const GElf_Sym *symbol)
{
    FOR_EACH (const Abi, abi, search->api->abis)
        if (g_str_equal(name, abi->symbol)) {
            search->found->abi = abi_at + 1;
            search->found->abi_symbol = symbol->st_value;
        }
}

static void note_symbol(const char *name, const GElf_Sym *symbol, void *data)
{
    Search *search = data;
    const Api *api = search->api;
    Inspection *found = search->found;
    unsigned call = call_of_symbol(api, name);
    if (symbol->st_shndx == SHN_UNDEF) {
        found->uses[call] = true;
        search->calls_as_user |= call && is_public_name(api, name);
        return;
    }
    note_abi(search, name, symbol);
    if (is_template(name) && GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
        g_hash_table_insert(found->calls, GSIZE_TO_POINTER(symbol->st_value),
                            GUINT_TO_POINTER(CALL_TEMPLATE));
    if (!call || GELF_ST_TYPE(symbol->st_info) != STT_FUNC)
        return;
    /* A user's own mpi_helper() is no MPI call; no user defines the profiling twins. */
    bool is_twin = is_twin_name(api, name);
    bool is_c = is_c_binding(api, name);
    g_hash_table_insert(is_twin || is_c ? found->calls : search->bindings,
                        GSIZE_TO_POINTER(symbol->st_value), GUINT_TO_POINTER(call));
    search->is_tool |= is_c;
    if (is_twin && is_c)
        found->entries[call] = symbol->st_value;
    if (is_twin && api_role(api, call) == ROLE_INIT) {
        search->has_bindings = true;
        found->implements_api |= is_c;
    }
}

static void note_phase(const char *name, const GElf_Sym *symbol, void *data)
{
    const Search *search = data;
    if (symbol->st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
        symbol_is_named(name, search->phase))
        g_hash_table_add(search->found->phases, GSIZE_TO_POINTER(symbol->st_value));
}

static enum object_kind kind_of(const Search *search, bool is_program, const char *soname)
{
    if (is_program)
        return search->found->implements_api ? OBJECT_LIBRARY : OBJECT_PROGRAM;
    if (search->has_bindings)
        return OBJECT_MPI;
    if (is_runtime(soname))
        return OBJECT_RUNTIME;
    return search->calls_as_user && !search->is_tool && !is_component(soname) ? OBJECT_PROGRAM
                                                                              : OBJECT_LIBRARY;
}

Inspection *inspect(const Api *api, const char *phase, ElfFile *file)
{
    Inspection *found = g_new0(Inspection, 1);
    found->calls = g_hash_table_new(NULL, NULL);
    found->phases = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bindings = g_hash_table_new(NULL, NULL);
    Search search = {api, phase, found, bindings};
    const char *soname = elf_file_soname(file);
    bool is_program = elf_file_is_program(file);
    elf_file_visit_symbols(file, SHT_DYNSYM, note_symbol, &search);
    if (is_program)
        elf_file_visit_symbols(file, SHT_SYMTAB, note_symbol, &search);

    gpointer address, call;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, bindings);
    while (search.has_bindings && g_hash_table_iter_next(&iterator, &address, &call))
        if (!is_program || GPOINTER_TO_UINT(call) != CALL_OTHER)
            g_hash_table_insert(found->calls, address, call);

    found->kind = kind_of(&search, is_program, soname);
    if (*phase && found->kind <= OBJECT_PROGRAM) {
        elf_file_visit_symbols(file, SHT_DYNSYM, note_phase, &search);
        elf_file_visit_symbols(file, SHT_SYMTAB, note_phase, &search);
    }
    /* A program with MPI linked in imports none of the calls that it makes. */
    if (is_component(soname) || (is_program && found->implements_api))
        memset(found->uses, is_program, sizeof found->uses);
    found->uses[CALL_NONE] = false;
    return found;
}

void inspection_free(Inspection *inspection)
{
    g_hash_table_unref(inspection->calls);
    g_hash_table_unref(inspection->phases);
    g_free(inspection);
}
