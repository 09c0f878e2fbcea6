/* A reader's life: it gives up its privilege, then answers the agent until that hangs up. */
#ifndef APA_READER_SERVE_H
#define APA_READER_SERVE_H

#include "user/owner.h"

bool reader_serve(Owner owner, GError **error);

#endif
