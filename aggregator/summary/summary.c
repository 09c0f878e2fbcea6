#include "aggregator/summary/summary.h"

#include "aggregator/wire/channel.h"

#include <math.h>

double fine_bucket_start(uint32_t bucket, unsigned bits)
{
    uint32_t octave = bucket >> bits, shift = octave ? octave - 1 : 0;
    return ldexp(bucket - (shift << bits), (int)MIN(shift, 64));
}

static guint tally_hash(gconstpointer data)
{
    const Tally *tally = data;
    return (guint)(tally->place ^ tally->place >> 32 ^ tally->via >> 7) +
           tally->kind * 0x9e3779b1U + (guint)tally->rank * 0x85ebca6bU +
           tally->index * 0xc2b2ae35U;
}

static int tally_compare(const Tally *a, const Tally *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    return a->index != b->index ? COMPARE(a->index, b->index) : COMPARE(a->via, b->via);
}

static gboolean tally_equal(gconstpointer a, gconstpointer b)
{
    return tally_compare(a, b) == 0;
}

static int compare_texts(gconstpointer a, gconstpointer b, gpointer unused)
{
    return strcmp(a, b);
}

static int compare_numbers(gconstpointer a, gconstpointer b, gpointer unused)
{
    return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

Summary *summary_new(void)
{
    Summary *summary = g_new(Summary, 1);
    *summary = (Summary){
        .tallies = g_hash_table_new_full(tally_hash, tally_equal, g_free, NULL),
        .places = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, message_free),
        .paths = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, message_free),
        .gaps = g_tree_new_full(compare_texts, NULL, g_free, g_free),
        .nodes = g_tree_new_full(compare_texts, NULL, g_free, NULL),
        .steps = g_tree_new_full(compare_numbers, NULL, NULL, message_free),
    };
    return summary;
}

void summary_free(Summary *summary)
{
    g_hash_table_unref(summary->tallies);
    g_hash_table_unref(summary->places);
    g_hash_table_unref(summary->paths);
    g_tree_unref(summary->gaps);
    g_tree_unref(summary->nodes);
    g_tree_unref(summary->steps);
    g_free(summary);
}

void summary_clear(Summary *summary)
{
    g_hash_table_remove_all(summary->tallies);
    g_hash_table_remove_all(summary->places);
    g_hash_table_remove_all(summary->paths);
    g_tree_remove_all(summary->gaps);
    g_tree_remove_all(summary->nodes);
    g_tree_remove_all(summary->steps);
}

void summary_add(Summary *summary, Tally tally)
{
    Tally *known = g_hash_table_lookup(summary->tallies, &tally);
    if (known) {
        known->count += tally.count;
        known->sum += tally.sum;
    } else if (tally.count || tally.sum) {
        g_hash_table_add(summary->tallies, g_memdup2(&tally, sizeof tally));
    }
}

Tally summary_get(const Summary *summary, Wire__Kind kind, int32_t rank, uint64_t place,
                  uint32_t index)
{
    Tally key = {kind, rank, place, index};
    const Tally *known = g_hash_table_lookup(summary->tallies, &key);
    return known ? *known : key;
}

void summary_count(Summary *summary, Wire__Event event, uint64_t count)
{
    summary_add(summary, (Tally){KIND(EVENT), NO_RANK, .index = event, .count = count});
}

uint64_t summary_events(const Summary *summary, Wire__Event event)
{
    return summary_get(summary, KIND(EVENT), NO_RANK, 0, event).count;
}

const Wire__Place *summary_place(const Summary *summary, uint64_t id)
{
    return g_hash_table_lookup(summary->places, &id);
}

void summary_add_place(Summary *summary, const Wire__Place *place)
{
    if (summary_place(summary, place->id))
        return;
    Wire__Place *copy = message_copy(place);
    g_hash_table_insert(summary->places, &copy->id, copy);
}

void place_identify(Wire__Place *place)
{
    place->id = 0;
    g_autoptr(GBytes) bytes = message_pack(place);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    digest[15] = '\0'; /* 60 bits fit SQLite's integers */
    place->id = g_ascii_strtoull(digest, NULL, 16);
}

/* Of two paths or two reasons the smaller is kept, so that the order of merging does not show. */
void summary_add_path(Summary *summary, const Wire__CallPath *path)
{
    const Wire__CallPath *known = g_hash_table_lookup(summary->paths, &path->place);
    if (known) {
        g_autoptr(GBytes) old = message_pack(known);
        g_autoptr(GBytes) new = message_pack(path);
        if (g_bytes_compare(old, new) <= 0)
            return;
    }
    Wire__CallPath *copy = message_copy(path);
    g_hash_table_replace(summary->paths, &copy->place, copy);
}

void summary_add_gap(Summary *summary, const char *what, const char *why, ...)
{
    va_list arguments;
    va_start(arguments, why);
    g_autofree char *reason = g_strdup_vprintf(why, arguments);
    va_end(arguments);
    const char *known = g_tree_lookup(summary->gaps, what);
    if (!known || strcmp(reason, known) < 0)
        g_tree_replace(summary->gaps, g_strdup(what), g_steal_pointer(&reason));
}

void summary_add_node(Summary *summary, const char *name)
{
    g_tree_replace(summary->nodes, g_strdup(name), NULL);
}

/* Only the top of a tree of aggregators searches, so a number stands for one step. */
void summary_add_step(Summary *summary, const Wire__Step *step)
{
    g_tree_insert(summary->steps, GUINT_TO_POINTER(step->number), message_copy(step));
}

static int compare_tally_pointers(gconstpointer a, gconstpointer b)
{
    return tally_compare(*(Tally *const *)a, *(Tally *const *)b);
}

static int compare_ids(gconstpointer a, gconstpointer b)
{
    return COMPARE(**(uint64_t *const *)a, **(uint64_t *const *)b);
}

static gpointer *values_in_order(GHashTable *table, size_t *count)
{
    guint length = 0;
    gpointer *items = g_hash_table_get_keys_as_array(table, &length);
    qsort(items, length, sizeof *items, compare_ids);
    for (guint at = 0; at < length; at++)
        items[at] = g_hash_table_lookup(table, items[at]);
    *count = length;
    return items;
}

GPtrArray *summary_tallies(const Summary *summary)
{
    GPtrArray *tallies = g_ptr_array_sized_new(g_hash_table_size(summary->tallies));
    FOR_EACH_VALUE (Tally, tally, summary->tallies)
        g_ptr_array_add(tallies, tally);
    g_ptr_array_sort(tallies, compare_tally_pointers);
    return tallies;
}

GBytes *summary_pack(const Summary *summary)
{
    Wire__Summary wire = WIRE__SUMMARY__INIT;
    g_autoptr(GPtrArray) ordered = summary_tallies(summary);
    gpointer *tallies = ordered->pdata;
    wire.n_tallies = ordered->len;
    g_autofree Wire__Tally *wire_tallies = g_new(Wire__Tally, wire.n_tallies);
    for (size_t at = 0; at < wire.n_tallies; at++) {
        const Tally *tally = tallies[at];
        wire_tallies[at] = (Wire__Tally){PROTOBUF_C_MESSAGE_INIT(&wire__tally__descriptor),
                                         tally->kind,
                                         tally->rank,
                                         tally->place,
                                         tally->index,
                                         tally->count,
                                         tally->sum,
                                         tally->via};
        tallies[at] = &wire_tallies[at];
    }
    g_autoptr(GPtrArray) gaps = g_ptr_array_new_with_free_func(g_free);
    for (GTreeNode *at = g_tree_node_first(summary->gaps); at; at = g_tree_node_next(at)) {
        Wire__Gap gap = {PROTOBUF_C_MESSAGE_INIT(&wire__gap__descriptor), g_tree_node_key(at),
                         g_tree_node_value(at)};
        g_ptr_array_add(gaps, g_memdup2(&gap, sizeof gap));
    }
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(summary->nodes); at; at = g_tree_node_next(at))
        g_ptr_array_add(nodes, g_tree_node_key(at));
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(summary->steps); at; at = g_tree_node_next(at))
        g_ptr_array_add(steps, g_tree_node_value(at));
    wire.steps = (Wire__Step **)steps->pdata;
    wire.n_steps = steps->len;
    g_autofree gpointer *places = values_in_order(summary->places, &wire.n_places);
    g_autofree gpointer *paths = values_in_order(summary->paths, &wire.n_paths);
    wire.version = SUMMARY_VERSION;
    wire.tallies = (Wire__Tally **)tallies;
    wire.places = (Wire__Place **)places;
    wire.paths = (Wire__CallPath **)paths;
    wire.gaps = (Wire__Gap **)gaps->pdata;
    wire.n_gaps = gaps->len;
    wire.nodes = (char **)nodes->pdata;
    wire.n_nodes = nodes->len;
    return message_pack(&wire);
}

static bool check(const Wire__Summary *wire, GError **error)
{
    if (!wire)
        return FAIL(error, "a summary is malformed");
    if (wire->version != SUMMARY_VERSION)
        return FAIL(error, "a summary has version %u, and this apa reads version %d", wire->version,
                    SUMMARY_VERSION);
    for (size_t at = 0; at < wire->n_tallies; at++)
        if (wire->tallies[at]->rank < NO_RANK || wire->tallies[at]->rank >= SUMMARY_MAX_RANKS)
            return FAIL(error, "a summary names rank %d", wire->tallies[at]->rank);
    return true;
}

bool summary_merge(Summary *summary, const void *bytes, size_t size, GError **error)
{
    Wire__Summary *wire = wire__summary__unpack(NULL, size, bytes);
    bool sound = check(wire, error);
    for (size_t at = 0; sound && at < wire->n_tallies; at++) {
        const Wire__Tally *tally = wire->tallies[at];
        summary_add(summary, (Tally){tally->kind, tally->rank, tally->place, tally->index,
                                     tally->count, tally->sum, tally->via});
    }
    for (size_t at = 0; sound && at < wire->n_places; at++)
        summary_add_place(summary, wire->places[at]);
    for (size_t at = 0; sound && at < wire->n_paths; at++)
        summary_add_path(summary, wire->paths[at]);
    for (size_t at = 0; sound && at < wire->n_gaps; at++)
        summary_add_gap(summary, wire->gaps[at]->what, "%s", wire->gaps[at]->why);
    for (size_t at = 0; sound && at < wire->n_nodes; at++)
        summary_add_node(summary, wire->nodes[at]);
    for (size_t at = 0; sound && at < wire->n_steps; at++)
        summary_add_step(summary, wire->steps[at]);
    message_free(wire);
    return sound;
}
