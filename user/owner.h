/* The person that a job belongs to, and how a privileged process becomes them for good. */
#ifndef APA_USER_OWNER_H
#define APA_USER_OWNER_H

#include "kb/base.h"

#include <sys/types.h>

typedef struct {
    uid_t uid;
    gid_t gid;
} Owner;

bool owner_become(Owner owner, GError **error);

#endif
