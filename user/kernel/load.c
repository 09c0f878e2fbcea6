/* Brings the kernel programs up and down, and explains what stands in the way. */
#include "user/kernel/kernel.h"
#include "user/kernel/links.h"

#include "bpf/apa.skel.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/mman.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define MIN_SLOTS 160
#define MIN_TALLIES 8192
#define TALLIES_PER_CPU 768
#define MIN_SITES 4096
#define SITES_PER_CPU 256
#define MIN_HANDLES 2048
#define HANDLES_PER_CPU 256

G_STATIC_ASSERT((int)ARGUMENTS == ARGUMENT_IGNORED && (int)ARG_MADE == ARGUMENT_MADE);
G_STATIC_ASSERT((int)MAKES_REQUEST == MAKING_REQUEST && (int)MAKES_TYPE == MAKING_TYPE);

static const struct call_spec operations[ROLES] = {
    [ROLE_LOCAL] = {CALL_LOCAL},
    [ROLE_INIT] = {CALL_BEGINS},
    [ROLE_FINALIZE] = {CALL_ENDS},
    [ROLE_POLL] = {CALL_POLLS},
    [ROLE_START] = {CALL_RESTARTS},
    [ROLE_SEND] = {CALL_SENDS},
    [ROLE_RECEIVE] = {CALL_RECEIVES},
    [ROLE_SEND_RECEIVE] = {CALL_SENDS | CALL_RECEIVES},
    [ROLE_PEEK] = {CALL_RECEIVES | CALL_PEEKS},
    [ROLE_WAIT_ALL] = {CALL_COMPLETES},
    [ROLE_WAIT_ANY] = {CALL_COMPLETES | CALL_ANY},
    [ROLE_BARRIER] = {CALL_JOINS | CALL_MEETS, LATE_BARRIER},
    [ROLE_ALL_TO_ALL] = {CALL_JOINS | CALL_MEETS, LATE_ARRIVAL},
    [ROLE_ONE_TO_ALL] = {CALL_JOINS, LATE_ROOT},
    [ROLE_ALL_TO_ONE] = {CALL_JOINS, LATE_INPUT},
    [ROLE_PREFIX] = {CALL_JOINS, LATE_PREFIX},
    [ROLE_NEIGHBOURS] = {CALL_JOINS, LATE_ARRIVAL, .loose = true},
    [ROLE_FENCE] = {CALL_JOINS, LATE_WINDOW},
    [ROLE_WINDOW_SYNC] = {CALL_JOINS, LATE_WINDOW, .loose = true},
};

static void describe_calls(struct call_spec *specs, const Api *api)
{
    FOR_EACH (const Call, call, api->calls) {
        struct call_spec *spec = &specs[call->number];
        *spec = operations[call->operation];
        spec->makes = call->makes;
        memcpy(spec->position, call->position, sizeof spec->position);
        if (call->role == ROLE_START)
            spec->flags = (spec->flags & ~CALL_MEETS) | CALL_STARTS;
        if (call->role == ROLE_LOCAL)
            spec->flags |= CALL_LOCAL;
    }
}

G_GNUC_PRINTF(2, 0)
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list values)
{
    if (level == LIBBPF_WARN)
        g_logv("apa", G_LOG_LEVEL_DEBUG, format, values);
    return 0;
}

static void size_maps(Kernel *kernel)
{
    struct apa_bpf *skeleton = kernel->skeleton;
    unsigned cpus = libbpf_num_possible_cpus();
    unsigned tallies = MAX(MIN_TALLIES, cpus * TALLIES_PER_CPU);
    kernel->slots = MAX(MIN_SLOTS, 3 * cpus / 2);
    bpf_map__set_max_entries(skeleton->maps.ranks, kernel->slots);
    bpf_map__set_max_entries(skeleton->maps.spaces, kernel->slots);
    bpf_map__set_max_entries(skeleton->maps.rank_slots, kernel->slots);
    bpf_map__set_max_entries(skeleton->maps.sites, MAX(MIN_SITES, cpus * SITES_PER_CPU));
    unsigned handles = MAX(MIN_HANDLES, cpus * HANDLES_PER_CPU);
    bpf_map__set_max_entries(skeleton->maps.handles, handles);
    bpf_map__set_max_entries(skeleton->maps.seats, handles);
    bpf_map__set_max_entries(skeleton->maps.venues, handles / 2);
    bpf_map__set_max_entries(skeleton->maps.even_tallies, tallies);
    bpf_map__set_max_entries(skeleton->maps.odd_tallies, tallies);
    bpf_map__set_max_entries(skeleton->maps.counters, cpus * MAX_COUNTERS);
}

static void *map_memory(const struct bpf_map *map)
{
    void *memory = mmap(NULL, (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map),
                        PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static int pass_notice(void *data, void *notice, size_t size)
{
    const Kernel *kernel = data;
    kernel->on_notice(notice, kernel->data);
    return 0;
}

void kernel_read_notices(Kernel *kernel)
{
    ring_buffer__consume(kernel->notices);
}

static gboolean on_notices(int fd, GIOCondition condition, gpointer kernel)
{
    kernel_read_notices(kernel);
    return G_SOURCE_CONTINUE;
}

static bool explain(int code, GError **error)
{
    if (code == EPERM)
        return FAIL(error, "no permission to load BPF programs. Run apa as root, with sudo; in a "
                           "container, it needs CAP_BPF, CAP_PERFMON and CAP_SYS_ADMIN.");
    return FAIL(error,
                "the kernel refused apa's BPF programs: %s. Try a newer kernel; "
                "G_MESSAGES_DEBUG=apa shows this one's reason.",
                g_strerror(code));
}

static bool load(Kernel *kernel, const Api *api, GError **error)
{
    if (access(BTF_PATH, R_OK))
        return FAIL(error, "this kernel has no BTF type information (" BTF_PATH "). Boot a kernel "
                           "built with CONFIG_DEBUG_INFO_BTF=y, as those of distributions are.");
    g_log_writer_default_set_use_stderr(TRUE);
    libbpf_set_print(log_libbpf);
    struct apa_bpf *skeleton = kernel->skeleton = apa_bpf__open();
    if (!skeleton)
        return explain(errno, error);
    size_maps(kernel);
    describe_calls(skeleton->bss->calls, api);
    bpf_program__set_expected_attach_type(skeleton->progs.on_probe, UPROBE_MULTI_ATTACH_TYPE);
    if (apa_bpf__load(skeleton) || apa_bpf__attach(skeleton) ||
        !(kernel->ranks = map_memory(skeleton->maps.ranks)) ||
        !(kernel->spaces = map_memory(skeleton->maps.spaces)) ||
        !(kernel->notices =
              ring_buffer__new(bpf_map__fd(skeleton->maps.notices), pass_notice, kernel, NULL)))
        return explain(errno, error);
    return true;
}

Kernel *kernel_new(const Api *api, NoticeHandler *on_notice, void *data, GError **error)
{
    g_autoptr(Kernel) kernel = g_new0(Kernel, 1);
    if (!load(kernel, api, error))
        return NULL;
    struct apa_bpf *skeleton = kernel->skeleton;
    kernel->control = &skeleton->bss->control;
    kernel->counts = skeleton->bss->counts;
    kernel->worlds = skeleton->bss->worlds;
    kernel->tick_program = bpf_program__fd(skeleton->progs.on_tick);
    kernel->probe_program = bpf_program__fd(skeleton->progs.on_probe);
    kernel->counters_map = bpf_map__fd(skeleton->maps.counters);
    kernel->on_notice = on_notice;
    kernel->data = data;
    kernel->watch = g_unix_fd_add_full(G_PRIORITY_HIGH, bpf_map__fd(skeleton->maps.notices),
                                       G_IO_IN, on_notices, kernel, NULL);
    return g_steal_pointer(&kernel);
}

bool kernel_watches_switches(const Kernel *kernel)
{
    return kernel->skeleton->links.on_switch;
}

void kernel_stop_watching_switches(Kernel *kernel)
{
    g_clear_pointer(&kernel->skeleton->links.on_switch, bpf_link__destroy);
}

void kernel_free(Kernel *kernel)
{
    g_clear_handle_id(&kernel->watch, g_source_remove);
    ring_buffer__free(kernel->notices);
    if (kernel->ranks)
        munmap(kernel->ranks, kernel->slots * sizeof *kernel->ranks);
    if (kernel->spaces)
        munmap(kernel->spaces, kernel->slots * sizeof *kernel->spaces);
    apa_bpf__destroy(kernel->skeleton);
    g_free(kernel);
}
