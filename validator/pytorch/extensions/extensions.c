#include "validator/pytorch/extensions/extensions.h"

#include "base/hash.h"
#include "base/json.h"
#include "validator/engine/cpu.h"
#include "validator/judge/launches.h"
#include "validator/pytorch/extensions/mirrors.h"
#include "validator/pytorch/extensions/remote.h"
#include "validator/source/lexer.h"

enum {
    MOST_SAMPLED_CALLS = 12,
    CPU_STEPS = 400 * 1000 * 1000,
    SMALL_CALL_BYTES = 64 << 10,
    /* Host code may read back weights for constant memory, or a sixteenth of what it was given. */
    FREE_READ_BACK_BYTES = 64 << 10,
    HOST_COMPUTE_SHARE = 16,
};

typedef struct {
    Instance sampled, run;
    bool was_sampled;
} Module;

struct Extensions {
    Arena arena;
    Remote python;
    bool on_gpu;
    Mirrors sampler, runner; /* The second serves only without a GPU. */
    Module **modules;
    size_t module_count;
    Sha256 sampled[MOST_SAMPLED_CALLS];
    size_t sampled_count;
};

Extensions *extensions_new(int socket) {
    Extensions *extensions = memory_new(1, sizeof *extensions);
    extensions->python = remote_of(socket, 0);
    return extensions;
}

static void start_engines(Extensions *extensions, const json_t *order, const Target *target) {
    Engine *python = &extensions->python.engine;
    python->sm_count = (int)json_get_integer(order, "sm_count", 0);
    extensions->on_gpu = python->sm_count > 0;
    extensions->sampler = (Mirrors){
        .testbed = cpu_testbed_new(target->sm_count, 0, false), .python = python, .makes_up_data = true};
    extensions->runner =
        (Mirrors){.testbed = cpu_testbed_new(target->sm_count, CPU_STEPS, true), .python = python};
}

static bool add_module(Extensions *extensions, const Message *order, Error *error) {
    Arena *arena = &extensions->arena;
    LauncherProgram program = {
        .host_ptx = arena_text(arena, order->blobs[0]),
        .image.ptx = arena_text(arena, order->blobs[1]),
        .kernels = json_incref(json_object_get(order->body, "kernels")),
        .target = target_find(json_get_string(order->body, "target", "")),
    };
    if (program.target == NULL)
        return error_set(error, "an extension has no target");
    if (extensions->module_count == 0)
        start_engines(extensions, order->body, program.target);
    Module *module = ARENA_NEW(arena, Module);
    module->sampled.program = module->run.program = program;
    if (extensions->on_gpu)
        module->run.program.host_ptx = arena_text(arena, order->blobs[2]);
    *ARENA_PUSH(arena, extensions->modules, extensions->module_count) = module;
    return true;
}

/* Calls are of one kind when they have the same function and storages of the same sizes. */
static bool is_new_kind(Extensions *extensions, const Call *call) {
    if (extensions->sampled_count == MOST_SAMPLED_CALLS || !json_get_bool(call->request, "may_sample", true))
        return false;
    SCOPED_BUFFER(kind);
    buffer_format(&kind, "%ld %s", json_get_integer(call->request, "module", 0),
                  json_get_string(call->request, "function", ""));
    for (size_t i = 0; i < call->storage_count; i++)
        buffer_format(&kind, " %lu", call->held[i].bytes);
    Sha256 hash = sha256_of(buffer_text(&kind));
    for (size_t i = 0; i < extensions->sampled_count; i++)
        if (strcmp(extensions->sampled[i].hex, hash.hex) == 0)
            return false;
    extensions->sampled[extensions->sampled_count++] = hash;
    return true;
}

/* A sample sees made-up data and only some of the calls, so it is believed only about what a kernel did. */
static void keep_hazards(Findings *findings, const Findings *found, const Module *module) {
    for (const Finding *item = found->items; item < found->items + found->count; item++) {
        Finding finding = *item;
        bool is_hazard =
            word_is_any(text_of(finding.code), "out_of_bounds misaligned race barrier_divergence") ||
            (!module->was_sampled && strcmp(finding.code, "uninitialized_read") == 0);
        if (finding.gap == GAP_INSTRUCTION)
            finding = (Finding){"hazards_unchecked", SEVERITY_INFO, item->stage, .message = item->message};
        if (is_hazard || item->gap == GAP_INSTRUCTION)
            findings_add(findings, finding);
    }
}

static double returned_bytes(const Call *call) {
    double bytes = 0;
    for (size_t i = 0; i < json_array_size(call->returned); i++) {
        const json_t *tensor = json_array_get(call->returned, i);
        bool is_lent = false;
        for (size_t j = 0; j < call->storage_count; j++)
            is_lent |= call->placed[j].value.address == (uint64_t)json_get_integer(tensor, "block", 0);
        bytes += is_lent ? 0 : json_get_double(tensor, "block_bytes", 0);
    }
    return bytes;
}

static void sample_call(Extensions *extensions, Module *module, Call call, json_t *answer,
                        Findings *findings) {
    Testbed *testbed = extensions->sampler.testbed;
    Findings found = {.arena = findings->arena, .stage = findings->stage};
    testbed->engine.findings = &found;
    if (mirrors_fetch(&extensions->sampler, &call) != RUN_OK)
        return;
    CallSetup setup = {.mode = CALL_SAMPLED, .counts = true, .most_read_back = UINT64_MAX};
    testbed->ops->begin_call(testbed, &setup);
    RunStatus status = testbed->ops->end_call(testbed, call_begin(&call, &testbed->engine, &module->sampled));
    if (call.report.launch_count > 0)
        json_object_set_new(answer, "profile",
                            json_pack("{s:o, s:f, s:f}", "launches",
                                      launches_to_json(&call.report, &testbed->facts), "input_bytes",
                                      (double)call_lent_bytes(&call), "output_bytes", returned_bytes(&call)));
    call_end(&module->sampled, status);
    if (!testbed->facts.is_blind)
        keep_hazards(findings, &found, module);
    module->was_sampled = true;
}

static RunStatus run_on_copies(Extensions *extensions, Module *module, Call *call) {
    Mirrors *mirrors = &extensions->runner;
    Testbed *testbed = mirrors->testbed;
    CallSetup setup = {.is_small = call_lent_bytes(call) <= SMALL_CALL_BYTES, .most_read_back = UINT64_MAX};
    RunStatus status = mirrors_fetch(mirrors, call);
    if (status == RUN_OK)
        status = testbed->ops->begin_call(testbed, &setup);
    if (status == RUN_OK)
        status = testbed->ops->end_call(testbed, call_begin(call, &testbed->engine, &module->run));
    return status == RUN_OK ? mirrors_return(mirrors, call) : status;
}

static void check_read_back(const Call *call, Findings *findings) {
    uint64_t bytes = call->report.bytes_read_back;
    if (bytes > FREE_READ_BACK_BYTES && bytes * HOST_COMPUTE_SHARE > call_lent_bytes(call))
        findings_error(findings, "host_compute", call->report.read_back_line, "Do the work in kernels.",
                       "the host code reads back %lu bytes of its tensors' %lu", bytes,
                       call_lent_bytes(call));
}

static RunStatus drop_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    (void)engine;
    (void)module;
    (void)launch;
    return RUN_OK;
}

static bool run_call(Extensions *extensions, Module *module, Call *call, Findings *findings, Error *error) {
    Engine *python = &extensions->python.engine;
    Engine *engine = extensions->on_gpu ? python : &extensions->runner.testbed->engine;
    const EngineOps *usual = engine->ops;
    EngineOps chosen = *usual;
    if (json_get_bool(call->request, "drops_launches", false))
        chosen.launch = drop_launch;
    engine->ops = &chosen;
    engine->findings = findings;
    RunStatus status =
        extensions->on_gpu ? call_begin(call, python, &module->run) : run_on_copies(extensions, module, call);
    engine->ops = usual;
    check_read_back(call, findings);
    status = call_end(&module->run, status);
    if (status == RUN_UNCOVERED)
        findings_unsupported(findings, GAP_SIZES, 0,
                             extensions->on_gpu ? NULL : "Run it on a machine with a GPU.",
                             "the problem is too large for kassay to interpret");
    return status != RUN_BROKEN || error_set(error, "%s%s", engine->error.message, python->error.message);
}

static bool serve_call(Extensions *extensions, const Message *request, json_t *answer, Findings *findings,
                       Error *error) {
    size_t number = (size_t)json_get_integer(request->body, "module", -1);
    Call call;
    if (number >= extensions->module_count || !call_read(request->body, request->blobs[0], &call)) {
        findings_unsupported(findings, GAP_LIMIT, 0, NULL, "a call with over %d tensors",
                             MOST_ENTRY_ARGUMENTS);
        return true;
    }
    Module *module = extensions->modules[number];
    call.returned = json_array();
    json_object_set_new(answer, "returned", call.returned);
    extensions->python.engine.findings = findings;
    if (is_new_kind(extensions, &call))
        sample_call(extensions, module, call, answer, findings);
    bool served = findings_first_error(findings) || run_call(extensions, module, &call, findings, error);
    json_object_set_new(answer, "launches", json_integer((json_int_t)call.report.launch_count));
    return served;
}

bool extensions_serve(Extensions *extensions, const Message *request, json_t *answer, Findings *findings,
                      Error *error) {
    if (json_get_bool(request->body, "is_module", false))
        return add_module(extensions, request, error);
    return serve_call(extensions, request, answer, findings, error);
}
