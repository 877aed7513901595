/* A candidate's host code, interpreted or native, with a small CUDA runtime that serves its calls and drives
 * an engine. One Launcher is one loaded module: its statics, its device variables and its allocations last
 * from call to call. Findings and errors go to the engine's. */
#pragma once

#include <jansson.h>

#include "kernels/include/kassay_entry.h"
#include "kernels/include/kassay_tensor.h"
#include "validator/engine/engine.h"
#include "validator/task/target.h"

enum {
    MOST_ENTRY_ARGUMENTS = 32,
    MOST_OPERATOR_RESULTS = 32
};

typedef struct Launcher Launcher;

/* All of it outlives the launcher. */
typedef struct {
    Text host_ptx; /* Of native host code, only the kernels' parameters and the device's variables. */
    KernelImage image;
    const json_t *kernels; /* As in an Assembly for the target: the resources of each kernel. */
    const Target *target;  /* Every launch is checked against it, whatever the engine is. */
    const char *native;    /* The name under which the server starts native host code, or NULL. */
    int server_socket;
} LauncherProgram;

RunStatus launcher_new(Engine *engine, const LauncherProgram *program, Launcher **launcher);

/* Releases all that the candidate still holds. */
void launcher_free(Launcher *launcher);

/* A device variable's address, or 0 when the kernels' module lacks it. */
RunStatus launcher_find_variable(Launcher *launcher, const char *symbol, uint64_t *address);

typedef struct {
    const char *name;
    KassayArgument value;
    uint64_t bytes; /* Of a buffer; 0 for a number. */
    bool is_input;
} CallArgument;

typedef struct {
    Launch *launches; /* Those that reached the engine, in order and without their parameters. */
    size_t launch_count;
    uint64_t bytes_read_back;  /* From the device to the host. */
    int read_back_line;        /* Of the largest transfer. */
    KassayArgument *delivered; /* The tensors that an extension returned, each contiguous on the device. */
    size_t delivered_count;
} CallReport;

/* Calls the entry once. The report, which is filled however the call ends, and its tensors last until
 * launcher_end_call. The caller judges `no_launch` and `host_compute` from it; all other faults of host code
 * are found here. A launcher that outruns its budget of steps or launches has a `timeout`. */
RunStatus launcher_call(Launcher *launcher, const CallArgument *arguments, size_t argument_count,
                        CallReport *report);
RunStatus launcher_end_call(Launcher *launcher);

/* One of ATen's operators that host code calls. A tensor that leaves a launcher is {`type`, `sizes`,
 * `strides`, `offset`}, with the `block` and the `bytes` of the memory that holds it. */
typedef struct {
    const char *name;
    json_t *arguments;
    json_t *tensors; /* Those among the arguments, in their order. */
    /* Set by whoever runs it. A result fills a buffer of the engine's, which the launcher then owns. */
    KassayTensor results[MOST_OPERATOR_RESULTS];
    size_t result_count;
    const char *failure; /* What PyTorch threw. */
} Operator;

typedef RunStatus OperatorFunction(void *context, Operator *asked);

/* Without this, an operator is a gap. It holds until the end of the next call. */
void launcher_serve_operators(Launcher *launcher, OperatorFunction *operate, void *context);

/* Values are JSON. A real is {`real`}, as text. A tensor is {`storage`, `offset`, `type`, `sizes`,
 * `strides`}, where `storage` counts among `storages`. */
typedef struct {
    const char *function;
    const json_t *arguments, *keywords;
    const CallArgument *storages;
    size_t storage_count;
    /* An empty array, which is given the result. {`list`} and {`tuple`} count the items that follow them. A
     * tensor has `is_library_result` too. */
    json_t *returned;
} PythonCall;

/* launcher_call, for an entry from kernels/entries/python.cuh. */
RunStatus launcher_call_from_python(Launcher *launcher, const PythonCall *python, CallReport *report);
