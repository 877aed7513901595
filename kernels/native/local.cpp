/* The CUDA calls that need no launcher, and the C library's calls that must not do what they usually do. The
 * linker sends a call of NAME to __wrap_NAME. */
#include <sys/time.h>
#include <time.h>

#include "forward.h"

void *kassay_driver_function(const char *name);

struct Extents {
    unsigned x, y, z;
};

struct ChannelFormat {
    int x, y, z, w, kind;
};

/* The arguments of one launch may make another. */
static struct Configuration {
    Extents grid, block;
    size_t shared_bytes;
    void *stream;
} configurations[16];
static unsigned configuration_count;

static uint64_t made_up_nanoseconds() {
    return kassay_forward("__kassay_clock");
}

extern "C" {

void **__cudaRegisterFatBinary(void *) {
    static void *handle;
    return &handle;
}

void __cudaRegisterFatBinaryEnd(void **) {}

char __cudaInitModule(void **) {
    return 1;
}

int __cudaGetKernel(const void **kernel, const void *function) {
    *kernel = function;
    return 0;
}

unsigned __cudaPushCallConfiguration(Extents grid, Extents block, size_t shared_bytes, void *stream) {
    configurations[configuration_count++ % 16] = {grid, block, shared_bytes, stream};
    return 0;
}

int __cudaPopCallConfiguration(Extents *grid, Extents *block, size_t *shared_bytes, void **stream) {
    const Configuration &last = configurations[--configuration_count % 16];
    *grid = last.grid;
    *block = last.block;
    *shared_bytes = last.shared_bytes;
    *stream = last.stream;
    return 0;
}

ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
    return {x, y, z, w, kind};
}

int cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long, int *status) {
    *function = kassay_driver_function(name);
    if (status)
        *status = 0;
    return 0;
}

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned, unsigned long long flags,
                                     int *status) {
    return cudaGetDriverEntryPoint(name, function, flags, status);
}

int cuGetProcAddress_v2(const char *name, void **function, int, unsigned long long flags, int *status) {
    return cudaGetDriverEntryPoint(name, function, flags, status);
}

void __wrap_exit(int status) {
    kassay_forward("__kassay_exit", status);
}

void __wrap___assert_fail(const char *condition) {
    kassay_forward("__assertfail", condition);
}

void __wrap_pthread_create() {
    kassay_forward("__kassay_unsupported", +"a thread");
}

int __wrap_clock_gettime(clockid_t, timespec *now) {
    uint64_t nanoseconds = made_up_nanoseconds();
    *now = {time_t(nanoseconds / 1000000000), long(nanoseconds % 1000000000)};
    return 0;
}

int __wrap_gettimeofday(timeval *now, void *) {
    uint64_t microseconds = made_up_nanoseconds() / 1000;
    *now = {time_t(microseconds / 1000000), long(microseconds % 1000000)};
    return 0;
}

clock_t __wrap_clock() {
    return clock_t(made_up_nanoseconds() / 1000);
}
}
