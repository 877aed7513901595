/* Waiting for a judge, and starting the processes in which it runs native host code. */
#include <string.h>

#include "base/json.h"
#include "sandbox/descriptor.h"
#include "validator/pipeline/validation.h"

enum {
    MOST_HOSTS = 512
};

typedef struct {
    Errand *items;
    size_t count;
} Hosts;

static void end_hosts(Hosts *hosts) {
    for (size_t i = 0; i < hosts->count; i++)
        errand_cancel(&hosts->items[i]);
}

const NativeProgram *validation_offer_host(Validation *validation, Text executable) {
    if (executable.size == 0)
        return NULL;
    NativeProgram *program = ARENA_NEW(validation->arena, NativeProgram);
    *program = (NativeProgram){sha256_of(executable), executable, validation->offered_hosts};
    return validation->offered_hosts = program;
}

static bool start_host(Validation *validation, const Errand *judge, const char *name, Hosts *hosts,
                       Error *error) {
    const NativeProgram *program = validation->offered_hosts;
    while (program && strcmp(program->name.hex, name) != 0)
        program = program->next;
    if (program == NULL || hosts->count == MOST_HOSTS)
        return error_set(error, "the judge asks for host code that it may not have");
    Errand *host = ARENA_PUSH(validation->arena, hosts->items, hosts->count);
    errand_start(host, &validation->validator->crew, ROLE_HOST, 0,
                 (Message){.body = json_object(), .blobs = {program->executable}});
    Message ready;
    bool is_ready = errand_receive(host, validation->arena, &ready, NULL, error);
    json_decref(ready.body);
    return is_ready && descriptor_send(judge->worker.socket, host->worker.socket, error);
}

bool validation_await_judge(Validation *validation, Errand *judge, const AskServer *server, Message *answer,
                            Findings *findings, Error *error) {
    Hosts hosts __attribute__((cleanup(end_hosts))) = {0};
    for (double deadline_ms = judge->deadline_ms;; judge->deadline_ms = deadline_ms) {
        if (!errand_receive(judge, validation->arena, answer, findings, error))
            return false;
        if (json_object_get(answer->body, "ask") == NULL)
            return true;
        Message ask = *answer;
        json_auto_t *body = ask.body;
        *answer = (Message){0};
        bool is_served =
            server && !text_is(json_get_text(body, "ask"), "host")
                ? server->serve(server->context, &ask, error)
                : start_host(validation, judge, json_get_string(body, "details", ""), &hosts, error);
        if (!is_served)
            return false;
    }
}
