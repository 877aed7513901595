/* The inside of a launcher whose host code is native. */
#pragma once

#include "base/table.h"
#include "validator/launcher/native_link.h"
#include "validator/launcher/runtime.h"

/* Pages of the host's process that stand for a block on the device. */
typedef struct {
    uint64_t address;      /* On the host. */
    uint64_t device, size; /* The block's. */
    bool is_fresh; /* No kernel or transfer has been given it, so it holds only what the host stored. */
} Alias;

typedef struct {
    uint64_t address, device, size;
    char *fetched;
} OpenPage;

struct Native {
    NativeLink link;
    bool is_started; /* Its globals are initialised. */
    uint64_t arguments_address;
    HostRange roots[2];
    Table bindings;             /* By name. */
    Table functions, variables; /* By their address in the process. */
    Alias *aliases;
    size_t alias_count;
    Arena page_arena;
    OpenPage *open_pages;
    size_t open_page_count;
};

/* aliases.c: gives false when no alias has this address. */
bool alias_serve_fault(Launcher *launcher, uint64_t address);
