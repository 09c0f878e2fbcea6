/* Puts the job's description into the kernel's maps, and takes the tallies out. */
#include "user/clock.h"
#include "user/kernel/kernel.h"

#include "bpf/apa.skel.h"

#include <bpf/bpf.h>

#define BATCH 512
#define BUSY_WAIT_NS (100 * NS_PER_US)

#define FD(name) bpf_map__fd(kernel->skeleton->maps.name)

bool kernel_add_member(Kernel *kernel, int pidfd, int slot)
{
    struct member member = {slot + 1};
    return !bpf_map_update_elem(FD(members), &pidfd, &member, BPF_ANY);
}

bool kernel_is_member(const Kernel *kernel, int pidfd)
{
    struct member member;
    return !bpf_map_lookup_elem(FD(members), &pidfd, &member);
}

void kernel_list_rank(Kernel *kernel, unsigned slot, bool replace)
{
    struct rank_key key = {kernel->ranks[slot].world, kernel->ranks[slot].rank};
    bpf_map_update_elem(FD(rank_slots), &key, &slot, replace ? BPF_ANY : BPF_NOEXIST);
}

void kernel_unlist_rank(Kernel *kernel, unsigned slot)
{
    struct rank_key key = {kernel->ranks[slot].world, kernel->ranks[slot].rank};
    unsigned listed = 0;
    if (!bpf_map_lookup_elem(FD(rank_slots), &key, &listed) && listed == slot)
        bpf_map_delete_elem(FD(rank_slots), &key);
}

bool kernel_add_table(Kernel *kernel, unsigned object, enum object_kind kind,
                      const struct unwind_row *rows, size_t count)
{
    size_t chunks = (count + CHUNK_ROWS - 1) / CHUNK_ROWS;
    unsigned first = kernel->chunks_used;
    if (!chunks || chunks > MAX_CHUNKS - first)
        return false;
    for (unsigned index = first; index < first + chunks; index++) {
        size_t done = (size_t)(index - first) * CHUNK_ROWS;
        struct unwind_chunk chunk;
        memset(&chunk, 0xff, sizeof chunk);
        memcpy(&chunk, rows + done, MIN(CHUNK_ROWS, count - done) * sizeof *rows);
        if (bpf_map_update_elem(FD(chunks), &index, &chunk, BPF_ANY))
            return false;
        kernel->skeleton->bss->chunk_starts[index] = chunk.rows[0].offset;
    }
    kernel->chunks_used += chunks;
    volatile struct object_table *table = &kernel->skeleton->bss->objects[object];
    table->first_chunk = first;
    table->kind = kind;
    table->chunks = chunks;
    return true;
}

void kernel_drop_measures(Kernel *kernel, code_t code, unsigned call, uint32_t measures)
{
    struct site_key key = {code, 0, call};
    if (measures)
        bpf_map_update_elem(FD(dropped_measures), &key, &measures, BPF_ANY);
    else
        bpf_map_delete_elem(FD(dropped_measures), &key);
}

/* Once each rank has been seen idle, no program still writes to the epoch that was closed. */
static bool ranks_were_idle(const Kernel *kernel)
{
    uint64_t deadline = now_ns() + BUSY_WAIT_NS;
    for (unsigned slot = 0; slot < kernel->slots && kernel->ranks[slot].serial; slot++)
        while (__atomic_load_n(&kernel->ranks[slot].busy, __ATOMIC_ACQUIRE))
            if (now_ns() > deadline)
                return false;
    return true;
}

bool kernel_take_tallies(Kernel *kernel, TallyVisitor *visit, void *data)
{
    if (!kernel->epoch_closed)
        __atomic_add_fetch(&kernel->control->epoch, 1, __ATOMIC_SEQ_CST);
    kernel->epoch_closed = !ranks_were_idle(kernel);
    if (kernel->epoch_closed)
        return false;
    int map = kernel->control->epoch & 1 ? FD(even_tallies) : FD(odd_tallies);
    struct tally_key keys[BATCH];
    struct tally_value values[BATCH];
    uint32_t position = 0;
    for (int status = 0; !status;) {
        uint32_t count = BATCH;
        status =
            bpf_map_lookup_and_delete_batch(map, &position, &position, keys, values, &count, NULL);
        for (uint32_t at = 0; (!status || status == -ENOENT) && at < count; at++)
            visit(&keys[at], &values[at], data);
    }
    return true;
}

bool kernel_take_walk(Kernel *kernel, struct walk_key key, struct walk_digest *digest)
{
    return !bpf_map_lookup_and_delete_elem(FD(walks), &key, digest);
}
