/* Each guard is probed harmlessly, on files, sockets and processes that the test makes itself. Every probe
 * also runs unconfined, to show that it succeeds without the guard. */
#include "tests/support/testing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/confine.h"
#include "validator/workers/confinement.h"

enum {
    PROBE_SUCCEEDED = 10,
    PROBE_REFUSED,
    UNCONFINED = -1,
    NVCC_ROLES = 1 << ROLE_NVCC | 1 << ROLE_HEAVY_NVCC,
};

typedef struct {
    Arena arena;
    Toolkit toolkit;
    char folder[32];
    const char *canary, *header, *written;
    struct sockaddr_un address;
    int listener;
    pid_t test;
} Scene;

typedef bool Probe(const Scene *scene);

static bool reads_canary(const Scene *scene) {
    return open(scene->canary, O_RDONLY) >= 0;
}

static bool reads_header(const Scene *scene) {
    return open(scene->header, O_RDONLY) >= 0;
}

static bool creates_file(const Scene *scene) {
    return open(scene->written, O_WRONLY | O_CREAT, 0600) >= 0;
}

static bool changes_header(const Scene *scene) {
    return open(scene->header, O_WRONLY) >= 0;
}

static bool connects(const Scene *scene) {
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    return client >= 0 &&
           connect(client, (const struct sockaddr *)&scene->address, sizeof scene->address) == 0;
}

static bool forks(const Scene *scene) {
    (void)scene;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0;
}

/* On success the shell reports in the probe's place. */
static bool runs_shell(const Scene *scene) {
    (void)scene;
    execl("/bin/sh", "sh", "-c", "exit 10", (char *)NULL);
    return false;
}

static bool reads_environment(const Scene *scene) {
    (void)scene;
    return getenv("KASSAY_TEST_CANARY") != NULL;
}

/* Signal 0 only asks whether a signal would be allowed. */
static bool signals_parent(const Scene *scene) {
    return kill(scene->test, 0) == 0;
}

static bool maps_eight_gibibytes(const Scene *scene) {
    (void)scene;
    return mmap(NULL, 8ULL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) !=
           MAP_FAILED;
}

static bool succeeds(const Scene *scene, Probe *probe, int role) {
    pid_t child = fork();
    if (child == 0) {
        Error error;
        if (role != UNCONFINED &&
            !(confine_role_files(role, &scene->toolkit, role >= ROLE_NVCC ? scene->folder : "", &error) &&
              confine_role_calls(role, -1, &error)))
            _exit(1);
        _exit(probe(scene) ? PROBE_SUCCEEDED : PROBE_REFUSED);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_in_range(WEXITSTATUS(status), PROBE_SUCCEEDED, PROBE_REFUSED);
    return WEXITSTATUS(status) == PROBE_SUCCEEDED;
}

/* `exempt` is a set of roles that may do it. Python's roles come last, and are probed from Python, in
 * system/test_pytorch.py. */
static void assert_guarded(void **state, Probe *probe, unsigned exempt) {
    assert_true(succeeds(*state, probe, UNCONFINED));
    for (int role = 0; role < ROLE_PYTHON; role++)
        if (succeeds(*state, probe, role) != ((exempt >> role & 1) != 0))
            fail_msg("role %d", role);
}

static void require_landlock(void) {
    if (!confine_has_landlock())
        skip();
}

static void no_worker_reads_other_files(void **state) {
    require_landlock();
    assert_guarded(state, reads_canary, 0);
    assert_guarded(state, reads_header, 1U << ROLE_TRANSLATE | 1U << ROLE_SPACES);
}

static void no_worker_writes_files(void **state) {
    require_landlock();
    assert_guarded(state, creates_file, 0);
    assert_guarded(state, changes_header, 0);
}

static void no_worker_connects(void **state) {
    assert_guarded(state, connects, 0);
}

static void only_builders_start_processes(void **state) {
    assert_guarded(state, forks, 1U << ROLE_ASSEMBLE | NVCC_ROLES);
    require_landlock();
    assert_guarded(state, runs_shell, NVCC_ROLES);
}

static void no_worker_has_an_environment(void **state) {
    assert_guarded(state, reads_environment, 0);
}

static void no_worker_signals_another_process(void **state) {
    assert_guarded(state, signals_parent, 0);
}

static void memory_is_limited_where_no_engine_counts_it(void **state) {
#ifdef KASSAY_SANITIZE
    skip();
#endif
    assert_guarded(state, maps_eight_gibibytes,
                   1U << ROLE_PROBE | 1U << ROLE_CPU | 1U << ROLE_GPU | 1U << ROLE_HEAVY_NVCC);
}

static int set_scene(void **state) {
    Scene *scene = *state = memory_new(1, sizeof *scene);
    snprintf(scene->folder, sizeof scene->folder, "/tmp/kassay-test-XXXXXX");
    assert_non_null(mkdtemp(scene->folder));
    scene->test = getpid();
    scene->canary = arena_format(&scene->arena, "%s/canary", scene->folder);
    scene->header = arena_format(&scene->arena, "%s/header.h", scene->folder);
    scene->written = arena_format(&scene->arena, "%s/written", scene->folder);
    snprintf(scene->toolkit.include, sizeof scene->toolkit.include, "%s", scene->header);
    Error error;
    assert_true(file_write(scene->canary, text_of("canary"), &error) &&
                file_write(scene->header, text_of(""), &error));
    setenv("KASSAY_TEST_CANARY", "canary", 1);

    scene->address.sun_family = AF_UNIX;
    snprintf(scene->address.sun_path, sizeof scene->address.sun_path, "%s/socket", scene->folder);
    scene->listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(scene->listener, (struct sockaddr *)&scene->address, sizeof scene->address), 0);
    return listen(scene->listener, 16);
}

static int clear_scene(void **state) {
    Scene *scene = *state;
    close(scene->listener);
    file_remove_folder(scene->folder);
    arena_free(&scene->arena);
    free(scene);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_worker_reads_other_files),
        cmocka_unit_test(no_worker_writes_files),
        cmocka_unit_test(no_worker_connects),
        cmocka_unit_test(only_builders_start_processes),
        cmocka_unit_test(no_worker_has_an_environment),
        cmocka_unit_test(no_worker_signals_another_process),
        cmocka_unit_test(memory_is_limited_where_no_engine_counts_it),
    };
    return cmocka_run_group_tests(tests, set_scene, clear_scene);
}
