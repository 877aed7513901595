/* What each kind of worker may touch. */
#pragma once

#include "validator/compile/toolkit.h"
#include "validator/workers/protocol.h"

/* The two steps of sandbox/confine.h. `nursery_folder` holds the precompiled headers. */
bool confine_role_files(Role role, const Toolkit *toolkit, const char *nursery_folder, Error *error);
bool confine_role_calls(Role role, int socket, Error *error);

/* The folder that a worker of nvcc's works in. Its nursery removes it. */
const char *scratch_of_worker(Arena *arena, const char *nursery_folder, int process);
