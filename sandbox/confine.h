/* A worker's confinement of itself, which it cannot undo. docs/security.md has the threat model.
 *
 * confine_files comes first, while the process has one thread. confine_calls comes once the worker has set up
 * what it needs, and before it reads anything of a candidate's. If either fails, the worker must run nothing.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef enum {
    PATH_READ,
    PATH_EXECUTE, /* And read. */
    PATH_DEVICE,  /* Read, write and ioctl, on files that exist. */
    PATH_SCRATCH, /* Read, write, make and remove files and folders. */
} PathAccess;

/* A file, or a folder with all that is below it. One that does not exist is skipped. */
typedef struct {
    const char *path;
    PathAccess access;
} PathRule;

/* Every worker may compute, manage its memory and use its socket. */
typedef enum {
    ALLOW_READING_FILES = 1 << 0,
    ALLOW_PROGRAMS = 1 << 1, /* Those that its paths let it execute, with files in memory. */
    ALLOW_DRIVER = 1 << 2,   /* What the NVIDIA driver does with a context that exists. */
    ALLOW_SCRATCH = 1 << 3,  /* Changing files. Only Landlock says which, so it needs that. */
    ALLOW_HOST_CODE =
        1 << 4, /* Becoming a static program in memory, which opens nothing and starts nothing. */
} Allowance;

/* Sets no_new_privs, and closes every path but these through Landlock where the kernel has it. */
bool confine_files(const PathRule *rules, size_t rule_count, Error *error);

/* Empties the environment, limits the address space unless `memory_bytes` is 0, and installs the seccomp
 * allowlist on all threads. `allowances` is a set of Allowance. */
bool confine_calls(unsigned allowances, uint64_t memory_bytes, Error *error);

/* What this kernel offers. Without seccomp nothing runs. */
bool confine_has_seccomp(void);
bool confine_has_landlock(void);
