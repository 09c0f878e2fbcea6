#include "user/job/process.h"

#define MAX_WRAPPERS 16

static int variable_number(GStrv environment, const GPtrArray *names, const char **which)
{
    FOR_EACH (const char, name, names) {
        const char *text = g_environ_getenv(environment, name);
        guint64 number = 0;
        if (text && g_ascii_string_to_unsigned(text, 10, 0, SUMMARY_MAX_RANKS - 1, &number, NULL)) {
            *which = name;
            return (int)number;
        }
    }
    return 0;
}

/* Scripts around a rank inherit its variable; the nearest ancestor without it is the launcher. */
static pid_t find_launcher(pid_t pid, const char *variable)
{
    for (int depth = 0; depth < MAX_WRAPPERS; depth++) {
        pid = proc_parent(pid);
        g_auto(GStrv) environment = proc_environment(pid);
        if (!g_environ_getenv(environment, variable))
            break;
    }
    return pid;
}

Process *process_new(const Api *api, pid_t pid)
{
    g_auto(GStrv) environment = proc_environment(pid);
    const char *rank_variable = NULL, *size_variable = NULL;
    Process *process = g_new0(Process, 1);
    process->pid = pid;
    process->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    process->rank = variable_number(environment, api->rank_variables, &rank_variable);
    process->world_size = variable_number(environment, api->size_variables, &size_variable);
    process->launcher = rank_variable ? find_launcher(pid, rank_variable) : pid;
    return process;
}

void process_free(gpointer process)
{
    g_array_unref(((Process *)process)->mappings);
    g_free(process);
}

void process_add_mapping(Process *process, Object *object, const MappedCode *code)
{
    GArray *mappings = process->mappings;
    guint position = 0;
    while (position < mappings->len) {
        const struct mapping *old = &g_array_index(mappings, struct mapping, position);
        if (old->start >= code->start + code->size)
            break;
        if (old->start + old->size > code->start)
            g_array_remove_index(mappings, position);
        else
            position++;
    }
    if (code->offset + code->size > UINT32_MAX || mappings->len == MAX_MAPPINGS) {
        summary_add_gap(object->objects->notes, "call stacks through some libraries",
                        "a rank has more than %d mappings of code, or code past 4 GiB in a file",
                        MAX_MAPPINGS);
        return;
    }
    struct mapping mapping = {code->start, code->size, code->offset >> PAGE_BITS, object->id};
    g_array_insert_val(mappings, position, mapping);
    object_want(object);
}

static struct abi find_abi(const Process *process, const Objects *objects)
{
    const Abi *abi = NULL;
    uint64_t symbol = 0;
    bool in_program = false;
    for (guint at = 0; at < process->mappings->len; at++) {
        const struct mapping *mapping = &g_array_index(process->mappings, struct mapping, at);
        const Object *object = objects_get(objects, mapping->object);
        if (object->implements_api && object->abi)
            abi = object->abi;
        /* A program's copy of a library's variable is the one in use. */
        if (object->abi && !in_program) {
            symbol = mapping->start - ((uint64_t)mapping->page << PAGE_BITS) + object->abi_symbol;
            in_program = object->kind == OBJECT_PROGRAM;
        }
    }
    if (!abi)
        return (struct abi){0};
    return (struct abi){abi->world_is_symbol ? symbol : abi->world,
                        abi->handle_bytes < sizeof(uint64_t) ? UINT32_MAX : UINT64_MAX,
                        abi->handle_bytes,
                        abi->any_source,
                        abi->shared_memory,
                        abi->size_at,
                        abi->size_mask,
                        abi->size_match};
}

void process_publish(Process *process, const Objects *objects)
{
    process->state->abi = find_abi(process, objects);
    __atomic_store_n(&process->space->count, 0, __ATOMIC_SEQ_CST);
    if (process->mappings->len)
        memcpy(process->space->mappings, process->mappings->data,
               process->mappings->len * sizeof(struct mapping));
    __atomic_store_n(&process->space->count, process->mappings->len, __ATOMIC_RELEASE);
}
