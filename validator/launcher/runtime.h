/* The inside of a Launcher, shared by the files that serve host code's external calls.
 *
 * Host code is untrusted: any address, size or handle that it passes may be anything. A served function ends
 * the call by setting `status`, through the functions of outcome.c; what it returns is then ignored. */
#pragma once

#include <driver_types.h>

#include "validator/launcher/host.h"
#include "validator/launcher/stream_order.h"
#include "validator/simt/simt.h"

enum {
    MOST_CALL_ARGUMENTS = 24,
    MOST_OPEN_LAUNCHES = 8,
    LONGEST_QUOTE = 300,
    PARAMETER_BUFFER_BYTES = 32768,
    MOST_SERVED_CALLS = 2 * 1000 * 1000,
    MOST_SEARCHED_BYTES = 1 << 20, /* For pointers. Anything larger is taken for an array of numbers. */
};

#define HINT_FOR_DEVICE_POINTER                                                                              \
    "Only kernels can follow a device pointer. Use a kernel, cudaMemset or cudaMemcpy."

/* The arguments of an external call. Those that are missing are 0, so one function can serve both a call and
 * its twin that adds a stream. */
typedef struct {
    uint64_t at[MOST_CALL_ARGUMENTS]; /* Zero-extended. */
    Text bytes[MOST_CALL_ARGUMENTS];
} Arguments;

typedef struct {
    const char *name;
    uint64_t (*serve)(Launcher *launcher, const Arguments *arguments);
} Service;

/* Each ends with a null name. */
extern const Service library_services[], device_services[], allocation_services[], transfer_services[],
    stream_services[], kernel_services[], launch_services[], tensor_services[], tensor_view_services[],
    tensor_copy_services[], python_services[], operator_services[], tensor_map_services[], native_services[],
    graph_services[], volume_services[], driver_services[], texture_services[], blas_services[];

typedef struct {
    const char *name; /* As host code spelled it. */
    const Service *service;
} BoundService;

typedef struct {
    const PtxFunction *function;
    const char *name;
    int registers, static_shared_bytes, stack_bytes;
    int64_t dynamic_shared_limit; /* As cudaFuncSetAttribute left it. */
    int64_t refused_shared_limit; /* What it was asked for and the target lacks, or 0. */
    bool allows_large_clusters;
} Kernel;

/* A launch as host code asked for it. */
typedef struct {
    Kernel *kernel;
    Launch launch;
    uint64_t shared_bytes;
    bool is_dependent; /* A programmatic dependent launch. */
} LaunchRequest;

/* `height` rows of `width` bytes. */
typedef struct {
    uint64_t to, to_pitch, from, from_pitch, width, height;
    uint32_t value, value_bytes; /* Of a fill. 0 bytes count as 1. */
} Transfer;

/* Work for the device, which is done at once or kept in a graph. */
typedef struct {
    enum {
        OPERATION_LAUNCH,
        OPERATION_COPY,
        OPERATION_FILL,
    } kind;
    int line;
    const char *api;
    LaunchRequest request;
    Transfer transfer;
    WorkOrder order;
    uint32_t node; /* In a graph that was built node by node, from 1. */
} Operation;

/* All that starts afresh with each call. */
typedef struct {
    Arena arena;
    CallReport report;
    bool is_whole_program; /* The entry is a `main`, and takes no arguments. */
    Block **lent;          /* The caller's buffers. */
    size_t lent_count;
    uint64_t operations, most_operations, served, largest_read_back;
    size_t open_launch_count;
    cudaError_t last_error;
    Finding failure; /* The last API call that returned an error; its code is NULL when none has. */
    char printed[LONGEST_QUOTE];
    bool has_printed_newline, has_exited;
    Block *waiting_streams; /* Those with work that is not yet done, the latest first. */
    Block *capture;         /* The graph that a stream is being captured into. */
    uint32_t captured_node;
    StreamOrder stream_order;
    bool has_performed;
    uint64_t pitched_rows;
    const PythonCall *python; /* NULL unless Python is the caller. */
    const json_t **values;    /* Those of its arguments that host code has been given a number for. */
    size_t value_count;
    OperatorFunction *operate; /* NULL unless PyTorch is there to run ATen's operators. */
    void *operator_context;
} CallState;

typedef struct {
    uint64_t handle, address;
} TextureObject;

struct Launcher {
    Engine *engine;
    LauncherProgram program;
    EngineModule *module;
    Arena arena;
    const PtxModule *ptx;
    const HostOps *host;
    struct Interpreted *interpreted; /* One of these two is NULL. */
    struct Native *native;
    Kernel **kernels;             /* By function index. */
    uint64_t *variable_addresses; /* On the device, by variable index; 0 until asked for. */
    Blocks blocks;
    size_t tensor_count;
    TextureObject *textures; /* All that it has made. A destroyed one is zeros. */
    size_t texture_count;
    uint64_t kept_bytes, kept_blocks; /* What the last search for leaks left. */
    struct Mirror *touched_mirrors;
    uint64_t error_text_address;
    /* A `<<<>>>` whose arguments are being evaluated, which may itself launch kernels. */
    struct {
        LaunchRequest request;
        uint64_t buffer;
    } open_launches[MOST_OPEN_LAUNCHES];
    bool can_overlap_work; /* Its host code can make streams or dependent launches. */
    uint32_t work_count;
    uint64_t clock_ns;
    RunStatus status;
    const char *api; /* The function being served, and the line that called it. */
    int line;
    CallState call;
};

/* services.c */

extern const Service *const service_tables[];
extern const size_t service_table_count;

BoundService bind_service(Arena *arena, const char *symbol);
Arguments arguments_of(const Text *bytes, size_t count);

/* For a structure that is passed by value. It is zeros when the argument has another size. */
void read_argument(const Arguments *arguments, size_t index, void *value, size_t size);

/* Gives whether the host code goes on. */
bool serve_bound(Launcher *launcher, const BoundService *binding, const Arguments *arguments,
                 uint64_t *result);

/* driver_calls.c: the runtime's call that serves one of the driver's, or else `name`. */
const char *runtime_twin_of(const char *name);

/* device.c */

/* For calls that only tune. */
uint64_t serve_success(Launcher *launcher, const Arguments *arguments);

/* Gives the text's address on the host. */
uint64_t error_text(Launcher *launcher, cudaError_t error, bool wants_name);

/* outcome.c: how calls go wrong. Those that end the call give 0, to be returned. */

static inline bool is_running(const Launcher *launcher) {
    return launcher->status == RUN_OK;
}

/* Takes on the status of an engine's function, and says whether the call goes on. */
bool proceed(Launcher *launcher, RunStatus status);

uint64_t stop_with_error(Launcher *launcher, const char *code, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
uint64_t stop_unsupported(Launcher *launcher, Gap gap, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The host code gives up, by `how` ("throws"). An API call that failed before is the real cause. */
uint64_t give_up(Launcher *launcher, const char *how, const char *message);

/* An API call fails as it would in CUDA, and the host code may go on. It is a warning, and gives `error`. */
uint64_t fail_api(Launcher *launcher, cudaError_t error, const char *code, const char *hint,
                  const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Counts work for the device against the call's budget. */
bool count_operation(Launcher *launcher);
void count_read_back(Launcher *launcher, uint64_t bytes);

/* host_memory.c: memory as host code sees it. Each that gives false or NULL has ended the call. */

bool is_host_address(Launcher *launcher, uint64_t address);
bool is_on_device(const Launcher *launcher, uint64_t address);
bool host_read(Launcher *launcher, uint64_t address, void *bytes, size_t size);
bool host_write(Launcher *launcher, uint64_t address, const void *bytes, size_t size);

/* Serves an access outside the host's memory: managed memory, or a fault. */
bool host_access_outside(Launcher *launcher, uint64_t address, void *bytes, size_t size, bool is_store);

/* Reads as much of a C string as fits, and gives `text`. */
const char *host_string(Launcher *launcher, uint64_t address, char *text, size_t capacity);

/* Stores an API call's result through the pointer that it was given, and gives its error code. */
uint64_t give_int(Launcher *launcher, uint64_t address, int value);
uint64_t give_word(Launcher *launcher, uint64_t address, uint64_t value);

/* Hands the device what the host has stored in managed memory. It comes before all work on the device. */
bool flush_managed_memory(Launcher *launcher);

/* aliases.c: how native host code reaches managed memory. For interpreted code they change nothing. */

/* Gives the address that host code is to use. */
uint64_t alias_make(Launcher *launcher, const Block *block);
void alias_drop(Launcher *launcher, const Block *block);

/* Each turns aliases into the device's addresses. */
uint64_t alias_resolve(Launcher *launcher, uint64_t address);
void alias_resolve_all(Launcher *launcher, char *bytes, size_t size);

void alias_close_pages(Launcher *launcher);

/* allocation.c */

/* On the host or the device, as its kind says. NULL has ended the call. */
Block *allocate_block(Launcher *launcher, BlockKind kind, uint64_t size);
void release_block(Launcher *launcher, Block *block);

/* As cudaMallocPitch. `result` and `pitch` are where it stores. */
uint64_t give_rows(Launcher *launcher, uint64_t result, uint64_t pitch, uint64_t width, uint64_t height);

/* The block of this kind that starts at this address, or NULL. */
Block *block_at(const Launcher *launcher, BlockKind kind, uint64_t address);

/* collector.c: each releases what the candidate can no longer reach. */
void collect_tensors(Launcher *launcher);
void collect_leaks(Launcher *launcher);

static inline bool can_hold_pointer(const PtxVariable *variable) {
    return variable->space != PTX_SHARED && variable->alignment >= sizeof(uint64_t);
}

/* format.c: printf's formatting, over arguments in the host's memory. */
void format_for_host(Launcher *launcher, uint64_t format, uint64_t arguments, Buffer *text);

/* transfers.c */

Transfer one_row(uint64_t to, uint64_t from, uint64_t size);

/* Each checks its arguments as CUDA does, and gives its error. */
uint64_t submit_copy(Launcher *launcher, Transfer transfer, uint64_t kind, uint64_t stream);
uint64_t submit_fill(Launcher *launcher, Transfer transfer, uint64_t stream);

void perform_copy(Launcher *launcher, const Transfer *transfer);
void perform_fill(Launcher *launcher, const Transfer *transfer);

/* A device variable's memory. `symbol` is the host's copy of its first value. NULL has ended the call. */
const Block *variable_block(Launcher *launcher, const PtxVariable *variable, uint64_t symbol);

/* Lets the engine look for races with other streams' work. False has ended the call. */
bool order_transfer(Launcher *launcher, const Operation *operation);

/* Whether the range lies in one block on the device, and may be used so. False has ended the call. */
bool check_device_range(Launcher *launcher, uint64_t address, uint64_t size, bool is_written);

/* volumes.c: `description` is the address of a cudaMemcpy3DParms. */
uint64_t submit_volume_copy(Launcher *launcher, uint64_t description, uint64_t stream);

/* streams.c */

#define EVERY_STREAM UINT64_MAX
#define LEGACY_STREAM 1

/* NULL and false have ended the call: CUDA's behaviour with a dead handle is undefined. */
Block *handle_of(Launcher *launcher, BlockKind kind, uint64_t handle);
bool check_stream(Launcher *launcher, uint64_t stream);
uint64_t destroy_handle(Launcher *launcher, BlockKind kind, uint64_t handle);

/* Lists of operations. One that is read borrows its parameters from the list. */
void append_operation(Buffer *operations, const Operation *operation);
bool next_operation(Text *rest, Operation *operation);

/* A graph's work gets its order only now, from the stream that it is launched in. */
void perform_all(Launcher *launcher, Text operations, const uint64_t *graph_stream);

/* Does the operation, leaves it waiting in its stream, or adds it to the graph that is being captured. */
uint64_t submit(Launcher *launcher, Operation operation, uint64_t stream);

/* Does all the work that synchronising with this stream would wait for. Only the second is such a
 * synchronisation, and so orders that work before whatever the host code does next. */
bool flush_stream(Launcher *launcher, uint64_t stream);
bool finish_stream(Launcher *launcher, uint64_t stream);

/* kernels.c */

/* The kernel at a function's address. NULL has ended the call. */
Kernel *kernel_at(Launcher *launcher, uint64_t address);
int kernel_most_threads(const Launcher *launcher, const Kernel *kernel);
int kernel_resident_blocks(const Launcher *launcher, const Kernel *kernel, int threads,
                           uint64_t shared_bytes);

/* launch_limits.c: cudaSuccess when the target would accept the launch. */
cudaError_t check_launch(Launcher *launcher, const LaunchRequest *request);

/* launches.c */
void perform_launch(Launcher *launcher, const LaunchRequest *request, const WorkOrder *order);

/* A launch in the runtime API's terms. `arguments` is the address of an array of pointers to them. */
typedef struct {
    uint64_t kernel, arguments, shared_bytes;
    dim3 grid, block;
} LaunchCall;

/* `parameters` has room for PARAMETER_BUFFER_BYTES. False has ended the call. */
bool read_launch(Launcher *launcher, const LaunchCall *call, LaunchRequest *request, char *parameters);
uint64_t submit_launch(Launcher *launcher, const LaunchRequest *request, uint64_t stream);
