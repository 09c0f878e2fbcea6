/* The ELF files that the job maps, and what the readers have found out about each. */
#ifndef APA_JOB_OBJECTS_H
#define APA_JOB_OBJECTS_H

#include "aggregator/summary/summary.h"
#include "user/job/procfs.h"
#include "user/reader/client.h"

typedef struct Objects Objects;

typedef struct {
    uint32_t offset, call;
    bool stepped, at_return;
} FunctionProbe; /* with no call, on the function that marks the phase */

typedef struct {
    Objects *objects;
    unsigned id;
    int handle;
    char *path;
    uint64_t size;
    bool inspected, wanted;
    enum object_kind kind;
    bool implements_api;
    const Abi *abi;
    int64_t abi_symbol;
    GArray *probes; /* of FunctionProbe */
} Object;

struct Objects {
    const Api *api;
    Kernel *kernel;
    Summary *notes;
    Reader *quick; /* for what the kernel waits for */
    Reader *slow;  /* for symbols and lines, which a huge debug file can hold up */
    GPtrArray *by_id;
    GHashTable *by_identity;
    bool calls_used[MAX_CALLS];
    bool has_phase; /* the function that the user has named */
    void (*on_inspected)(Object *object, void *data);
    void *data;
    void (*on_last_table)(void *data); /* while it still counts as awaited */
    void *last_table_data;
};

/* `vocabulary` must outlive them. */
Objects *objects_new(const Api *api, const Wire__Vocabulary *vocabulary, Kernel *kernel,
                     Owner owner, Summary *notes, GError **error);

/* Ends the readers, whose open questions get empty answers. Nothing can be asked afterwards. */
void objects_stop(Objects *objects);
void objects_free(Objects *objects);

/* The object behind a mapping, or NULL. A new one is inspected in the background. */
Object *objects_find(Objects *objects, pid_t pid, const MappedCode *code);
Object *objects_get(const Objects *objects, unsigned id);

/* Has the object's unwind table put into the kernel, since a rank maps it. */
void object_want(Object *object);

/* Code with the call that it makes, if any, as the key of a hash table or the start of one. */
typedef struct {
    code_t code;
    unsigned call;
} CodeKey;

guint code_key_hash(gconstpointer key);
gboolean code_key_equal(gconstpointer a, gconstpointer b);

/* Whether a reader's offset can be a probe's. */
bool object_holds(const Object *object, const Reader__Probe *probe);

#endif
