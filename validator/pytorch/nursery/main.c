/* The library through which Python becomes a nursery. Forking and confining stay in C, in the same code as
 * for every other worker. Python calls these functions with its interpreter lock held. */
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/confine.h"
#include "sandbox/descriptor.h"
#include "sandbox/nursery.h"
#include "validator/engine/gpu/window.h"

#define EXPORTED __attribute__((visibility("default")))

/* Runs in a new worker, whose files are confined unless `fault` says why not. `card` is -1 for none. */
typedef void PythonWork(int socket, int is_builder, int card, int has_all_queues, const char *fault);

EXPORTED void kassay_serve(const char *folder, const char *const *libraries, PythonWork *work);
/* Gives NULL, or else why the worker must run nothing. */
EXPORTED const char *kassay_confine_calls(int is_builder);
/* Maps the judge's window, whose descriptor is next in the socket, in PyTorch's context. Gives 0 when it
 * cannot. */
EXPORTED uint64_t kassay_map_window(int socket, size_t bytes);
EXPORTED void kassay_unmap_window(uint64_t address, size_t bytes);

typedef struct {
    const char *folder;
    const char *const *libraries; /* What Python needs of its own, and the toolkit. */
    PythonWork *work;
} Home;

/* Not all of /proc, where other processes show their command lines. */
static const char *const readable[] = {
    "/etc/ld.so.cache", "/etc/localtime", "/dev/urandom",   "/sys/bus",          "/sys/class",
    "/sys/devices",     "/sys/module",    "/sys/kernel/mm", "/sys/fs/cgroup",    "/proc/self",
    "/proc/sys/vm",     "/proc/driver",   "/proc/devices",  "/proc/modules",     "/proc/cpuinfo",
    "/proc/meminfo",    "/proc/stat",     "/proc/version",  "/proc/filesystems", "/proc/misc",
};
static const char *const system_folders[] = {
    "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/local/nvidia", "/usr/share/zoneinfo", "/lib", "/lib64"};
static const char *const compiler_folders[] = {"/usr/bin",       "/usr/include",       "/usr/libexec",
                                               "/usr/local/bin", "/usr/local/include", "/bin"};

static const char *scratch_of(Arena *arena, const Home *home, int process) {
    return arena_format(arena, "%s/%d", home->folder, process);
}

static bool confine_python_files(const Home *home, bool is_builder, bool has_card, Error *error) {
    SCOPED_ARENA(arena);
    const char *scratch = scratch_of(&arena, home, getpid());
    if (mkdir(scratch, 0700) != 0 || chdir(scratch) != 0)
        return error_set_errno(error, "cannot make %s", scratch);
    PathRule *rules = NULL;
    size_t count = 0;
    *ARENA_PUSH(&arena, rules, count) = (PathRule){scratch, PATH_SCRATCH};
    *ARENA_PUSH(&arena, rules, count) = (PathRule){"/dev/null", PATH_DEVICE};
    *ARENA_PUSH(&arena, rules, count) = (PathRule){"/proc/self/task", PATH_DEVICE}; /* For threads' names. */
    for (size_t i = 0; i < COUNT_OF(readable); i++)
        *ARENA_PUSH(&arena, rules, count) = (PathRule){readable[i], PATH_READ};
    PathAccess of_programs = is_builder ? PATH_EXECUTE : PATH_READ;
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        *ARENA_PUSH(&arena, rules, count) = (PathRule){system_folders[i], of_programs};
    for (size_t i = 0; is_builder && i < COUNT_OF(compiler_folders); i++)
        *ARENA_PUSH(&arena, rules, count) = (PathRule){compiler_folders[i], PATH_EXECUTE};
    for (size_t i = 0; home->libraries[i]; i++)
        *ARENA_PUSH(&arena, rules, count) = (PathRule){home->libraries[i], of_programs};
    glob_t devices = {0};
    if (has_card) {
        glob("/dev/nvidia*", 0, NULL, &devices);
        *ARENA_PUSH(&arena, rules, count) = (PathRule){"/dev/dxg", PATH_DEVICE};
    }
    for (size_t i = 0; i < devices.gl_pathc; i++)
        *ARENA_PUSH(&arena, rules, count) = (PathRule){devices.gl_pathv[i], PATH_DEVICE};
    bool confined = confine_files(rules, count, error);
    globfree(&devices);
    return confined;
}

/* `role` is what python_role gave. */
static void work(void *context, int role, int socket) {
    const Home *home = context;
    bool is_builder = role % 2, has_all_queues = role / 2 % 2;
    int card = role / 4 - 1;
    Error error;
    bool confined = confine_python_files(home, is_builder, card >= 0, &error);
    home->work(socket, is_builder, card, has_all_queues, confined ? NULL : error.message);
}

static void remove_scratch(void *context, int process) {
    SCOPED_ARENA(arena);
    file_remove_folder(scratch_of(&arena, context, process));
}

void kassay_serve(const char *folder, const char *const *libraries, PythonWork *python_work) {
    Home home = {folder, libraries, python_work};
    nursery_serve(&(NurseryRoles){.work = work, .clear_up = remove_scratch, .context = &home});
    file_remove_folder(folder);
}

const char *kassay_confine_calls(int is_builder) {
    static Error error;
    /* The driver reserves far more addresses than there is memory, so it is written memory that is limited.
     */
    rlim_t half = (rlim_t)sysconf(_SC_PHYS_PAGES) * (rlim_t)sysconf(_SC_PAGESIZE) / 2;
    setrlimit(RLIMIT_DATA, &(struct rlimit){half, half});
    unsigned allowances = ALLOW_SCRATCH | ALLOW_DRIVER | (is_builder ? ALLOW_PROGRAMS : 0);
    return confine_calls(allowances, 0, &error) ? NULL : error.message;
}

uint64_t kassay_map_window(int socket, size_t bytes) {
    Error ignored;
    Driver driver;
    CUdevice device;
    CUdeviceptr address = 0;
    int descriptor = descriptor_receive(socket, &ignored);
    bool is_mapped = descriptor >= 0 && driver_load(&driver, &ignored) &&
                     driver.cuDeviceGet(&device, 0) == CUDA_SUCCESS &&
                     window_open(&driver, device, bytes, descriptor, &address) == CUDA_SUCCESS;
    close(descriptor);
    return is_mapped ? address : 0;
}

void kassay_unmap_window(uint64_t address, size_t bytes) {
    Error ignored;
    Driver driver;
    if (driver_load(&driver, &ignored))
        window_close(&driver, address, bytes);
}
