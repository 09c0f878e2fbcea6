#include "user/reader/shelf.h"

#include <unistd.h>

typedef struct {
    uint32_t object;
    int handle;
    char *path;
    ElfFile *file;
    Inspection *inspection;
    Symbols *symbols;
} Item;

struct Shelf {
    const Api *api;
    char *phase;
    GHashTable *items;
};

static void item_free(gpointer data)
{
    Item *item = data;
    g_clear_pointer(&item->symbols, symbols_free);
    g_clear_pointer(&item->inspection, inspection_free);
    g_clear_pointer(&item->file, elf_file_close);
    close(item->handle);
    g_free(item->path);
    g_free(item);
}

Shelf *shelf_new(const Api *api, const char *phase)
{
    Shelf *shelf = g_new(Shelf, 1);
    *shelf = (Shelf){api, g_strdup(phase), g_hash_table_new_full(NULL, NULL, NULL, item_free)};
    return shelf;
}

void shelf_free(Shelf *shelf)
{
    g_hash_table_unref(shelf->items);
    g_free(shelf->phase);
    g_free(shelf);
}

const Api *shelf_api(const Shelf *shelf)
{
    return shelf->api;
}

void shelf_add(Shelf *shelf, uint32_t object, int handle, const char *path)
{
    Item item = {object, handle, g_strdup(path)};
    g_hash_table_insert(shelf->items, GUINT_TO_POINTER(object), g_memdup2(&item, sizeof item));
}

static Item *item_of(const Shelf *shelf, uint32_t object)
{
    return g_hash_table_lookup(shelf->items, GUINT_TO_POINTER(object));
}

const char *shelf_path(const Shelf *shelf, uint32_t object)
{
    const Item *item = item_of(shelf, object);
    return item ? item->path : "";
}

ElfFile *shelf_file(Shelf *shelf, uint32_t object)
{
    Item *item = item_of(shelf, object);
    if (item && !item->file)
        item->file = elf_file_open(item->handle, item->path);
    return item ? item->file : NULL;
}

const Inspection *shelf_inspection(Shelf *shelf, uint32_t object)
{
    Item *item = item_of(shelf, object);
    if (item && !item->inspection && shelf_file(shelf, object))
        item->inspection = inspect(shelf->api, shelf->phase, item->file);
    return item ? item->inspection : NULL;
}

Symbols *shelf_symbols(Shelf *shelf, uint32_t object)
{
    Item *item = item_of(shelf, object);
    if (item && !item->symbols && shelf_file(shelf, object))
        item->symbols = symbols_new(item->file);
    return item ? item->symbols : NULL;
}

void shelf_put_away(Shelf *shelf, uint32_t object)
{
    Item *item = item_of(shelf, object);
    if (item)
        g_clear_pointer(&item->file, elf_file_close);
}

static void match_export(const char *name, const GElf_Sym *symbol, void *data)
{
    Import *wanted = data;
    if (symbol->st_shndx != SHN_UNDEF && g_str_equal(name, wanted->name))
        wanted->address = symbol->st_value;
}

/* Those that call MPI were prepared at the start, so only what is open is searched. */
uint32_t shelf_find_export(Shelf *shelf, const char *name, uint64_t *address)
{
    Import wanted = {name};
    FOR_EACH_VALUE (const Item, item, shelf->items) {
        if (item->file && item->inspection && item->inspection->kind == OBJECT_PROGRAM)
            elf_file_visit_symbols(item->file, SHT_DYNSYM, match_export, &wanted);
        *address = wanted.address;
        if (wanted.address)
            return item->object;
    }
    return 0;
}
