#include "user/reader/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#define MAX_SCOPES 64

/* Some addresses, with the symbol, compilation unit or function that they belong to. */
typedef struct {
    uint64_t start, end;
    union {
        const char *name;
        Dwarf_Off die;
    };
} Range;

struct Symbols {
    Dwfl *dwfl;
    Dwarf *dwarf;
    Dwarf_Addr bias;
    GArray *names, *units;
    GHashTable *functions; /* ranges by unit, made when a unit is first needed */
    GStringChunk *texts;
};

static int compare_ranges(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const Range *)a)->start, ((const Range *)b)->start);
}

static int locate_in_range(const void *address, const void *element)
{
    const Range *range = element;
    return *(const uint64_t *)address < range->start ? -1
                                                     : *(const uint64_t *)address >= range->end;
}

static const Range *range_at(const GArray *ranges, uint64_t address)
{
    return ranges->len
               ? bsearch(&address, ranges->data, ranges->len, sizeof(Range), locate_in_range)
               : NULL;
}

static int add_ranges(Dwarf_Die *die, void *ranges)
{
    Range range = {.die = dwarf_dieoffset(die)};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (range.start > 1) /* code that the linker discarded is left at 0 or 1 */
            g_array_append_val((GArray *)ranges, range);
    return DWARF_CB_OK;
}

/* libdwfl searches symbols one by one, and finds lines only where there is .debug_aranges. */
static void make_indexes(Symbols *symbols, Dwfl_Module *module)
{
    for (int at = 1, count = dwfl_module_getsymtab(module); at < count; at++) {
        GElf_Sym symbol;
        Range range;
        range.name = dwfl_module_getsym_info(module, at, &symbol, &range.start, NULL, NULL, NULL);
        if (range.name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size) {
            range.end = range.start + symbol.st_size;
            g_array_append_val(symbols->names, range);
        }
    }
    g_array_sort(symbols->names, compare_ranges);
    symbols->dwarf = dwfl_module_getdwarf(module, &symbols->bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         symbols->dwarf && !dwarf_get_units(symbols->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
        add_ranges(&die, symbols->units);
    g_array_sort(symbols->units, compare_ranges);
    Dwarf_Addr unused;
    elf_drop_pages(dwfl_module_getelf(module, &unused));
}

Symbols *symbols_new(const ElfFile *file)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    Symbols *symbols = g_new(Symbols, 1);
    *symbols = (Symbols){
        .dwfl = dwfl_begin(&callbacks),
        .names = g_array_new(FALSE, FALSE, sizeof(Range)),
        .units = g_array_new(FALSE, FALSE, sizeof(Range)),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .texts = g_string_chunk_new(4096),
    };
    Dwfl_Module *module = dwfl_report_elf(symbols->dwfl, "", file->path, dup(file->fd), 0, true);
    dwfl_report_end(symbols->dwfl, NULL, NULL);
    if (module)
        make_indexes(symbols, module);
    return symbols;
}

void symbols_free(Symbols *symbols)
{
    g_string_chunk_free(symbols->texts);
    g_hash_table_unref(symbols->functions);
    g_array_unref(symbols->units);
    g_array_unref(symbols->names);
    dwfl_end(symbols->dwfl);
    g_free(symbols);
}

/* The name as its author wrote it, without the compiler's .cold or .isra.0 and without types. */
static const char *readable(Symbols *symbols, const char *symbol)
{
    if (!symbol)
        return "";
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol + !!*symbol, ".@") + !!*symbol);
    g_autofree char *demangled = cplus_demangle_v3(bare, DMGL_ANSI);
    const char *in_module = g_str_has_prefix(bare, "__") ? strstr(bare, "_MOD_") : NULL;
    if (in_module)
        demangled =
            g_strdup_printf("%.*s::%s", (int)(in_module - bare - 2), bare + 2, in_module + 5);
    return g_string_chunk_insert_const(symbols->texts, demangled ? demangled : bare);
}

static const char *name_of(Symbols *symbols, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return readable(symbols,
                    linkage && !g_str_equal(linkage, "MAIN__") ? linkage : dwarf_diename(die));
}

static const char *full_path(Symbols *symbols, Dwarf_Die *unit, const char *path)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!path || !folder || !g_path_is_absolute(folder))
        return path ? path : "";
    g_autofree char *full = g_canonicalize_filename(path, folder);
    return g_string_chunk_insert_const(symbols->texts, full);
}

static Source inlined_call(Symbols *symbols, Dwarf_Die *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, line = 0;
    Dwarf_Files *files = NULL;
    dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line);
    dwarf_getsrcfiles(unit, &files, NULL);
    return (Source){name_of(symbols, die),
                    full_path(symbols, unit, dwarf_filesrc(files, file, NULL, NULL)), line};
}

static bool find_function(Symbols *symbols, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
    gpointer key = GSIZE_TO_POINTER(dwarf_dieoffset(unit));
    GArray *ranges = g_hash_table_lookup(symbols->functions, key);
    if (!ranges) {
        ranges = g_array_new(FALSE, FALSE, sizeof(Range));
        dwarf_getfuncs(unit, add_ranges, ranges, 0);
        g_array_sort(ranges, compare_ranges);
        g_hash_table_insert(symbols->functions, key, ranges);
    }
    const Range *range = range_at(ranges, address);
    return range && dwarf_offdie(symbols->dwarf, range->die, function);
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    for (int status = dwarf_child(scope, scope); !status; status = dwarf_siblingof(scope, scope))
        if (dwarf_haspc(scope, address) > 0)
            return true;
    return false;
}

static bool is_system_header(const char *path)
{
    return g_str_has_prefix(path, "/usr/include/") || strstr(path, "/include/c++/") ||
           strstr(path, "/lib/gcc/") || strstr(path, "/lib/clang/");
}

static void add_lines(Symbols *symbols, Dwarf_Die *unit, uint64_t address, Source *source,
                      GArray *inlined)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number = 0;
    if (line && !dwarf_lineno(line, &number))
        *source = (Source){source->function,
                           full_path(symbols, unit, dwarf_linesrc(line, NULL, NULL)), number};
    Dwarf_Die scope;
    if (!find_function(symbols, unit, address, &scope))
        return;
    if (!*source->function || g_str_equal(source->function, "MAIN__"))
        source->function = name_of(symbols, &scope);
    Source calls[MAX_SCOPES];
    int count = 0;
    for (int depth = 0; depth < MAX_SCOPES && enter_scope(&scope, address); depth++)
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls[count++] = inlined_call(symbols, unit, &scope);
    while (count--) {
        if (is_system_header(source->path))
            *source = (Source){source->function, calls[count].path, calls[count].line};
        else if (inlined)
            g_array_append_val(inlined, calls[count]);
    }
}

Source symbols_describe(Symbols *symbols, uint64_t address, GArray *inlined)
{
    const Range *name = range_at(symbols->names, address);
    Source source = {readable(symbols, name ? name->name : NULL), "", 0};
    const Range *unit = range_at(symbols->units, address - symbols->bias);
    Dwarf_Die die;
    if (unit && dwarf_offdie(symbols->dwarf, unit->die, &die))
        add_lines(symbols, &die, address - symbols->bias, &source, inlined);
    return source;
}
