#include "validator/engine/gpu/driver.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#include "base/memory.h"

#define SPELLING(name) #name
#define DRIVER_SYMBOL(name) {SPELLING(name), offsetof(Driver, name)},

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {DRIVER_FUNCTIONS(DRIVER_SYMBOL)};

bool driver_load(Driver *driver, Error *error) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == NULL)
        return error_set(error, "no NVIDIA driver is installed (libcuda.so.1 does not load)");
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (function == NULL)
            return error_set(error, "the NVIDIA driver is too old: it lacks %s", symbols[i].name);
        memcpy((char *)driver + symbols[i].offset, &function, sizeof function);
    }
    return true;
}

const char *driver_error_name(const Driver *driver, CUresult result) {
    const char *name = NULL;
    return driver->cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

int driver_attribute(const Driver *driver, CUdevice device, CUdevice_attribute attribute) {
    int value = 0;
    return driver->cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}
