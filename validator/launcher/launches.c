/* Launches. The compiler turns `<<<>>>` into a call that opens a parameter buffer, stores into it, and a call
 * that launches; the runtime API's launches pass an array of pointers instead. */
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    MOST_ATTRIBUTES = 32
};

/* Notes what the kernel is given. Gives the number, from 1, of the first parameter that points to the host.
 */
static size_t inspect_pointers(Launcher *launcher, const LaunchRequest *request) {
    const PtxFunction *function = request->kernel->function;
    size_t first_on_host = 0;
    for (size_t i = 0; i < function->parameter_count; i++) {
        const PtxVariable *parameter = function->parameters[i];
        if (parameter->alignment < sizeof(uint64_t))
            continue;
        const char *bytes = request->launch.parameters.data + ptx_parameter_offset(function, i);
        for (size_t offset = 0; offset + sizeof(uint64_t) <= parameter->size; offset += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, bytes + offset, sizeof word);
            Block *block = blocks_find(&launcher->blocks, word);
            if (block && block->kind == BLOCK_PINNED)
                return stop_unsupported(launcher, GAP_FEATURE,
                                        "%s is given pinned host memory that is not cudaHostAllocMapped",
                                        request->kernel->name);
            if (block)
                block->is_library_result = false;
            if (first_on_host == 0 && is_host_address(launcher, word))
                first_on_host = i + 1;
        }
    }
    return first_on_host;
}

/* A host pointer does no harm until the kernel follows it, and then it explains the fault. */
static void blame_host_pointer(Launcher *launcher, size_t first_new, size_t parameter) {
    Findings *findings = launcher->engine->findings;
    for (size_t i = first_new; i < findings->count; i++)
        if (strcmp(findings->items[i].code, "out_of_bounds") == 0)
            findings->items[i].hint =
                arena_format(findings->arena,
                             "Argument %zu of the launch on line %d points to host memory. Copy the data to "
                             "the device or pass "
                             "it by value; for a __device__ variable, use cudaGetSymbolAddress.",
                             parameter, launcher->line);
}

void perform_launch(Launcher *launcher, const LaunchRequest *request, const WorkOrder *order) {
    size_t host_parameter = inspect_pointers(launcher, request);
    if (!is_running(launcher))
        return;
    CallReport *report = &launcher->call.report;
    Launch *reported = ARENA_PUSH(&launcher->call.arena, report->launches, report->launch_count);
    *reported = request->launch;
    reported->parameters = (Text){0};

    Engine *engine = launcher->engine;
    size_t known_findings = engine->findings->count;
    Launch launch = request->launch;
    launch.order = *order;
    int threads = (int)(launch.block[0] * launch.block[1] * launch.block[2]);
    launch.resident_blocks =
        (uint32_t)(engine->sm_count *
                   kernel_resident_blocks(launcher, request->kernel, threads, request->shared_bytes));
    if (!proceed(launcher, engine->ops->launch(engine, launcher->module, &launch)) && host_parameter)
        blame_host_pointer(launcher, known_findings, host_parameter);
}

/* The calls that start with (kernel, grid, block). */
static LaunchCall call_of(const Arguments *arguments, uint64_t pointers, uint64_t shared_bytes) {
    LaunchCall call = {arguments->at[0], pointers, .shared_bytes = shared_bytes};
    read_argument(arguments, 1, &call.grid, sizeof call.grid);
    read_argument(arguments, 2, &call.block, sizeof call.block);
    return call;
}

/* False has ended the call. */
static bool read_request(Launcher *launcher, const LaunchCall *call, LaunchRequest *request) {
    launcher->api = "the launch";
    Kernel *kernel = kernel_at(launcher, call->kernel);
    if (kernel == NULL)
        return false;
    const PtxFunction *function = kernel->function;
    size_t size = ptx_parameter_offset(function, function->parameter_count);
    if (size > (size_t)launcher->program.target->parameter_bytes) {
        stop_with_error(launcher, "invalid_launch", "Pass large data through device memory.",
                        "%s has %zu bytes of parameters; %s allows %d", kernel->name, size,
                        launcher->program.target->name, launcher->program.target->parameter_bytes);
        return false;
    }
    *request = (LaunchRequest){.kernel = kernel, .shared_bytes = call->shared_bytes};
    request->launch = (Launch){
        .symbol = function->name,
        .grid = {call->grid.x, call->grid.y, call->grid.z},
        .block = {call->block.x, call->block.y, call->block.z},
        .shared_bytes = (uint32_t)request->shared_bytes,
        .parameters.size = size,
        .declaration = function,
        .line = launcher->line,
    };
    return true;
}

uint64_t submit_launch(Launcher *launcher, const LaunchRequest *request, uint64_t stream) {
    cudaError_t error = check_launch(launcher, request);
    return error ? error
                 : submit(launcher, (Operation){.kind = OPERATION_LAUNCH, .request = *request}, stream);
}

static uint64_t serve_open_launch(Launcher *launcher, const Arguments *arguments) {
    size_t depth = launcher->call.open_launch_count;
    if (depth == MOST_OPEN_LAUNCHES)
        return stop_unsupported(launcher, GAP_LIMIT, "launches within the arguments of %zu launches", depth);
    LaunchRequest *request = &launcher->open_launches[depth].request;
    LaunchCall call = call_of(arguments, 0, arguments->at[3]);
    if (!read_request(launcher, &call, request))
        return 0;
    launcher->call.open_launch_count++;
    uint64_t *buffer = &launcher->open_launches[depth].buffer;
    if (*buffer == 0)
        *buffer = launcher->host->allocate(launcher, PARAMETER_BUFFER_BYTES, "a launch's parameters");
    /* Padding must not keep the pointers of an earlier launch. */
    perform_fill(launcher, &(Transfer){.to = *buffer, .width = request->launch.parameters.size, .height = 1});
    return *buffer;
}

static uint64_t serve_close_launch(Launcher *launcher, const Arguments *arguments) {
    size_t depth = launcher->call.open_launch_count;
    if (depth == 0 || launcher->open_launches[depth - 1].buffer != arguments->at[0])
        return stop_unsupported(launcher, GAP_FEATURE, "a launch through a parameter buffer of its own");
    launcher->call.open_launch_count--;
    LaunchRequest request = launcher->open_launches[depth - 1].request;
    char parameters[PARAMETER_BUFFER_BYTES];
    request.launch.parameters.data = parameters;
    launcher->api = "the launch";
    launcher->line = request.launch.line;
    if (!host_read(launcher, arguments->at[0], parameters, request.launch.parameters.size))
        return 0;
    return submit_launch(launcher, &request, arguments->at[1]);
}

bool read_launch(Launcher *launcher, const LaunchCall *call, LaunchRequest *request, char *parameters) {
    if (!read_request(launcher, call, request))
        return false;
    request->launch.parameters.data = memset(parameters, 0, request->launch.parameters.size);
    const PtxFunction *function = request->kernel->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        uint64_t value = 0;
        if (!host_read(launcher, call->arguments + i * sizeof value, &value, sizeof value) ||
            !host_read(launcher, value, parameters + ptx_parameter_offset(function, i),
                       function->parameters[i]->size))
            return false;
    }
    alias_resolve_all(launcher, parameters, request->launch.parameters.size);
    return true;
}

static uint64_t launch_kernel(Launcher *launcher, const Arguments *arguments, bool is_cooperative) {
    LaunchCall call = call_of(arguments, arguments->at[3], arguments->at[4]);
    LaunchRequest request;
    char parameters[PARAMETER_BUFFER_BYTES];
    if (!read_launch(launcher, &call, &request, parameters))
        return 0;
    request.launch.cooperative = is_cooperative;
    return submit_launch(launcher, &request, arguments->at[5]);
}

static uint64_t serve_launch(Launcher *launcher, const Arguments *arguments) {
    return launch_kernel(launcher, arguments, false);
}

static uint64_t serve_cooperative_launch(Launcher *launcher, const Arguments *arguments) {
    return launch_kernel(launcher, arguments, true);
}

static void apply_attribute(LaunchRequest *request, const cudaLaunchAttribute *attribute) {
    if (attribute->id == cudaLaunchAttributeCooperative)
        request->launch.cooperative = attribute->val.cooperative != 0;
    if (attribute->id == cudaLaunchAttributeProgrammaticStreamSerialization)
        request->is_dependent = attribute->val.programmaticStreamSerializationAllowed != 0;
    if (attribute->id == cudaLaunchAttributeClusterDimension)
        memcpy(request->launch.cluster, &attribute->val.clusterDim, sizeof request->launch.cluster);
}

static uint64_t serve_configured_launch(Launcher *launcher, const Arguments *arguments) {
    cudaLaunchConfig_t config;
    if (!host_read(launcher, arguments->at[0], &config, sizeof config))
        return 0;
    LaunchCall call = {arguments->at[1], arguments->at[2], config.dynamicSmemBytes, config.gridDim,
                       config.blockDim};
    LaunchRequest request;
    char parameters[PARAMETER_BUFFER_BYTES];
    if (!read_launch(launcher, &call, &request, parameters))
        return 0;
    for (size_t i = 0; i < config.numAttrs && i < MOST_ATTRIBUTES; i++) {
        cudaLaunchAttribute attribute;
        if (!host_read(launcher, (uintptr_t)config.attrs + i * sizeof attribute, &attribute,
                       sizeof attribute))
            return 0;
        apply_attribute(&request, &attribute);
    }
    return submit_launch(launcher, &request, (uintptr_t)config.stream);
}

const Service launch_services[] = {
    {"cudaGetParameterBufferV2", serve_open_launch},
    {"cudaLaunchDeviceV2", serve_close_launch},
    {"__cudaLaunchKernel", serve_launch},
    {"cudaLaunchKernel", serve_launch},
    {"cudaLaunchCooperativeKernel", serve_cooperative_launch},
    {"cudaLaunchKernelExC", serve_configured_launch},
    {0},
};
