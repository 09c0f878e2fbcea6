/* The message-passing interfaces that knowledge files describe: calls, roles and arguments. */
#ifndef APA_KB_API_H
#define APA_KB_API_H

#include "kb/engine/document.h"

#define API_MAX_CALLS 252

typedef enum {
    ROLE_OTHER,
    ROLE_LOCAL,
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_POLL,
    ROLE_START,
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_SEND_RECEIVE,
    ROLE_PEEK,
    ROLE_WAIT_ALL,
    ROLE_WAIT_ANY,
    ROLE_BARRIER, /* this and all below are collective */
    ROLE_ALL_TO_ALL,
    ROLE_ONE_TO_ALL,
    ROLE_ALL_TO_ONE,
    ROLE_PREFIX,
    ROLE_NEIGHBOURS,
    ROLE_FENCE,
    ROLE_WINDOW_SYNC,
    ROLES
} Role;

extern const char *const role_names[ROLES + 1];

typedef enum {
    ARGUMENT_COMM, /* or window */
    ARGUMENT_COUNT,
    ARGUMENT_TYPE,
    ARGUMENT_PEER, /* or root */
    ARGUMENT_TAG,
    ARGUMENT_SOURCE, /* the receiving half of a call that also sends */
    ARGUMENT_SOURCE_TAG,
    ARGUMENT_REQUESTS,
    ARGUMENT_REQUEST_COUNT,
    ARGUMENT_ROOT_COUNT, /* what the root goes by, in place of count and type */
    ARGUMENT_ROOT_TYPE,
    ARGUMENT_MADE,  /* the address of a new handle */
    ARGUMENT_FREED, /* the address of one that ends */
    ARGUMENT_GROUP,
    ARGUMENT_COLOR,
    ARGUMENT_KEY,
    ARGUMENT_SHARING,
    ARGUMENT_LIST, /* `count` integers */
    ARGUMENT_BLOCK,
    ARGUMENT_TYPES,
    ARGUMENT_IGNORED
} Argument;

/* How a constructor's handle follows from its arguments. docs/knowledge.md tells each. */
typedef enum {
    MAKING_NOTHING,
    MAKING_COPY,
    MAKING_SPLIT,
    MAKING_GRID,
    MAKING_SUBGRID,
    MAKING_SUBSET,
    MAKING_REST,
    MAKING_TYPE,
    MAKING_BOX,
    MAKING_REQUEST
} Making;

typedef struct {
    char *name;
    unsigned number; /* from 1; calls that are merely local share one */
    Role operation;  /* what it does, or starts, or prepares */
    Role role;       /* what the call itself is to its caller */
    Making makes;
    uint8_t position[ARGUMENT_IGNORED]; /* from 1; 0 if it has no such argument */
} Call;

typedef struct {
    char *prefix;           /* of every call's name */
    char *profiling_prefix; /* of the twin that only the library itself defines */
} Interface;

/* How one family of libraries spells its handles. */
typedef struct {
    char *symbol; /* a library that defines this belongs to the family */
    bool world_is_symbol;
    uint32_t world;
    uint32_t handle_bytes;
    int32_t any_source, shared_memory;
    uint32_t size_at, size_mask, size_match;
} Abi;

typedef struct {
    GPtrArray *interfaces, *abis;
    GPtrArray *rank_variables, *size_variables;
    GPtrArray *calls;    /* by number */
    GHashTable *by_name; /* in lower case */
    unsigned local;      /* the number that local calls share */
} Api;

Api *api_new(void);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* Adds the interface that a file describes. */
void api_add(Api *api, Document *document);

/* The same, from the text of a file that has been checked before. */
bool api_add_text(Api *api, const void *text, size_t size, GError **error);

/* NULL for a number that is no described call's. */
const Call *api_call(const Api *api, unsigned number);
Role api_role(const Api *api, unsigned number);

/* Whether a probe on a call of this role can tell more than samples do. */
bool role_is_probed(Role role);
bool role_is_collective(Role role);

bool call_tends_handles(const Call *call);

#endif
