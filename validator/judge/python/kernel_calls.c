/* One call of a program's own kernels: its tensors in, the call on the engine, and its results back. */
#include "base/json.h"
#include "validator/judge/launches.h"
#include "validator/judge/python/hosting.h"

enum {
    SMALL_CALL_BYTES = 64 << 10
};

RunStatus kernel_call_begin_part(KernelCall *call) {
    Testbed *testbed = call->program->testbed;
    RunStatus status = testbed->ops->begin_call(testbed, &call->setup);
    call->setup.continues = true;
    return status;
}

RunStatus kernel_call_end_part(KernelCall *call, RunStatus status) {
    Testbed *testbed = call->program->testbed;
    status = testbed->ops->end_call(testbed, status);
    status = first_failure(status, testbed->ops->check_damage(testbed));
    CallFacts part = testbed->facts, *facts = &call->facts;
    part.bytes_read_back += facts->bytes_read_back;
    part.ms += facts->ms;
    part.is_doubtful |= facts->is_doubtful || facts->share_run < 1;
    part.share_run = fmin(part.share_run, facts->share_run);
    part.was_live |= facts->was_live;
    *facts = part;
    return status;
}

/* Calls are of one kind when they have the same function and storages of the same sizes. */
static bool is_new_kind(const KernelCall *call) {
    Program *program = call->program;
    SCOPED_BUFFER(kind);
    buffer_format(&kind, "%u %s", call->ask->module, call->function);
    for (size_t i = 0; i < call->ask->storage_count; i++)
        buffer_format(&kind, " %lu", call->ask->storages[i].bytes);
    Sha256 hash = sha256_of(buffer_text(&kind));
    for (size_t i = 0; i < program->sampled_kind_count; i++)
        if (strcmp(program->sampled_kinds[i].hex, hash.hex) == 0)
            return false;
    if (program->sampled_kind_count == MOST_SAMPLED_KINDS)
        return false;
    program->sampled_kinds[program->sampled_kind_count++] = hash;
    return true;
}

/* A sample needs each kind of call once, and none that only prepares the program. */
static void choose_setup(KernelCall *call) {
    Program *program = call->program;
    const Call *outer = program->call;
    CallMode mode = outer ? outer->options.mode : program->trial->is_hollow ? CALL_SAMPLED : CALL_CHECKED;
    double lent_bytes = 0;
    for (size_t i = 0; i < call->ask->storage_count; i++)
        lent_bytes += (double)call->ask->storages[i].bytes;
    bool has_small_case = outer == NULL || outer->chosen->scale != SCALE_LARGE;
    call->setup = (CallSetup){
        .mode = call->ask->is_tuning && program->testbed->is_gpu ? CALL_TIMED : mode,
        .is_small = has_small_case && lent_bytes <= SMALL_CALL_BYTES,
        .counts = outer && outer->options.lists_launches,
        .is_credulous = program->trial->is_credulous,
        .continues = program->kernel_calls++ > 0 && !call->ask->is_tuning,
        .most_read_back = outer ? outer->most_read_back : UINT64_MAX,
    };
    if (mode == CALL_SAMPLED)
        call->drops_launches = outer == NULL || call->ask->is_tuning || !is_new_kind(call);
    else
        call->drops_launches = outer && outer->options.drops_launches;
}

static RunStatus admit(KernelCall *call) {
    Program *program = call->program;
    const KernelsAsk *ask = call->ask;
    Findings *findings = program->testbed->engine.findings;
    if (ask->module >= program->module_count)
        return peer_refuse(&program->peer, "a call of a module that was never built");
    call->module = program->modules[ask->module];
    choose_setup(call);
    if (ask->storage_count > MOST_ENTRY_ARGUMENTS)
        findings_unsupported(findings, GAP_LIMIT, 0, NULL, "a call with over %d tensors",
                             MOST_ENTRY_ARGUMENTS);
    for (size_t i = 0; i < ask->storage_count; i++) {
        if (ask->storages[i].is_on_host)
            findings_unsupported(findings, GAP_FEATURE, 0, "Move it to the GPU.", "%s is on the CPU",
                                 ask->storages[i].name);
        if (ask->storages[i].is_hollow && call->setup.mode != CALL_SAMPLED)
            findings_error(findings, "python_error", 0, NULL, "%s has no data", ask->storages[i].name);
    }
    return findings_stop(findings) ? RUN_STOPPED : RUN_OK;
}

static RunStatus drop_launch(Engine *engine, EngineModule *module, const Launch *launch) {
    (void)engine;
    (void)module;
    (void)launch;
    return RUN_OK;
}

static RunStatus run_on_engine(KernelCall *call, RunStatus (*invoke)(KernelCall *, void *), void *context) {
    Engine *engine = &call->program->testbed->engine;
    const EngineOps *usual = engine->ops;
    EngineOps chosen = *usual;
    chosen.launch = call->drops_launches ? drop_launch : usual->launch;
    engine->ops = &chosen;
    RunStatus status = kernel_call_begin_part(call);
    status = kernel_call_end_part(call, status == RUN_OK ? invoke(call, context) : status);
    engine->ops = usual;
    return status;
}

/* A call that makes nothing new works in place, on its largest tensor at least. */
static void count_boundary(const KernelCall *call, Division *division) {
    double made = 0, largest = 0;
    for (size_t i = 0; i < call->ask->storage_count; i++) {
        const Storage *storage = &call->ask->storages[i];
        *(storage->is_unwritten ? &made : &division->given_bytes) += (double)storage->bytes;
        largest = fmax(largest, (double)storage->bytes);
    }
    double returned = 0;
    for (size_t i = 0; i < json_array_size(call->returned); i++)
        returned += json_get_double(json_array_get(call->returned, i), "bytes", 0);
    division->made_bytes += fmax(made, returned) > 0 ? fmax(made, returned) : largest;
}

/* Whatever follows a partial launch may read what that left out. */
static void add_run(CallFacts *whole, const CallFacts *part) {
    whole->is_doubtful |= part->is_doubtful || whole->share_run < 1;
    whole->is_blind |= part->is_blind;
    whole->is_uneven |= part->is_uneven;
    whole->stored_bytes += part->stored_bytes;
    whole->share_run = fmin(whole->share_run, part->share_run);
    whole->tally.steps += part->tally.steps;
    whole->tally.serial_steps += part->tally.serial_steps;
    whole->tally.sleep_ns += part->tally.sleep_ns;
}

static void account(const KernelCall *call) {
    Call *outer = call->program->call;
    if (outer == NULL || call->ask->is_tuning)
        return;
    CallOutcome *outcome = outer->outcome;
    outcome->launch_count += call->report.launch_count;
    outcome->facts.ms += call->facts.ms;
    outcome->facts.clock_mhz = call->facts.clock_mhz;
    outcome->facts.was_live |= call->facts.was_live;
    outcome->facts.bytes_read_back += call->facts.bytes_read_back;
    add_run(&outcome->facts, &call->facts);
    /* What host code reads of a sample is made up. */
    outcome->facts.is_blind |= call->setup.mode == CALL_SAMPLED && call->facts.bytes_read_back > 0;
    if (call->report.read_back_line > 0)
        outcome->read_back_line = call->report.read_back_line;
    if (outer->options.lists_launches)
        launches_add(outer->arena, &outcome->launches, &call->report, &call->facts);
    if (call->report.launch_count > 0)
        count_boundary(call, &outcome->division);
}

RunStatus kernel_call_serve(KernelCall *call, RunStatus (*invoke)(KernelCall *, void *), void *context) {
    Program *program = call->program;
    json_auto_t *returned = call->returned = json_array();
    call->facts.share_run = 1;
    call->next_buffer = (uint32_t)call->ask->storage_count;
    RunStatus status = admit(call);
    if (status == RUN_OK)
        status = mirrors_fetch(call);
    if (status == RUN_OK)
        status = run_on_engine(call, invoke, context);
    account(call);
    if (status == RUN_OK)
        status = mirrors_return(call);
    if (call->module && call->module->launcher)
        status = first_failure(status, launcher_end_call(call->module->launcher));
    status = first_failure(status, mirrors_trim(program, true));
    if (status == RUN_STOPPED && findings_first_gap(program->testbed->engine.findings))
        program->evidence->unserved_module = (int)call->ask->module;
    if (status != RUN_OK)
        return status;
    json_t *body =
        json_pack("{s:s, s:O, s:f}", "order", "return", "returned", returned, "ms", call->facts.ms);
    return peer_send(&program->peer, body, (Text){0});
}

RunStatus kernel_call_load_launcher(KernelCall *call) {
    Module *module = call->module;
    if (module->program.host_ptx.size == 0)
        return peer_refuse(&call->program->peer, "a call of a module that has no host code");
    Engine *engine = &call->program->testbed->engine;
    RunStatus status = module->launcher ? RUN_OK : launcher_new(engine, &module->program, &module->launcher);
    if (status == RUN_OK)
        launcher_serve_operators(module->launcher, serve_operator, call);
    return status;
}

static RunStatus call_function(KernelCall *call, void *context) {
    const CallAsk *ask = context;
    RunStatus status = kernel_call_load_launcher(call);
    PythonCall *python = ARENA_NEW(&call->arena, PythonCall);
    *python = (PythonCall){
        .function = ask->function,
        .arguments = ask->arguments,
        .keywords = ask->keywords,
        .storages = call->storages,
        .storage_count = call->ask->storage_count,
        .returned = call->returned,
    };
    return status == RUN_OK ? launcher_call_from_python(call->module->launcher, python, &call->report)
                            : status;
}

RunStatus serve_call(void *context, const json_t *details, Text blob) {
    (void)blob;
    CallAsk ask = {0};
    KernelCall call = {.program = context, .ask = &ask.call};
    RunStatus status = peer_read(&call.program->peer, &call.arena, call_ask_fields, details, &ask);
    call.function = ask.function;
    if (status == RUN_OK)
        status = kernel_call_serve(&call, call_function, &ask);
    arena_free(&call.arena);
    return status;
}
