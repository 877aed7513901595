/* The server's side. */
#include "validator/parsing/parsing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "sandbox/nursery.h"
#include "validator/parsing/jobs.h"

enum {
    MOST_SECONDS = 30
};

static const Field mutation_fields[] = {
    {FIELD(Mutation, start)},
    {FIELD(Mutation, end)},
    {FIELD(Mutation, replacement)},
    {FIELD(Mutation, description)},
    {0},
};

const Field mutations_fields[] = {{FIELD_LIST(Mutations, items, count), .fields = mutation_fields}, {0}};

static pthread_mutex_t nursery_lock = PTHREAD_MUTEX_INITIALIZER;
static Nursery *nursery;

static void stop_nursery(void) {
    nursery_free(nursery);
}

static bool take_worker(Worker *worker, Error *error) {
    pthread_mutex_lock(&nursery_lock);
    if (nursery == NULL && (nursery = nursery_new((const char *[]){PARSING_WORD, NULL}, error)))
        atexit(stop_nursery);
    bool is_taken = nursery && worker_take_spare(nursery, 0, worker, error);
    pthread_mutex_unlock(&nursery_lock);
    return is_taken;
}

/* Takes over the request's body, which may be NULL. Gives the answer's body, which the caller owns. */
static json_t *ask(Arena *arena, ParsingJob job, Message request, Message *answer, Error *error) {
    json_auto_t *body = request.body = request.body ? request.body : json_object();
    json_object_set_new(body, "job", json_integer(job));
    Worker worker = {0};
    double deadline_ms = clock_ms() + 1e3 * MOST_SECONDS;
    bool is_answered = take_worker(&worker, error) &&
                       message_send(worker.socket, &request, deadline_ms, error) == MESSAGE_OK &&
                       message_receive(worker.socket, arena, answer, deadline_ms, error) == MESSAGE_OK;
    worker_end(&worker);
    if (!is_answered) {
        error_format_context(error, "the worker that was parsing failed");
        return NULL;
    }
    if (json_object_get(answer->body, "error") == NULL)
        return answer->body;
    error_format(error, "%s", json_get_string(answer->body, "error", ""));
    json_decref(answer->body);
    return NULL;
}

json_t *parsing_decompilation(Text ptx, const json_t *launch, Error *error) {
    SCOPED_ARENA(arena);
    Message request = {json_pack("{sO*}", "launch", launch), {ptx}};
    return ask(&arena, PARSE_DECOMPILATION, request, &(Message){0}, error);
}

bool parsing_expand_ptx(Arena *arena, const Task *task, Text source, Text *expanded, Error *error) {
    *expanded = source;
    if (task->reference_ptx.size == 0)
        return true;
    Message request = {json_pack("{sO}", "task", task->definition), {source}}, answer = {0};
    json_auto_t *body = ask(arena, PARSE_EXPAND_PTX, request, &answer, error);
    *expanded = answer.blobs[0];
    return body != NULL;
}

bool parsing_may_have_atomics(Text ptx) {
    SCOPED_ARENA(arena);
    json_auto_t *body = ask(&arena, PARSE_ATOMICS, (Message){.blobs = {ptx}}, &(Message){0}, &(Error){0});
    return json_get_bool(body, "has_atomics", true);
}

bool parsing_mutations(Arena *arena, Text source, Mutations *mutations, Error *error) {
    *mutations = (Mutations){0};
    json_auto_t *body = ask(arena, PARSE_MUTATIONS, (Message){.blobs = {source}}, &(Message){0}, error);
    if (body == NULL || !codec_read(arena, mutations_fields, body, mutations, error))
        return false;
    for (size_t i = 0; i < mutations->count; i++)
        if (mutations->items[i].start > mutations->items[i].end || mutations->items[i].end > source.size)
            return error_set(error, "a mutation lies outside its source");
    return true;
}

bool parsing_normalised_hash(Text response, Sha256 *hash, Error *error) {
    SCOPED_ARENA(arena);
    Message answer = {0};
    json_auto_t *body = ask(&arena, PARSE_NORMALISED, (Message){.blobs = {response}}, &answer, error);
    snprintf(hash->hex, sizeof hash->hex, "%s", body ? answer.blobs[0].data : "");
    return body != NULL;
}

bool parsing_device_code(Arena *arena, Text source, Text ptx, DeviceCode *code, Error *error) {
    Message answer = {0};
    json_auto_t *body = ask(arena, PARSE_DEVICE_CODE, (Message){.blobs = {source, ptx}}, &answer, error);
    *code = (DeviceCode){.kernels = answer.blobs[0], .cuda = answer.blobs[1], .ptx = answer.blobs[2]};
    return body != NULL;
}
