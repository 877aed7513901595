/* A program's modules. The server compiles what the program asks for, and the judge keeps the code. */
#include "base/json.h"
#include "validator/judge/python/hosting.h"
#include "validator/source/inline_build.h"

enum {
    MOST_MODULES = 256
};

static RunStatus ask_server(Program *program, const char *ask, json_t *details, Text blob, Message *reply) {
    Message message = {json_pack("{s:s, s:o}", "ask", ask, "details", details), {blob}};
    bool is_answered = message_ask(program->trial->server_socket, message, &program->arena, reply,
                                   &program->testbed->engine.error);
    return is_answered ? RUN_OK : RUN_BROKEN;
}

void modules_add(Program *program, LauncherProgram code) {
    Module *module = ARENA_NEW(&program->arena, Module);
    module->program = code;
    json_incref((json_t *)code.kernels);
    *ARENA_PUSH(&program->arena, program->modules, program->module_count) = module;
}

/* The reply's blobs are the host code, the kernels' PTX, their cubin, and a library that was really built. */
static RunStatus add_module(Program *program, const char *ask, json_t *details, Text blob) {
    Findings *findings = program->testbed->engine.findings;
    if (program->module_count == MOST_MODULES) {
        json_decref(details);
        findings_unsupported(findings, GAP_LIMIT, 0, NULL, "over %d compiled modules", MOST_MODULES);
        return RUN_STOPPED;
    }
    Message reply;
    RunStatus status = ask_server(program, ask, details, blob, &reply);
    json_auto_t *body = reply.body;
    findings_add_json(findings, json_object_get(body, "findings"));
    if (status != RUN_OK || findings_stop(findings))
        return first_failure(status, RUN_STOPPED);
    LauncherProgram code = {
        .host_ptx = reply.blobs[0],
        .image = {.ptx = reply.blobs[1], .cubin = reply.blobs[2]},
        .kernels = json_object_get(body, "kernels"),
        .target = program->trial->candidate.target,
        .server_socket = program->trial->server_socket,
    };
    Text native = json_get_text(body, "native");
    code.native = native.size > 0 ? arena_string(&program->arena, native) : NULL;
    json_t *told = json_pack("{s:I, s:b, s:b}", "module", (json_int_t)program->module_count, "is_library",
                             reply.blobs[3].size > 0, "uses_current_stream",
                             json_get_bool(body, "uses_current_stream", false));
    modules_add(program, code);
    return peer_send(&program->peer, told, reply.blobs[3]);
}

RunStatus serve_build(void *context, const json_t *details, Text blob) {
    Program *program = context;
    SCOPED_ARENA(arena);
    InlineRequest ask = {0};
    RunStatus status = peer_read(&program->peer, &arena, inline_request_fields, details, &ask);
    return status == RUN_OK ? add_module(program, "build", codec_write(inline_request_fields, &ask),
                                         text_slice(blob, 0, 0))
                            : status;
}

RunStatus serve_assemble(void *context, const json_t *details, Text blob) {
    (void)details;
    return add_module(context, "assemble", json_object(), blob);
}

bool program_multiplies_tf32(const Candidate *candidate) {
    const Program *program = (const Program *)candidate;
    for (size_t i = 0; i < program->module_count; i++) {
        Text ptx = program->modules[i]->program.image.ptx;
        if (text_find(ptx, 0, ".tf32.tf32") < ptx.size)
            return true;
    }
    return false;
}

void modules_free(Program *program) {
    Engine *engine = &program->testbed->engine;
    for (size_t i = 0; i < program->module_count; i++) {
        Module *module = program->modules[i];
        launcher_free(module->launcher);
        if (module->kernels)
            engine->ops->unload(engine, module->kernels);
        json_decref((json_t *)module->program.kernels);
    }
}
