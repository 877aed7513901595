#include "validator/judge/outputs.h"

#include "base/random.h"
#include "validator/judge/launches.h"

static bool is_buffer(const TaskArgument *argument) {
    return argument->role == ARGUMENT_INPUT || argument->role == ARGUMENT_OUTPUT;
}

static bool describe_argument(Call *call, size_t index, Error *error) {
    const Task *task = call->bench->task;
    const TaskArgument *argument = &task->arguments[index];
    CallArgument *described = &call->arguments[index];
    *described = (CallArgument){
        .name = argument->name,
        .value = {.type = argument->type, .integer = (long long)argument->value, .real = argument->value},
        .is_input = argument->role == ARGUMENT_INPUT,
    };
    if (argument->role == ARGUMENT_SIZE) {
        int64_t size = 0;
        if (!task_evaluate(task, argument->expression, &call->chosen->sizes, &size, error))
            return false;
        described->value.integer = size;
        described->value.real = (double)size;
    }
    if (!is_buffer(argument))
        return true;
    int64_t shape[TASK_MOST_DIMENSIONS];
    if (!task_shape(task, index, &call->chosen->sizes, shape, &call->elements[index], error))
        return false;
    described->bytes = (uint64_t)call->elements[index] * element_size(argument->type);
    described->value.rank = (int)argument->rank;
    for (size_t i = 0; i < argument->rank; i++)
        described->value.shape[i] = shape[i];
    return true;
}

static RunStatus make_input(Call *call, size_t index, uint64_t *address) {
    Bench *bench = call->bench;
    InputRecipe recipe = {
        .type = bench->task->arguments[index].type,
        .count = (Bits)call->elements[index],
        .seed = random_at(bench->last_data_seed, index),
    };
    if (!task_distribution(bench->task, call->chosen->pattern, index, &call->chosen->sizes,
                           &recipe.distribution, &call->engine->error))
        return RUN_BROKEN;
    bool edits = call->chosen->edits_last_data && recipe.count > 0;
    uint64_t kept_random = random_at(call->chosen->kept_key, index);
    uint64_t *random = call->chosen->kept_key ? &kept_random : &bench->random;
    for (size_t i = 0; i < EDITED_ELEMENTS; i++)
        recipe.edited[i] = edits ? random_next(random) % recipe.count : recipe.count;
    return bench->testbed->ops->make_input(bench->testbed, call->arguments[index].name, &recipe, address);
}

static RunStatus make_output(Call *call, size_t index, uint64_t *address) {
    Bench *bench = call->bench;
    const CallArgument *output = &call->arguments[index];
    if (bench->left_outputs[index] == 0)
        return call->engine->ops->allocate(call->engine, output->bytes, output->name, address);
    *address = bench->left_outputs[index];
    bench->left_outputs[index] = 0;
    bench->testbed->ops->reuse_output(bench->testbed, *address);
    return RUN_OK;
}

static RunStatus make_arguments(Call *call) {
    Bench *bench = call->bench;
    if (!call->chosen->edits_last_data)
        bench->last_data_seed = call->chosen->kept_key ? call->chosen->kept_key : random_next(&bench->random);
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < bench->task->argument_count && status == RUN_OK; i++) {
        if (!describe_argument(call, i, &call->engine->error))
            return RUN_BROKEN;
        if (!is_buffer(&bench->task->arguments[i]))
            continue;
        uint64_t address = 0;
        status = call->arguments[i].is_input ? make_input(call, i, &address) : make_output(call, i, &address);
        status = call_require_room(call, status, address, call->arguments[i].name);
        call->arguments[i].value.address = address;
    }
    return status;
}

static RunStatus run_and_check(Call *call, Launcher *launcher, CallOptions options) {
    Bench *bench = call->bench;
    Testbed *testbed = bench->testbed;
    CallOutcome *outcome = call->outcome;
    CallSetup setup = {
        .mode = options.mode,
        .is_small = call->chosen->scale == SCALE_SMALL,
        .counts = options.lists_launches,
        .most_read_back = bench->most_read_back,
    };
    CallReport report = {0};
    RunStatus status = testbed->ops->begin_call(testbed, &setup);
    bool is_called = status == RUN_OK;
    if (is_called)
        status =
            launcher_call(launcher, call->arguments, bench->task ? bench->task->argument_count : 0, &report);
    status = testbed->ops->end_call(testbed, status);

    outcome->finished = status == RUN_OK;
    outcome->facts = testbed->facts;
    outcome->launch_count = report.launch_count;
    outcome->read_back_line = report.read_back_line;
    if (options.lists_launches)
        outcome->launches = launches_to_json(&report, &testbed->facts);
    if (status == RUN_OK && bench->task && bench->reference && options.mode != CALL_SAMPLED)
        status = outputs_check(call, &report);
    else if (status == RUN_OK && bench->task && options.mode == CALL_SAMPLED && report.launch_count > 0)
        status = outputs_check_sample(call, &report);
    RunStatus damage = testbed->ops->check_damage(testbed);
    outcome->facts.clock_mhz = testbed->facts.clock_mhz;
    if (damage != RUN_OK)
        outcome->share_right = 0;
    status = first_failure(status, damage);
    return is_called ? first_failure(status, launcher_end_call(launcher)) : status;
}

static RunStatus release_buffers(Call *call) {
    Bench *bench = call->bench;
    RunStatus status = outputs_release_expected(call);
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        uint64_t address = call->arguments[i].value.address;
        if (address && call->chosen->leaves_output && !call->arguments[i].is_input)
            bench->left_outputs[i] = address;
        else if (address)
            status = first_failure(status, call->engine->ops->release(call->engine, address));
    }
    return status;
}

void call_case(Bench *bench, Arena *arena, Launcher *launcher, const Case *chosen, CallOptions options,
               CallOutcome *outcome) {
    Engine *engine = &bench->testbed->engine;
    Findings *outer = engine->findings;
    *outcome = (CallOutcome){.findings = {.arena = arena, .stage = outer->stage}};
    Call call = {.bench = bench, .engine = engine, .arena = arena, .chosen = chosen, .outcome = outcome};
    engine->findings = &outcome->findings;
    RunStatus status = bench->task ? make_arguments(&call) : RUN_OK;
    if (status == RUN_OK)
        status = run_and_check(&call, launcher, options);
    outcome->status = first_failure(status, release_buffers(&call));
    outcome->passed = outcome->status == RUN_OK && !findings_stop(&outcome->findings);
    engine->findings = outer;
}

void bench_clear(Bench *bench) {
    Engine *engine = &bench->testbed->engine;
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        if (bench->left_outputs[i])
            engine->ops->release(engine, bench->left_outputs[i]);
        bench->left_outputs[i] = 0;
    }
}
