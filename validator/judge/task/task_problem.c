#include "validator/judge/task/task_problem.h"

#include "base/random.h"
#include "validator/engine/cpu.h"
#include "validator/judge/timing.h"

enum {
    FREE_READ_BACK_BYTES = 64 /* A result or a flag. */
};

static bool is_buffer(const TaskArgument *argument) {
    return argument->role == ARGUMENT_INPUT || argument->role == ARGUMENT_OUTPUT;
}

static bool describe_argument(TaskProblem *own, Call *call, size_t index, Error *error) {
    const Task *task = own->task;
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
    if (!task_shape(task, index, &call->chosen->sizes, shape, &own->elements[index], error))
        return false;
    described->bytes = (uint64_t)own->elements[index] * element_size(argument->type);
    described->value.rank = (int)argument->rank;
    for (size_t i = 0; i < argument->rank; i++)
        described->value.shape[i] = shape[i];
    return true;
}

static bool draw_recipe(TaskProblem *own, Call *call, size_t index, InputRecipe *drawn) {
    const KassayArgument *given = &call->arguments[index].value;
    InputRecipe recipe = {
        .type = own->task->arguments[index].type,
        .count = (Bits)own->elements[index],
        .seed = random_at(own->last_data_seed, index),
        .columns = given->rank > 0 ? (Bits)given->shape[given->rank - 1] : 1,
    };
    if (!task_distribution(own->task, call->chosen->pattern, index, &call->chosen->sizes,
                           &recipe.distribution, &call->engine->error))
        return false;
    bool edits = call->chosen->edits_last_data && recipe.count > 0;
    uint64_t kept_random = random_at(own->kept_key, index);
    uint64_t *random = own->kept_key ? &kept_random : &own->random;
    for (size_t i = 0; i < EDITED_ELEMENTS; i++)
        recipe.edited[i] = edits ? random_next(random) % recipe.count : recipe.count;
    *drawn = recipe;
    return true;
}

static RunStatus make_input(TaskProblem *own, Call *call, size_t index, uint64_t *address) {
    InputRecipe recipe;
    return draw_recipe(own, call, index, &recipe)
               ? own->testbed->ops->make_input(own->testbed, call->arguments[index].name, &recipe, address)
               : RUN_BROKEN;
}

/* The CPU engine fills only the pages that are touched, which keeps a sample of a large case cheap. */
static RunStatus make_started_output(TaskProblem *own, Call *call, size_t index, uint64_t *address) {
    const CallArgument *output = &call->arguments[index];
    Engine *engine = call->engine;
    Bits bytes = output->bytes;
    InputRecipe recipe = {
        ELEMENT_U8, bytes, {VALUES_INTEGER, 0, 0}, .edited = {bytes, bytes, bytes}, .columns = 1};
    if (own->task->arguments[index].start == START_VALUES) {
        if (!draw_recipe(own, call, index, &recipe))
            return RUN_BROKEN;
        RunStatus status =
            own->testbed->ops->make_input(own->testbed, output->name, &recipe, &own->before[index]);
        if (status != RUN_OK || own->before[index] == 0)
            return status;
    }
    if (!own->testbed->is_gpu) {
        *address = cpu_testbed_fill(own->testbed, output->name, &recipe, false);
        return RUN_OK;
    }
    RunStatus status = engine->ops->allocate(engine, bytes, output->name, address);
    if (status != RUN_OK || *address == 0)
        return status;
    return own->before[index] ? engine->ops->copy(engine, *address, own->before[index], bytes)
                              : engine->ops->fill(engine, *address, 0, 1, bytes);
}

static RunStatus make_output(TaskProblem *own, Call *call, size_t index, uint64_t *address) {
    const CallArgument *output = &call->arguments[index];
    if (own->task->arguments[index].start != START_GARBAGE)
        return make_started_output(own, call, index, address);
    if (own->left_outputs[index] == 0)
        return call->engine->ops->allocate(call->engine, output->bytes, output->name, address);
    *address = own->left_outputs[index];
    own->left_outputs[index] = 0;
    own->testbed->ops->reuse_output(own->testbed, *address);
    return RUN_OK;
}

/* Where the reference costs far more than reading its answer, candidates share the inputs of the benchmark's
 * runs. Each run still has its own, and their seed never leaves this worker. 0 for any other call. */
static uint64_t kept_key_of(const TaskProblem *own, const Call *call) {
    const double least_flops_per_byte = 32;
    const Workload *work = &call->chosen->work;
    if (call->options.run == 0 || own->task->is_checker ||
        work->flops < least_flops_per_byte * (work->input_bytes + work->output_bytes))
        return 0;
    uint64_t key = random_at(own->testbed->kept_seed, call->options.run);
    for (size_t i = 0; own->task->hash.hex[i]; i++)
        key = random_at(key, (Bits)own->task->hash.hex[i]);
    for (size_t i = 0; i < own->task->size_count; i++)
        key = random_at(key, (Bits)call->chosen->sizes.of[i]);
    return key | 1;
}

static RunStatus pose(Problem *problem, Call *call) {
    TaskProblem *own = (TaskProblem *)problem;
    own->kept_key = kept_key_of(own, call);
    own->testbed->kept_seed_uses += own->kept_key != 0 && call->options.run == 1;
    own->has_expected = false;
    memset(own->expected, 0, sizeof own->expected);
    call->argument_count = own->task->argument_count;
    call->outcome->division = division_of(call->chosen->work);
    call->outcome->free_read_back_bytes = FREE_READ_BACK_BYTES;
    if (!call->chosen->edits_last_data)
        own->last_data_seed = own->kept_key ? own->kept_key : random_next(&own->random);
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < own->task->argument_count && status == RUN_OK; i++) {
        if (!describe_argument(own, call, i, &call->engine->error))
            return RUN_BROKEN;
        if (!is_buffer(&own->task->arguments[i]))
            continue;
        uint64_t address = 0;
        status = call->arguments[i].is_input ? make_input(own, call, i, &address)
                                             : make_output(own, call, i, &address);
        status = call_require_room(call, status, address, call->arguments[i].name);
        call->arguments[i].value.address = address;
    }
    return status;
}

static RunStatus check(Problem *problem, Call *call) {
    TaskProblem *own = (TaskProblem *)problem;
    if (call->options.mode == CALL_SAMPLED)
        return call->report.launch_count > 0 ? outputs_check_sample(own, call) : RUN_OK;
    return own->reference ? outputs_check(own, call) : RUN_OK;
}

static RunStatus clear(Problem *problem, Call *call) {
    TaskProblem *own = (TaskProblem *)problem;
    RunStatus status = outputs_release_expected(own);
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        uint64_t address = call->arguments[i].value.address;
        bool is_reusable = !call->arguments[i].is_input && own->task->arguments[i].start == START_GARBAGE;
        if (own->before[i])
            status = first_failure(status, call->engine->ops->release(call->engine, own->before[i]));
        own->before[i] = 0;
        if (address && call->chosen->leaves_output && is_reusable)
            own->left_outputs[i] = address;
        else if (address)
            status = first_failure(status, call->engine->ops->release(call->engine, address));
    }
    return status;
}

static void rest(Problem *problem) {
    TaskProblem *own = (TaskProblem *)problem;
    Engine *engine = &own->testbed->engine;
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        if (own->left_outputs[i])
            engine->ops->release(engine, own->left_outputs[i]);
        own->left_outputs[i] = 0;
    }
}

/* A missing speed-up is no reason to withhold a verdict. */
static double time_baseline(Problem *problem, Call *like) {
    const Trial *trial = ((TaskProblem *)problem)->trial;
    if (trial->baseline_ms > 0 || trial->baseline.host_ptx.size == 0)
        return trial->baseline_ms;
    Findings *outer = like->engine->findings, ignored = {.arena = like->arena};
    like->engine->findings = &ignored;
    Samples samples = {0};
    bool runs = launcher_candidate_new(like->engine, &trial->baseline, &like->candidate) == RUN_OK;
    for (int run = 0; runs && !timing_is_enough(&samples); run++) {
        CallOutcome outcome;
        call_case(problem, *like, &outcome);
        runs = outcome.passed;
        if (run >= WARM_UP_RUNS)
            timing_add(&samples, &outcome.facts);
    }
    like->candidate->ops->free(like->candidate);
    like->engine->findings = outer;
    return runs ? timing_median(&samples) : 0;
}

static void free_problem(Problem *problem) {
    rest(problem);
    launcher_free(((TaskProblem *)problem)->reference);
}

static RunStatus load_reference(TaskProblem *own) {
    Engine *engine = &own->testbed->engine;
    Findings *outer = engine->findings, faults = {.arena = outer->arena};
    engine->findings = &faults;
    RunStatus status = launcher_new(engine, &own->trial->reference, &own->reference);
    engine->findings = outer;
    if (status == RUN_OK || status == RUN_BROKEN)
        return status;
    error_format(&engine->error, "the task's reference does not load: %s",
                 faults.count ? faults.items[0].message : "");
    return RUN_BROKEN;
}

RunStatus task_problem_new(Arena *arena, Testbed *testbed, const Trial *trial, Problem **problem) {
    static const ProblemOps ops = {
        pose, check, clear, rest, .time_baseline = time_baseline, .free = free_problem};
    TaskProblem *own = ARENA_NEW(arena, TaskProblem);
    *own = (TaskProblem){{.ops = &ops}, testbed, trial, trial->task, .random = trial->seed};
    *problem = &own->problem;
    bool generous = trial->decides && !testbed->is_gpu;
    Error cause;
    if (plan_cases(arena, trial->task, &trial->pinned, generous, &own->problem.plan, &cause))
        return trial->parts & (JUDGE_SMALL | JUDGE_VALUES) ? load_reference(own) : RUN_OK;
    findings_unsupported(testbed->engine.findings, GAP_SIZES, 0, NULL, "%s", cause.message);
    return RUN_STOPPED;
}
