/* This program as a nursery, and as each worker that the nursery forks. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "sandbox/nursery.h"
#include "validator/engine/gpu/gpu.h"
#include "validator/engine/gpu/inventory.h"
#include "validator/pytorch/interpreter.h"
#include "validator/validator.h"
#include "validator/workers/confinement.h"
#include "validator/workers/roles.h"

enum {
    ARGUMENT_WORD = 1,
    ARGUMENT_KIND,
    ARGUMENT_TOOLKIT,
    ARGUMENT_TARGET,
    ARGUMENT_TASKS,
    ARGUMENT_CUTLASS,
    ARGUMENT_COUNT
};

typedef struct {
    Workshop workshop;
    char folder[PATH_MAX];
    bool is_set_up; /* When it is not, every worker answers with `error`. */
    Error error;
} Home;

static RoleFunction *const role_functions[ROLE_COUNT] = {
    [ROLE_PROBE] = role_probe,   [ROLE_READ] = role_read,         [ROLE_TRANSLATE] = role_translate,
    [ROLE_SPACES] = role_spaces, [ROLE_ASSEMBLE] = role_assemble, [ROLE_CPU] = role_cpu,
    [ROLE_GPU] = role_gpu,       [ROLE_NVCC] = role_nvcc,         [ROLE_HEAVY_NVCC] = role_nvcc,
    [ROLE_HOST] = role_host,
};

static json_t *describe_machine(Driver *driver) {
    Error cause;
    json_t *machine = driver_load(driver, &cause) ? driver_describe(driver, &cause) : NULL;
    return machine ? machine : json_pack("{s:o}", "no_cards", json_from_string(cause.message));
}

static bool confine_worker(Home *home, Role role, unsigned variant, int socket, Error *error) {
    Workshop *workshop = &home->workshop;
    if (role == ROLE_PROBE)
        workshop->machine = variant ? describe_machine(&workshop->driver) : json_object();
    if (role == ROLE_GPU && !driver_load(&workshop->driver, error))
        return false;
    if (!confine_role_files(role, &workshop->toolkit, home->folder, error))
        return false;
    if (role == ROLE_GPU)
        workshop->card = gpu_testbed_new(&workshop->driver, (int)variant, error);
    return (role != ROLE_GPU || workshop->card) && confine_role_calls(role, socket, error);
}

static bool answer_request(Home *home, Role role, int socket) {
    SCOPED_ARENA(arena);
    Message request;
    Error error;
    if (message_receive(socket, &arena, &request, NO_DEADLINE, &error) != MESSAGE_OK)
        return false;
    json_auto_t *body = json_object();
    Exchange exchange = {
        .arena = &arena,
        .socket = socket,
        .request = &request,
        .answer = {.body = body},
        .findings = {.arena = &arena, .stage = STAGE_COMPILE_EXECUTE},
    };
    bool answered = role_functions[role](&home->workshop, &exchange, &error);
    json_decref(request.body);
    json_object_set_new(body, "findings", findings_to_json(&exchange.findings));
    if (!answered)
        json_object_set_new(body, "error", json_from_string(error.message));
    return message_send(socket, &exchange.answer, NO_DEADLINE, &error) == MESSAGE_OK && answered;
}

/* An unconfined worker must not parse a request, so it says why unasked and waits to be ended. */
static void refuse(int socket, const Error *cause) {
    Error ignored;
    json_auto_t *body = json_pack("{s:o}", "error", json_from_string(cause->message));
    message_send(socket, &(Message){.body = body}, NO_DEADLINE, &ignored);
    char discarded[4096];
    while (read(socket, discarded, sizeof discarded) > 0) {
    }
}

static void work(void *context, int role_and_variant, int socket) {
    Home *home = context;
    Role role = role_and_variant % ROLE_COUNT;
    if (!home->is_set_up ||
        !confine_worker(home, role, (unsigned)role_and_variant / ROLE_COUNT, socket, &home->error)) {
        refuse(socket, &home->error);
        return;
    }
    while (answer_request(home, role, socket) && role == ROLE_GPU &&
           !gpu_testbed_is_spent(home->workshop.card))
        gpu_testbed_scrub(home->workshop.card);
}

static void precompile_headers(void *context, int role_and_variant) {
    Home *home = context;
    if (home->workshop.compiler)
        compiler_precompile(home->workshop.compiler, (unsigned)role_and_variant / ROLE_COUNT);
}

static void remove_scratch(void *context, int process) {
    SCOPED_ARENA(arena);
    file_remove_folder(scratch_of_worker(&arena, ((const Home *)context)->folder, process));
}

static bool set_up(Home *home, char **argv, Error *error) {
    Workshop *workshop = &home->workshop;
    const Target *target = target_find(argv[ARGUMENT_TARGET]);
    if (!toolkit_find(argv[ARGUMENT_TOOLKIT], &workshop->toolkit, error))
        return false;
    snprintf(workshop->toolkit.cutlass, sizeof workshop->toolkit.cutlass, "%s", argv[ARGUMENT_CUTLASS]);
    if (strcmp(argv[ARGUMENT_KIND], NURSERY_OF_OTHERS) == 0) {
        workshop->catalogue = catalogue_new(argv[ARGUMENT_TASKS][0] ? argv[ARGUMENT_TASKS] : NULL, error);
        return workshop->catalogue != NULL;
    }
    if (strcmp(argv[ARGUMENT_KIND], NURSERY_OF_PYTHON) == 0)
        return become_python(argv[ARGUMENT_TASKS], home->folder, workshop->toolkit.root, error);
    workshop->compiler = compiler_new(&workshop->toolkit, target, home->folder, error);
    return workshop->compiler != NULL;
}

void validator_serve_if_worker(int argc, char **argv) {
    if (argc != ARGUMENT_COUNT || strcmp(argv[ARGUMENT_WORD], NURSERY_WORD) != 0)
        return;
    static Home home;
    snprintf(home.folder, sizeof home.folder, "%s", text_of(getenv(SCRATCH_VARIABLE)).data);
    home.is_set_up = set_up(&home, argv, &home.error);
    nursery_serve(&(NurseryRoles){
        .prepare = precompile_headers, .work = work, .clear_up = remove_scratch, .context = &home});
    if (home.folder[0]) /* The server may have been killed. */
        file_remove_folder(home.folder);
    _exit(0);
}
