/* What each kind of worker may touch. */
#pragma once

#include "validator/compile/toolkit.h"
#include "validator/workers/protocol.h"

/* The two steps of sandbox/confine.h. `compiler_folder` holds the precompiled headers. */
bool confine_role_files(Role role, const Toolkit *toolkit, const char *compiler_folder, Error *error);
bool confine_role_calls(Role role, int socket, Error *error);
