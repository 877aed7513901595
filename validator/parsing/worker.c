/* This program as the nursery of parsing workers, and as each of them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "sandbox/confine.h"
#include "sandbox/nursery.h"
#include "validator/parsing/jobs.h"
#include "validator/parsing/parsing.h"
#include "validator/ptx/ptx.h"
#include "validator/source/reading.h"
#include "validator/task/decompilation.h"
#include "validator/task/ptx_reference.h"

#define MOST_MEMORY_BYTES (2ULL << 30)

static Catalogue *built_in_tasks; /* Read once, by the nursery. */

/* Sets the answer's blobs, and gives its body, or NULL for a failure. */
typedef json_t *JobFunction(Arena *arena, const Message *request, Text *blobs, Error *error);

static json_t *make_decompilation(Arena *arena, const Message *request, Text *blobs, Error *error) {
    (void)arena, (void)blobs;
    json_t *task = decompilation_task(request->blobs[0], json_object_get(request->body, "launch"), error);
    return task ? json_pack("{so}", "task", task)
                : json_pack("{so}", "refusal", json_from_string(error->message));
}

static json_t *expand_ptx(Arena *arena, const Message *request, Text *blobs, Error *error) {
    const Task *task = task_parse(arena, json_object_get(request->body, "task"), error);
    return task && ptx_reference_expand(arena, task, request->blobs[0], &blobs[0], error) ? json_object()
                                                                                          : NULL;
}

static json_t *find_atomics(Arena *arena, const Message *request, Text *blobs, Error *error) {
    (void)blobs;
    const PtxModule *module = ptx_parse(arena, request->blobs[0], error);
    return module ? json_pack("{sb}", "has_atomics", ptx_has_atomics(module)) : NULL;
}

static json_t *find_mutations(Arena *arena, const Message *request, Text *blobs, Error *error) {
    (void)blobs, (void)error;
    Mutations mutations = mutations_of(arena, request->blobs[0]);
    return codec_write(mutations_fields, &mutations);
}

static json_t *find_normalised(Arena *arena, const Message *request, Text *blobs, Error *error) {
    (void)error;
    ReadingRequest reading = {.prompt = text_of(""),
                              .response = request->blobs[0],
                              .catalogue = built_in_tasks,
                              .target = target_at(0)};
    Sha256 hash = read_response(arena, &reading, &(Findings){.arena = arena}).normalised;
    blobs[0] = arena_text(arena, text_of(hash.hex));
    return json_object();
}

static json_t *find_device_code(Arena *arena, const Message *request, Text *blobs, Error *error) {
    (void)error;
    DeviceCode code = device_code(arena, request->blobs[0], request->blobs[1]);
    blobs[0] = code.kernels;
    blobs[1] = code.cuda;
    blobs[2] = code.ptx;
    return json_object();
}

static JobFunction *const job_functions[PARSE_JOB_COUNT] = {
    [PARSE_DECOMPILATION] = make_decompilation,
    [PARSE_EXPAND_PTX] = expand_ptx,
    [PARSE_ATOMICS] = find_atomics,
    [PARSE_MUTATIONS] = find_mutations,
    [PARSE_NORMALISED] = find_normalised,
    [PARSE_DEVICE_CODE] = find_device_code,
};

/* A worker that is not confined takes the request, which the server wrote, and looks no further into it. */
static void work(void *context, int role, int socket) {
    (void)context, (void)role;
    SCOPED_ARENA(arena);
    Error error, ignored;
    bool is_confined = confine_files(NULL, 0, &error) && confine_calls(0, MOST_MEMORY_BYTES, &error);
    Message request, answer = {0};
    if (message_receive(socket, &arena, &request, NO_DEADLINE, &ignored) != MESSAGE_OK)
        return;
    if (is_confined)
        answer.body =
            job_functions[json_get_integer(request.body, "job", 0)](&arena, &request, answer.blobs, &error);
    if (answer.body == NULL)
        answer.body = json_pack("{so}", "error", json_from_string(error.message));
    message_send(socket, &answer, NO_DEADLINE, &ignored);
    json_decref(answer.body);
    json_decref(request.body);
}

void parsing_serve_if_worker(int argc, char **argv) {
    if (argc != 2 || strcmp(argv[1], PARSING_WORD) != 0)
        return;
    built_in_tasks = catalogue_new(NULL, &(Error){0});
    nursery_serve(&(NurseryRoles){.work = work});
    if (getenv(SCRATCH_VARIABLE)) /* The server may have been killed. */
        file_remove_folder(getenv(SCRATCH_VARIABLE));
    _exit(0);
}
