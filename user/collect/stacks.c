#include "user/collect/stacks.h"

#include "user/x86/machine.h"

struct Stacks {
    Job *job;
    Places *places;
    GQueue waiting;
};

typedef struct {
    Stacks *stacks;
    struct walk_digest walk;
    uint64_t registers[SNAPSHOT_REGISTERS];
    GArray *mappings;
    size_t size;
    uint8_t stack[];
} Snapshot;

static void snapshot_free(gpointer snapshot)
{
    g_array_unref(((Snapshot *)snapshot)->mappings);
    g_free(snapshot);
}

Stacks *stacks_new(Job *job, Places *places)
{
    Stacks *stacks = g_new(Stacks, 1);
    *stacks = (Stacks){job, places};
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    g_queue_clear_full(&stacks->waiting, snapshot_free);
    g_free(stacks);
}

void stacks_add(Stacks *stacks, const StackCopy *copy)
{
    const Objects *objects = stacks->job->objects;
    const Process *process = job_process(stacks->job, copy->pid);
    struct walk_key key = {copy->registers[SNAPSHOT_IP], copy->registers[SNAPSHOT_SP]};
    struct walk_digest walk;
    summary_count(objects->notes, EVENT(BYTES_FROM_KERNEL), copy->stack_size);
    if (!kernel_take_walk(objects->kernel, key, &walk) || !process)
        return;
    Snapshot *snapshot = g_malloc(sizeof *snapshot + copy->stack_size);
    *snapshot = (Snapshot){stacks, walk, {0}, g_array_copy(process->mappings), copy->stack_size};
    memcpy(snapshot->registers, copy->registers, sizeof snapshot->registers);
    memcpy(snapshot->stack, copy->stack, copy->stack_size);
    g_queue_push_tail(&stacks->waiting, snapshot);
}

/* libunwind stops short where a leaf has no unwind information or the snapshot ends. */
static Wire__Event compare_walks(const struct walk_digest *walk, const Reader__Reply *reply)
{
    bool whole = reply->n_addresses >= walk->depth;
    uint32_t depth = whole ? walk->depth : walk->near_depth;
    if (!depth || reply->n_addresses < depth)
        return EVENT(STACKS_UNCHECKED);
    uint64_t digest = 0;
    for (uint32_t at = 0; at < depth; at++)
        digest = PATH_DIGEST(digest, reply->addresses[at]);
    return digest == (whole ? walk->digest : walk->near_digest) ? EVENT(STACKS_AGREED)
                                                                : EVENT(STACKS_DIFFERED);
}

static void on_unwound(const Reader__Reply *reply, void *data)
{
    Snapshot *snapshot = data;
    const struct place *place = &snapshot->walk.place;
    summary_count(snapshot->stacks->job->objects->notes, compare_walks(&snapshot->walk, reply), 1);
    if (reply->path && reply->path->n_frames)
        places_add_path(snapshot->stacks->places, (CodeKey){place->code, place->call}, reply->path);
    snapshot_free(snapshot);
}

static void unwind(const Objects *objects, Snapshot *snapshot)
{
    guint count = snapshot->mappings->len;
    g_autofree Reader__Mapping *mappings = g_new(Reader__Mapping, count);
    g_autofree Reader__Mapping **pointers = g_new(Reader__Mapping *, count);
    for (guint at = 0; at < count; at++) {
        const struct mapping *mapping = &g_array_index(snapshot->mappings, struct mapping, at);
        enum object_kind kind = objects_get(objects, mapping->object)->kind;
        mappings[at] = (Reader__Mapping){PROTOBUF_C_MESSAGE_INIT(&reader__mapping__descriptor),
                                         mapping->start,
                                         mapping->size,
                                         (uint64_t)mapping->page << PAGE_BITS,
                                         mapping->object,
                                         kind == OBJECT_PROGRAM || kind == OBJECT_LIBRARY};
        pointers[at] = &mappings[at];
    }
    Reader__Code from = reader_code(snapshot->walk.place.code, CALL_NONE);
    Reader__Snapshot message = {PROTOBUF_C_MESSAGE_INIT(&reader__snapshot__descriptor),
                                SNAPSHOT_REGISTERS,
                                snapshot->registers,
                                {snapshot->size, snapshot->stack},
                                count,
                                pointers,
                                &from};
    Reader__Request request = READER__REQUEST__INIT;
    request.request_case = READER__REQUEST__REQUEST_UNWIND;
    request.unwind = &message;
    reader_ask(objects->slow, &request, on_unwound, snapshot);
}

void stacks_unwind(Stacks *stacks, unsigned most)
{
    while (most-- && stacks->waiting.length)
        unwind(stacks->job->objects, g_queue_pop_head(&stacks->waiting));
}
