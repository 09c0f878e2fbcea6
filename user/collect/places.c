#include "user/collect/places.h"

#define NOTABLE_NS (2 * NS_PER_MS)

typedef struct {
    code_t code;
    unsigned call;
    uint64_t id; /* 0 until it is described */
    bool is_call, matters;
    Summary *waiting; /* for place 0, while there is no ID */
} Known;

struct Places {
    Objects *objects;
    Summary *summary;
    GHashTable *known;
    GHashTable *sent; /* IDs */
    GPtrArray *fresh;
};

typedef struct {
    Places *places;
    GPtrArray *asked;
} Describing;

static guint known_hash(gconstpointer known)
{
    return g_int64_hash(&((const Known *)known)->code);
}

static gboolean known_equal(gconstpointer a, gconstpointer b)
{
    const Known *first = a, *second = b;
    return first->code == second->code && first->call == second->call;
}

static void known_free(gpointer known)
{
    g_clear_pointer(&((Known *)known)->waiting, summary_free);
    g_free(known);
}

Places *places_new(Objects *objects, Summary *summary)
{
    Places *places = g_new(Places, 1);
    *places =
        (Places){objects, summary, g_hash_table_new_full(known_hash, known_equal, known_free, NULL),
                 g_hash_table_new(g_int64_hash, g_int64_equal), g_ptr_array_new()};
    return places;
}

void places_free(Places *places)
{
    g_ptr_array_unref(places->fresh);
    g_hash_table_unref(places->sent);
    g_hash_table_unref(places->known);
    g_free(places);
}

static Known *known_for(Places *places, code_t code, unsigned call)
{
    Known key = {code, call}, *known = g_hash_table_lookup(places->known, &key);
    if (!known) {
        key.waiting = summary_new();
        known = g_memdup2(&key, sizeof key);
        g_hash_table_add(places->known, known);
        g_ptr_array_add(places->fresh, known);
    }
    return known;
}

static void add_tally(Places *places, Known *known, Tally tally)
{
    tally.place = known->id;
    known->matters |=
        tally.kind == KIND(CODE) || tally.kind == KIND(PHASE) ||
        ((tally.kind == KIND(SAMPLED) || tally.kind == KIND(LATENCY)) && tally.sum >= NOTABLE_NS);
    /* The program's side shows that this was a local call, so its time is the caller's own. */
    if (known->id && known->call && !known->is_call) {
        if (tally.kind != KIND(SAMPLED))
            return;
        tally.kind = KIND(CODE);
    }
    summary_add(known->id ? places->summary : known->waiting, tally);
}

static void add_path(Places *places, const Known *known, Wire__CallPath path)
{
    path.place = known->id;
    summary_add_path(known->id ? places->summary : known->waiting, &path);
}

void places_add_tally(Places *places, code_t code, unsigned call, Tally tally)
{
    if (code || call)
        add_tally(places, known_for(places, code, call), tally);
    else
        summary_add(places->summary, tally);
}

void places_add_path(Places *places, code_t code, unsigned call, const Wire__CallPath *path)
{
    add_path(places, known_for(places, code, call), *path);
}

/* What can be said without reading the file. */
static Wire__Place bare_place(const Places *places, const Known *known)
{
    const Api *api = places->objects->api;
    const Object *object = objects_get(places->objects, CODE_OBJECT(known->code));
    const char *slash = object ? strrchr(object->path, '/') : NULL;
    Wire__Place place = WIRE__PLACE__INIT;
    if (slash)
        place.object = (char *)slash + 1;
    if (api_call(api, known->call))
        place.call = api_call(api, known->call)->name;
    if (known->call) {
        place.role = (char *)role_names[api_role(api, known->call)];
        place.offset = CODE_OFFSET(known->code);
    }
    return place;
}

static void release(Places *places, Known *known, Wire__Place place)
{
    place_identify(&place);
    known->id = place.id;
    known->is_call = *place.role;
    if (!g_hash_table_contains(places->sent, &known->id)) {
        g_hash_table_add(places->sent, &known->id);
        summary_add_place(places->summary, &place);
    }
    g_autoptr(Summary) waiting = g_steal_pointer(&known->waiting);
    FOR_EACH_VALUE (const Tally, tally, waiting->tallies)
        add_tally(places, known, *tally);
    FOR_EACH_VALUE (const Wire__CallPath, path, waiting->paths)
        add_path(places, known, *path);
}

static void on_described(const Reader__Reply *reply, void *data)
{
    g_autofree Describing *describing = data;
    g_autoptr(GPtrArray) asked = describing->asked;
    Places *places = describing->places;
    bool answered = reply->n_places == asked->len;
    FOR_EACH (Known, known, asked)
        release(places, known, answered ? *reply->places[known_at] : bare_place(places, known));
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
        Reader__Code code = reader_code(known->code, known->call);
        g_ptr_array_add(all || known->matters ? asked : places->fresh, known);
        if (all || known->matters)
            g_array_append_val(codes, code);
    }
    Describing describing = {places, asked->len ? g_ptr_array_ref(asked) : NULL};
    if (describing.asked)
        reader_ask_about(places->objects->slow, READER__REQUEST__REQUEST_DESCRIBE, codes,
                         on_described, g_memdup2(&describing, sizeof describing));
}
