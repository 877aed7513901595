/* What runs kernels: a GPU through the Driver API, or the interpreter. A launcher's runtime drives either
 * through this interface. Operations take effect in the order of their calls, as on one stream, and a fault
 * may be reported by a later call than the one that caused it. The caller has checked every range and launch.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "validator/ptx/ptx.h"
#include "validator/simt/tensor_map.h"
#include "validator/simt/texture.h"
#include "validator/simt/work_order.h"
#include "validator/verdict/findings.h"

/* How a step of running a candidate ended. Anything but RUN_OK ends the launcher's call. */
typedef enum {
    RUN_OK,
    RUN_STOPPED,   /* An error or a gap among the engine's findings says why. */
    RUN_UNCOVERED, /* The engine cannot follow this call to its end, and nothing is known to be wrong. */
    RUN_BROKEN,    /* A fault of ours, which the engine's `error` names. */
} RunStatus;

static inline RunStatus first_failure(RunStatus earlier, RunStatus later) {
    return earlier == RUN_OK ? later : earlier;
}

typedef struct Engine Engine;
typedef struct EngineModule EngineModule;

/* An engine takes the form that it can run. Both outlive the module. */
typedef struct {
    Text ptx, cubin;
    bool trusted; /* A task's reference, which needs no search for hazards. */
} KernelImage;

typedef struct {
    const char *symbol;
    uint32_t grid[3], block[3];
    uint32_t cluster[3]; /* Zeros unless the launch asks for clusters. */
    uint32_t shared_bytes;
    Text parameters;
    const PtxFunction *declaration; /* Says where each of them lies. It lasts as long as the module. */
    bool cooperative;
    uint32_t resident_blocks; /* How many the target holds at once. */
    WorkOrder order;          /* Zeros when it can overlap with no other work. */
    int line;
} Launch;

typedef struct {
    RunStatus (*load)(Engine *engine, const KernelImage *image, EngineModule **module);
    void (*unload)(Engine *engine, EngineModule *module);
    /* Gives address 0 when the kernels' module lacks the variable. */
    RunStatus (*find_variable)(Engine *engine, EngineModule *module, const char *symbol, uint64_t *address);
    /* Poisoned, guarded and 512-byte aligned. Gives address 0 when there is no room. `name` is for messages.
     */
    RunStatus (*allocate)(Engine *engine, uint64_t size, const char *name, uint64_t *address);
    RunStatus (*release)(Engine *engine, uint64_t address);
    RunStatus (*write)(Engine *engine, uint64_t to, const void *bytes, size_t size);
    RunStatus (*read)(Engine *engine, void *bytes, uint64_t from, size_t size);
    RunStatus (*copy)(Engine *engine, uint64_t to, uint64_t from, size_t size);
    /* Repeats the low `width` bytes of `pattern` `count` times. The width is 1, 2 or 4. */
    RunStatus (*fill)(Engine *engine, uint64_t to, uint32_t pattern, size_t width, size_t count);
    RunStatus (*launch)(Engine *engine, EngineModule *module, const Launch *launch);
    /* Gives the TENSOR_MAP_BYTES that this engine's kernels take a valid map as. NULL if it has none. */
    RunStatus (*encode_tensor_map)(Engine *engine, const TensorMap *map, void *encoded);
    /* Gives the handle that kernels read a valid texture by. NULL if the engine has none. */
    RunStatus (*create_texture)(Engine *engine, const Texture *texture, uint64_t *handle);
    /* NULL if they all last until the candidate's module is unloaded. */
    void (*destroy_texture)(Engine *engine, uint64_t handle);
    /* Comes before each end of a copy or a fill that may overlap with other work. NULL unless the engine
     * looks for races. */
    RunStatus (*order_transfer)(Engine *engine, const WorkOrder *order, uint64_t address, uint64_t size,
                                bool is_written);
} EngineOps;

struct Engine {
    const EngineOps *ops;
    int sm_count;       /* What launchers are told. */
    bool is_converting; /* Set around reads that stand in for ATen's own kernels, and are no reading back. */
    Findings *findings;
    Error error;
};
