#include "user/owner.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

bool owner_become(Owner owner, GError **error)
{
    if (owner.uid == geteuid())
        return true;
    const struct passwd *account = getpwuid(owner.uid);
    if ((account ? initgroups(account->pw_name, owner.gid) : setgroups(0, NULL)) ||
        setresgid(owner.gid, owner.gid, owner.gid) || setresuid(owner.uid, owner.uid, owner.uid))
        return FAIL(error, "cannot become user %u: %s", owner.uid, g_strerror(errno));
    return true;
}
