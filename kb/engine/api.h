/* A message-passing interface, as kb/apis/ describes it: its calls, their roles and arguments. */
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
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_SEND_RECEIVE,
    ROLE_PEEK,
    ROLE_START_SEND,
    ROLE_START_RECEIVE,
    ROLE_WAIT_ALL,
    ROLE_WAIT_ANY,
    ROLE_BARRIER,
    ROLE_ALL_TO_ALL,
    ROLE_ROOTED,
    ROLES
} Role;

extern const char *const role_names[ROLES + 1];

typedef enum {
    ARGUMENT_COMM,
    ARGUMENT_COUNT,
    ARGUMENT_TYPE,
    ARGUMENT_PEER,
    ARGUMENT_TAG,
    ARGUMENT_SOURCE,
    ARGUMENT_SOURCE_TAG,
    ARGUMENT_REQUESTS,
    ARGUMENT_REQUEST_COUNT,
    ARGUMENT_IGNORED
} Argument;

typedef struct {
    char *name;
    Role role;
    uint8_t position[ARGUMENT_IGNORED]; /* from 1; 0 if it has no such argument */
} Call;

/* How one family of libraries spells its handles. */
typedef struct {
    char *symbol; /* a library that defines this belongs to the family */
    bool world_is_symbol;
    uint32_t world;
    uint32_t handle_bytes;
    int32_t any_source;
    uint32_t size_at, size_mask, size_match;
} Abi;

typedef struct {
    char *prefix;           /* of every call's name */
    char *profiling_prefix; /* of the twin that only the library itself defines */
    GStrv rank_variables, size_variables;
    GPtrArray *abis;
    GPtrArray *calls;    /* a call's number is its place here, from 1 */
    GHashTable *numbers; /* by name */
} Api;

Api *api_read(Document *document);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* NULL for a number that is no described call's. */
const Call *api_call(const Api *api, unsigned number);
Role api_role(const Api *api, unsigned number);

/* Whether a probe on a call of this role can tell more than samples do. */
bool role_is_probed(Role role);

#endif
