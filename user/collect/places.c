#include "user/collect/places.h"

#define NOTABLE_NS (2 * NS_PER_MS)

typedef struct {
    CodeKey key;
    uint64_t id; /* 0 until it is described */
    bool is_call, matters;
} Known;

struct Places {
    Objects *objects;
    Summary *summary;
    Summary *waiting; /* with the addresses of Knowns for its places */
    GHashTable *known;
    GHashTable *sent; /* arrays of Known, by ID */
    GPtrArray *fresh;
};

typedef struct {
    Places *places;
    GPtrArray *asked;
} Describing;

Places *places_new(Objects *objects, Summary *summary)
{
    Places *places = g_new(Places, 1);
    *places = (Places){
        objects,
        summary,
        summary_new(),
        g_hash_table_new_full(code_key_hash, code_key_equal, g_free, NULL),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new()};
    return places;
}

void places_free(Places *places)
{
    g_ptr_array_unref(places->fresh);
    g_hash_table_unref(places->sent);
    g_hash_table_unref(places->known);
    summary_free(places->waiting);
    g_free(places);
}

const GPtrArray *places_code(const Places *places, uint64_t id)
{
    return g_hash_table_lookup(places->sent, &id);
}

static Known *known_for(Places *places, CodeKey key)
{
    Known *known = g_hash_table_lookup(places->known, &key);
    if (!known && (key.code || key.call)) {
        known = g_new(Known, 1);
        *known = (Known){key};
        g_hash_table_add(places->known, known);
        g_ptr_array_add(places->fresh, known);
    }
    return known;
}

/* Moves a tally into the summary, if its places are described. */
static bool pass_on(Places *places, Tally tally)
{
    const Known *known = GSIZE_TO_POINTER(tally.place), *via = GSIZE_TO_POINTER(tally.via);
    if ((known && !known->id) || (via && !via->id))
        return false;
    tally.place = known ? known->id : 0;
    tally.via = via ? via->id : 0;
    /* The program's side shows that this was a local call, so its time is the caller's own. */
    bool is_local = known && known->key.call && !known->is_call;
    if (is_local && tally.kind == KIND(SAMPLED))
        tally.kind = KIND(CODE);
    if (!is_local || tally.kind == KIND(CODE) || tally.kind == KIND(DELAY))
        summary_add(places->summary, tally);
    return true;
}

void places_add_tally(Places *places, CodeKey code, CodeKey via, Tally tally)
{
    Known *known = known_for(places, code), *other = known_for(places, via);
    bool is_time = tally.kind == KIND(SAMPLED) || tally.kind == KIND(LATENCY);
    if (known)
        known->matters |= tally.kind == KIND(CODE) || tally.kind == KIND(PHASE) ||
                          (is_time && tally.sum >= NOTABLE_NS);
    if (other)
        other->matters |= tally.sum >= NOTABLE_NS;
    tally.place = GPOINTER_TO_SIZE(known);
    tally.via = GPOINTER_TO_SIZE(other);
    if (!pass_on(places, tally))
        summary_add(places->waiting, tally);
}

static bool pass_path_on(Places *places, Wire__CallPath path)
{
    const Known *known = GSIZE_TO_POINTER(path.place);
    path.place = known->id;
    if (known->id)
        summary_add_path(places->summary, &path);
    return known->id;
}

void places_add_path(Places *places, CodeKey code, const Wire__CallPath *path)
{
    Wire__CallPath waiting = *path;
    waiting.place = GPOINTER_TO_SIZE(known_for(places, code));
    if (waiting.place && !pass_path_on(places, waiting))
        summary_add_path(places->waiting, &waiting);
}

/* What can be said without reading the file. */
static Wire__Place bare_place(const Places *places, const Known *known)
{
    const Api *api = places->objects->api;
    const Object *object = objects_get(places->objects, CODE_OBJECT(known->key.code));
    const char *slash = object ? strrchr(object->path, '/') : NULL;
    Wire__Place place = WIRE__PLACE__INIT;
    if (slash)
        place.object = (char *)slash + 1;
    if (api_call(api, known->key.call))
        place.call = api_call(api, known->key.call)->name;
    if (known->key.call) {
        place.role = (char *)role_names[api_role(api, known->key.call)];
        place.offset = CODE_OFFSET(known->key.code);
    }
    return place;
}

static void release(Places *places, Known *known, Wire__Place place)
{
    place_identify(&place);
    known->id = place.id;
    known->is_call = *place.role;
    if (!places_code(places, known->id)) {
        g_hash_table_insert(places->sent, &known->id, g_ptr_array_new());
        summary_add_place(places->summary, &place);
    }
    g_ptr_array_add(g_hash_table_lookup(places->sent, &known->id), known);
}

static void on_described(const Reader__Reply *reply, void *data)
{
    g_autofree Describing *describing = data;
    g_autoptr(GPtrArray) asked = describing->asked;
    Places *places = describing->places;
    bool answered = reply->n_places == asked->len;
    FOR_EACH (Known, known, asked)
        release(places, known, answered ? *reply->places[known_at] : bare_place(places, known));
    FOR_EACH_VALUE (const Tally, tally, places->waiting->tallies)
        if (pass_on(places, *tally))
            g_hash_table_iter_remove(&tally_iter);
    FOR_EACH_VALUE (const Wire__CallPath, path, places->waiting->paths)
        if (pass_path_on(places, *path))
            g_hash_table_iter_remove(&path_iter);
    if (!answered)
        summary_add_gap(places->summary, "names of some functions",
                        "reading their symbols failed or took too long");
}

void places_describe(Places *places, bool all)
{
    g_autoptr(GPtrArray) fresh = places->fresh;
    g_autoptr(GPtrArray) asked = g_ptr_array_new();
    g_autoptr(GArray) codes = g_array_new(FALSE, FALSE, sizeof(Reader__Code));
    places->fresh = g_ptr_array_new();
    FOR_EACH (Known, known, fresh) {
        Reader__Code code = reader_code(known->key.code, known->key.call);
        g_ptr_array_add(all || known->matters ? asked : places->fresh, known);
        if (all || known->matters)
            g_array_append_val(codes, code);
    }
    Describing describing = {places, asked->len ? g_ptr_array_ref(asked) : NULL};
    if (describing.asked)
        reader_ask_about(places->objects->slow, READER__REQUEST__REQUEST_DESCRIBE, codes,
                         on_described, g_memdup2(&describing, sizeof describing));
}
