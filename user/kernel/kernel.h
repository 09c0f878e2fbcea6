/* The loaded kernel programs, and the agent's view of their maps. */
#ifndef APA_KERNEL_H
#define APA_KERNEL_H

#include "bpf/records.h"
#include "kb/engine/api.h"

typedef void NoticeHandler(const struct notice *notice, void *data);

typedef struct {
    struct apa_bpf *skeleton;
    volatile struct control *control;
    volatile const __u64 *counts;
    struct world *worlds;
    struct rank *ranks;
    struct address_space *spaces;
    unsigned slots;
    int tick_program, probe_program, counters_map;

    unsigned chunks_used;
    bool epoch_closed;
    struct ring_buffer *notices;
    guint watch;
    NoticeHandler *on_notice;
    void *data;
} Kernel;

/* Loads the programs and attaches those on tracepoints. */
Kernel *kernel_new(const Api *api, NoticeHandler *on_notice, void *data, GError **error);
void kernel_free(Kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kernel, kernel_free)

void kernel_read_notices(Kernel *kernel);

bool kernel_watches_switches(const Kernel *kernel);
void kernel_stop_watching_switches(Kernel *kernel);

/* Makes a process and its future children part of the job; `slot` is -1 unless it is a rank. */
bool kernel_add_member(Kernel *kernel, int pidfd, int slot);
bool kernel_is_member(const Kernel *kernel, int pidfd);

/* Lets the other ranks of its world find the rank in `slot`, or stops that. */
void kernel_list_rank(Kernel *kernel, unsigned slot, bool replace);
void kernel_unlist_rank(Kernel *kernel, unsigned slot);

/* False if the kernel has no room for the rows. */
bool kernel_add_table(Kernel *kernel, unsigned object, enum object_kind kind,
                      const struct unwind_row *rows, size_t count);

/* Tells the kernel which of `enum measure` it can spare itself at a site. */
void kernel_drop_measures(Kernel *kernel, code_t code, unsigned call, uint32_t measures);

typedef void TallyVisitor(const struct tally_key *key, const struct tally_value *value, void *data);

/* Takes out all tallies so far, losing none. False if a program was at work: try again later. */
bool kernel_take_tallies(Kernel *kernel, TallyVisitor *visit, void *data);

bool kernel_take_walk(Kernel *kernel, struct walk_key key, struct walk_digest *digest);

#endif
