#include "user/job/objects.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define VDSO "[vdso]"
#define QUICK_NICENESS (-10)
#define MAX_FUNCTION_PROBES 1024

static void object_free(gpointer data)
{
    Object *object = data;
    close(object->handle);
    g_array_unref(object->probes);
    g_free(object->path);
    g_free(object);
}

Object *objects_get(const Objects *objects, unsigned id)
{
    return id >= 1 && id <= objects->by_id->len ? objects->by_id->pdata[id - 1] : NULL;
}

bool object_holds(const Object *object, const Reader__Probe *probe)
{
    return object && probe && probe->offset && probe->offset < object->size;
}

guint code_key_hash(gconstpointer key)
{
    return g_int64_hash(&((const CodeKey *)key)->code);
}

gboolean code_key_equal(gconstpointer a, gconstpointer b)
{
    const CodeKey *first = a, *second = b;
    return first->code == second->code && first->call == second->call;
}

static void ask(Reader *reader, Object *object, Reader__Request__RequestCase what,
                ReplyHandler *handler)
{
    Reader__Request request = READER__REQUEST__INIT;
    request.object = object->id;
    request.request_case = what;
    if (reader)
        reader_ask(reader, &request, handler, object);
}

static void on_table(const Reader__Reply *reply, void *data)
{
    const Object *object = data;
    Objects *objects = object->objects;
    size_t count = reply->rows.len / sizeof(struct unwind_row);
    if (!objects->quick)
        return;
    bool added = kernel_add_table(objects->kernel, object->id, object->kind,
                                  (const void *)reply->rows.data, count);
    if (objects->kernel->control->tables_awaited == 1)
        objects->on_last_table(objects->last_table_data);
    objects->kernel->control->tables_awaited--;
    if (added)
        return;
    g_autofree char *what = g_strdup_printf("call stacks through %s", object->path);
    summary_add_gap(objects->notes, what,
                    count ? "the job's unwind tables are over apa's limit of 11 million rows"
                          : "the job's owner cannot read it, or it is not a sound x86-64 ELF file");
}

static void take_inspection(Object *object, const Reader__Inspection *found)
{
    Objects *objects = object->objects;
    const GPtrArray *abis = objects->api->abis;
    object->kind = MIN(found->kind, OBJECT_MPI);
    object->implements_api = found->implements_api;
    object->abi = found->abi && found->abi <= abis->len ? abis->pdata[found->abi - 1] : NULL;
    object->abi_symbol = found->abi_symbol;
    for (size_t at = 0; at < found->n_functions; at++) {
        const Reader__Function *function = found->functions[at];
        bool is_call = found->implements_api && api_call(objects->api, function->call);
        for (size_t each = 0;
             each < function->n_probes && object->probes->len < MAX_FUNCTION_PROBES; each++) {
            const Reader__Probe *probe = function->probes[each];
            FunctionProbe checked = {probe->offset, function->call, probe->stepped,
                                     probe->at_return};
            if (!object_holds(object, probe) || (function->call && !is_call))
                continue;
            g_array_append_val(object->probes, checked);
            objects->has_phase |= !function->call;
        }
    }
    /* A binding imports every call, so only the user's own objects tell which are in use. */
    for (size_t at = 0; at < found->n_calls_used && object->kind != OBJECT_MPI; at++)
        objects->calls_used[found->calls_used[at] % MAX_CALLS] = true;
    if (found->n_calls_used && object->kind != OBJECT_MPI)
        ask(objects->slow, object, READER__REQUEST__REQUEST_PREPARE, NULL);
}

static void on_inspection(const Reader__Reply *reply, void *data)
{
    Object *object = data;
    Objects *objects = object->objects;
    if (reply->inspection)
        take_inspection(object, reply->inspection);
    object->inspected = true;
    if (objects->quick)
        objects->on_inspected(object, objects->data);
}

static Object *add_object(Objects *objects, int handle, const char *path, uint64_t size)
{
    if (objects->by_id->len == MAX_OBJECTS - 1) {
        summary_add_gap(objects->notes, "call stacks through some libraries",
                        "the job maps more than %d files of code", MAX_OBJECTS - 1);
        close(handle);
        return NULL;
    }
    Object *object = g_new(Object, 1);
    *object = (Object){objects, objects->by_id->len + 1,
                       handle,  g_strdup(path),
                       size,    .probes = g_array_new(FALSE, FALSE, sizeof(FunctionProbe))};
    if (g_str_has_suffix(object->path, " (deleted)"))
        *strrchr(object->path, ' ') = '\0';
    g_ptr_array_add(objects->by_id, object);
    reader_open(objects->quick, object->id, handle, object->path);
    reader_open(objects->slow, object->id, handle, object->path);
    ask(objects->quick, object, READER__REQUEST__REQUEST_INSPECT, on_inspection);
    return object;
}

/* The vdso has no file, but the agent's own is the same as every rank's. */
static void add_own_vdso(const MappedCode *code, void *data)
{
    Objects *objects = data;
    int copy = g_str_equal(code->path, VDSO) ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (copy >= 0 && write(copy, GSIZE_TO_POINTER(code->start), code->size) > 0)
        g_hash_table_insert(objects->by_identity, g_strdup(VDSO),
                            add_object(objects, copy, VDSO, code->size));
}

Objects *objects_new(const Api *api, const Wire__Vocabulary *vocabulary, Kernel *kernel,
                     Owner owner, Summary *notes, GError **error)
{
    Objects *objects = g_new(Objects, 1);
    *objects =
        (Objects){api, kernel, notes, .by_id = g_ptr_array_new_with_free_func(object_free),
                  .by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!(objects->quick = reader_new(vocabulary, owner, QUICK_NICENESS, error)) ||
        !(objects->slow = reader_new(vocabulary, owner, 0, error))) {
        objects_free(objects);
        return NULL;
    }
    proc_visit_code(getpid(), add_own_vdso, objects);
    return objects;
}

Object *objects_find(Objects *objects, pid_t pid, const MappedCode *code)
{
    if (code->path[0] != '/' || code->path[1] == '/')
        return g_hash_table_lookup(objects->by_identity, code->path);
    int handle = proc_code_handle(pid, code);
    struct statx status;
    /* Without DONT_SYNC this could wait for a file server. */
    if (handle < 0 ||
        statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) ||
        !S_ISREG(status.stx_mode)) {
        if (handle >= 0)
            close(handle);
        return NULL;
    }
    /* A file that was rewritten in place is another object: its offsets are no longer true. */
    g_autofree char *identity = g_strdup_printf(
        "%x:%x %llx %llx %llx.%x", status.stx_dev_major, status.stx_dev_minor, status.stx_ino,
        status.stx_size, status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec);
    Object *object = g_hash_table_lookup(objects->by_identity, identity);
    if (object)
        close(handle);
    else if ((object = add_object(objects, handle, code->path, status.stx_size)))
        g_hash_table_insert(objects->by_identity, g_steal_pointer(&identity), object);
    return object;
}

void object_want(Object *object)
{
    if (object->wanted)
        return;
    object->wanted = true;
    object->objects->kernel->control->tables_awaited++;
    ask(object->objects->quick, object, READER__REQUEST__REQUEST_TABLE, on_table);
}

void objects_stop(Objects *objects)
{
    g_clear_pointer(&objects->quick, reader_free);
    g_clear_pointer(&objects->slow, reader_free);
}

void objects_free(Objects *objects)
{
    objects_stop(objects);
    g_hash_table_unref(objects->by_identity);
    g_ptr_array_unref(objects->by_id);
    g_free(objects);
}
