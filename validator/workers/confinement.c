#include "validator/workers/confinement.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/confine.h"
#include "validator/workers/exhaustion.h"

#define GIB (1ULL << 30)

static const struct {
    unsigned allowances;
    uint64_t memory_bytes;
} limits[ROLE_COUNT] = {
    [ROLE_PROBE] = {0, 0},
    [ROLE_READ] = {0, 2 * GIB},
    [ROLE_TRANSLATE] = {ALLOW_READING_FILES, 4 * GIB},
    [ROLE_SPACES] = {ALLOW_READING_FILES, 4 * GIB},
    [ROLE_ASSEMBLE] = {ALLOW_PROGRAMS, 4 * GIB},
    /* The engines reserve far more addresses than they use, and count their memory themselves. */
    [ROLE_CPU] = {0, 0},
    [ROLE_GPU] = {ALLOW_DRIVER, 0},
    [ROLE_NVCC] = {ALLOW_PROGRAMS | ALLOW_SCRATCH, 4 * GIB},
    [ROLE_HEAVY_NVCC] = {ALLOW_PROGRAMS | ALLOW_SCRATCH, 12 * GIB},
    [ROLE_HOST] = {ALLOW_HOST_CODE, 2 * GIB},
};

typedef struct {
    Arena *arena;
    PathRule *items;
    size_t count;
} Rules;

static void allow(Rules *rules, const char *path, PathAccess access) {
    *ARENA_PUSH(rules->arena, rules->items, rules->count) = (PathRule){path, access};
}

static void allow_matches(Rules *rules, const char *pattern, PathAccess access) {
    glob_t matches;
    if (glob(pattern, 0, NULL, &matches) != 0)
        return;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        allow(rules, arena_string(rules->arena, text_of(matches.gl_pathv[i])), access);
    globfree(&matches);
}

static void allow_system_libraries(Rules *rules) {
    allow(rules, "/etc/ld.so.cache", PATH_READ);
    allow_matches(rules, "/lib*", PATH_READ);
    allow_matches(rules, "/usr/lib*", PATH_READ);
}

/* The driver looks the machine over as it starts, and names its threads under /proc. */
static void allow_driver(Rules *rules) {
    allow_system_libraries(rules);
    allow_matches(rules, "/dev/nvidia*", PATH_DEVICE);
    allow(rules, "/dev/dxg", PATH_DEVICE);
    allow(rules, "/usr/local/nvidia", PATH_READ);
    allow(rules, "/sys", PATH_READ);
    allow(rules, "/proc", PATH_READ);
    allow(rules, "/proc/self/task", PATH_DEVICE);
}

static void allow_compilers(Rules *rules, const Toolkit *toolkit) {
    static const char *const programs[] = {"/bin", "/lib*", "/usr/bin", "/usr/lib*", "/usr/local/bin"};
    static const char *const parts[] = {"bin", "include", "nvvm", "targets"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        allow_matches(rules, programs[i], PATH_EXECUTE);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        allow(rules, arena_format(rules->arena, "%s/%s", toolkit->root, parts[i]), PATH_EXECUTE);
    allow(rules, "/usr/include", PATH_READ);
    allow(rules, "/usr/local/include", PATH_READ);
    allow(rules, "/etc/ld.so.cache", PATH_READ);
    allow(rules, "/dev/null", PATH_DEVICE);
    if (toolkit->cutlass[0]) {
        allow(rules, arena_format(rules->arena, "%s/include", toolkit->cutlass), PATH_READ);
        allow(rules, arena_format(rules->arena, "%s/tools/util/include", toolkit->cutlass), PATH_READ);
    }
}

const char *scratch_of_worker(Arena *arena, const char *nursery_folder, int process) {
    return arena_format(arena, "%s/%d", nursery_folder, process);
}

bool confine_role_files(Role role, const Toolkit *toolkit, const char *nursery_folder, Error *error) {
    SCOPED_ARENA(arena);
    Rules rules = {.arena = &arena};
    if (role == ROLE_TRANSLATE || role == ROLE_SPACES) {
        allow(&rules, toolkit->include, PATH_READ);
        allow_matches(&rules, arena_format(&arena, "%s/libnvrtc*", toolkit->libraries), PATH_READ);
        allow(&rules, nursery_folder, PATH_READ);
    } else if (role == ROLE_ASSEMBLE) {
        allow_system_libraries(&rules);
        allow_matches(&rules, "/lib*/ld-linux*", PATH_EXECUTE);
        allow(&rules, toolkit->ptxas, PATH_EXECUTE);
        allow(&rules, "/dev/null", PATH_DEVICE);
    } else if (role == ROLE_GPU) {
        allow_driver(&rules);
    } else if (role == ROLE_NVCC || role == ROLE_HEAVY_NVCC) {
        const char *scratch = scratch_of_worker(&arena, nursery_folder, getpid());
        if (mkdir(scratch, 0700) != 0 || chdir(scratch) != 0)
            return error_set_errno(error, "cannot make %s", scratch);
        allow(&rules, scratch, PATH_SCRATCH);
        allow_compilers(&rules, toolkit);
    }
    return confine_files(rules.items, rules.count, error);
}

bool confine_role_calls(Role role, int socket, Error *error) {
    if (role == ROLE_TRANSLATE || role == ROLE_SPACES || role == ROLE_ASSEMBLE)
        exhaustion_watch(socket, limits[role].memory_bytes);
    return confine_calls(limits[role].allowances, limits[role].memory_bytes, error);
}
