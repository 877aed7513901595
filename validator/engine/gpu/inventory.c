#include "validator/engine/gpu/inventory.h"

#include "base/json.h"
#include "validator/engine/gpu/room.h"

static json_t *describe_card(const Driver *driver, int index) {
    CUdevice device = 0;
    char name[256] = "";
    size_t memory_bytes = 0;
    driver->cuDeviceGet(&device, index);
    driver->cuDeviceGetName(name, sizeof name, device);
    driver->cuDeviceTotalMem(&memory_bytes, device);
    uint64_t room = room_left(driver, device);
    memory_bytes = room < memory_bytes ? room : memory_bytes;
    return json_pack("{s:o, s:i, s:i, s:I}", "name", json_from_string(name), "major",
                     driver_attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR), "minor",
                     driver_attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                     "memory_bytes", (json_int_t)memory_bytes);
}

json_t *driver_describe(const Driver *driver, Error *error) {
    int version = 0;
    int count = 0;
    driver->cuDriverGetVersion(&version);
    if (version / 1000 < CUDA_VERSION / 1000) {
        error_format(error, "the NVIDIA driver is too old for code from CUDA %d", CUDA_VERSION / 1000);
        return NULL;
    }
    CUresult result = driver->cuInit(0);
    if (result == CUDA_SUCCESS)
        result = driver->cuDeviceGetCount(&count);
    if (result != CUDA_SUCCESS) {
        error_format(error, "the NVIDIA driver finds no card (%s)", driver_error_name(driver, result));
        return NULL;
    }
    json_t *cards = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(cards, describe_card(driver, i));
    return json_pack("{s:o, s:o}", "driver", json_sprintf("%d.%d", version / 1000, version % 1000 / 10),
                     "cards", cards);
}
