/* What runs a launcher's host code: the interpreter, or a native process. Either hands its external calls to
 * the same runtime, and lends the runtime its memory. */
#pragma once

#include "validator/launcher/blocks.h"
#include "validator/launcher/launcher.h"
#include "validator/ptx/ptx.h"

typedef enum {
    HOST_RETURNED,
    HOST_STOPPED, /* A finding says why. */
    HOST_OVERRAN,
} HostEnding;

typedef struct {
    uint64_t address, size;
} HostRange;

typedef struct {
    const char *budget; /* Of one call, for messages. */
    RunStatus (*open)(Launcher *launcher);
    void (*close)(Launcher *launcher);
    HostEnding (*enter)(Launcher *launcher, const KassayArgument *arguments, size_t count);
    /* False for memory that is not the host's own. */
    bool (*read)(Launcher *launcher, uint64_t address, void *bytes, size_t size);
    bool (*write)(Launcher *launcher, uint64_t address, const void *bytes, size_t size);
    /* 0 when there is no room. `name` is for messages. */
    uint64_t (*allocate)(Launcher *launcher, uint64_t size, const char *name);
    void (*release)(Launcher *launcher, uint64_t address);
    /* What host code means by an address, or NULL. */
    const PtxFunction *(*function_at)(Launcher *launcher, uint64_t address);
    const PtxVariable *(*variable_at)(Launcher *launcher, uint64_t address);
    /* Where pointers outlast a call, besides in blocks. */
    HostRange *(*list_roots)(Launcher *launcher, Arena *arena, size_t *count);
} HostOps;

extern const HostOps interpreted_host, native_host;
