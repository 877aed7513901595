/* Handing each external call of host code to the function that serves it. */
#include <string.h>

#include "validator/launcher/runtime.h"

const Service *const service_tables[] = {
    launch_services, device_services,   allocation_services, transfer_services,    kernel_services,
    stream_services, library_services,  tensor_services,     tensor_view_services, tensor_copy_services,
    python_services, operator_services, tensor_map_services, native_services,      graph_services,
    volume_services, driver_services,   texture_services,    blas_services,
};
const size_t service_table_count = COUNT_OF(service_tables);

static const Service *find_service(const char *name) {
    for (size_t i = 0; i < service_table_count; i++)
        for (const Service *service = service_tables[i]; service->name; service++)
            if (strcmp(service->name, name) == 0)
                return service;
    return NULL;
}

/* Undoes the renaming of runtime functions, by NVRTC and by kassay_runtime.h. */
BoundService bind_service(Arena *arena, const char *symbol) {
    Text name = text_of(symbol);
    if (text_ends_with(name, "_ptsz") || text_ends_with(name, "_ptds"))
        name.size -= strlen("_ptsz");
    BoundService binding = {.name = arena_string(arena, name)};
    if (text_starts_with(name, "__cudaCDP2"))
        binding.name = arena_format(arena, "cuda%s", binding.name + strlen("__cudaCDP2"));
    else if (text_starts_with(name, "__kassay_cuda"))
        binding.name += strlen("__kassay_");
    binding.service = find_service(runtime_twin_of(binding.name));
    return binding;
}

Arguments arguments_of(const Text *bytes, size_t count) {
    Arguments arguments = {0};
    for (size_t i = 0; i < count && i < MOST_CALL_ARGUMENTS; i++) {
        arguments.bytes[i] = bytes[i];
        if (bytes[i].size > 0 && bytes[i].size <= sizeof(uint64_t))
            memcpy(&arguments.at[i], bytes[i].data, bytes[i].size);
    }
    return arguments;
}

void read_argument(const Arguments *arguments, size_t index, void *value, size_t size) {
    if (arguments->bytes[index].size == size)
        memcpy(value, arguments->bytes[index].data, size);
    else
        memset(value, 0, size);
}

static bool refuse_unknown(Launcher *launcher, const char *symbol) {
    static const char *const libraries[] = {"cublas",   "cudnn",    "cufft", "curand", "cusparse",
                                            "cusolver", "cutensor", "nccl",  "npp",    "nvrtc"};
    const char *name = ptx_plain_name(&launcher->call.arena, symbol);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (text_starts_with(text_of(name), libraries[i]))
            return stop_unsupported(launcher, GAP_LIBRARY, "the host code leaves work to %s", name);
    return stop_unsupported(launcher, GAP_FEATURE,
                            "the host code calls %s, which neither the source nor kassay defines", name);
}

bool serve_bound(Launcher *launcher, const BoundService *binding, const Arguments *arguments,
                 uint64_t *result) {
    launcher->api = text_starts_with(text_of(binding->name), "__kassay_") ? "the host code" : binding->name;
    if (binding->service == NULL)
        return refuse_unknown(launcher, binding->name);
    if (++launcher->call.served > MOST_SERVED_CALLS)
        return false;
    *result = binding->service->serve(launcher, arguments);
    return is_running(launcher) && !launcher->call.has_exited;
}
