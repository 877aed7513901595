#include "validator/judge/call.h"

#include "base/random.h"
#include "validator/judge/diagnosis.h"
#include "validator/judge/launches.h"

typedef struct {
    Bench *bench;
    Engine *engine;
    Arena *arena;
    const Case *chosen;
    CallOutcome *outcome;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    int64_t elements[TASK_MOST_ARGUMENTS];
    uint64_t expected[TASK_MOST_ARGUMENTS];
    bool has_expected;
} Call;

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
    for (size_t i = 0; i < EDITED_ELEMENTS; i++)
        recipe.edited[i] = edits ? random_next(&bench->random) % recipe.count : recipe.count;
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

static RunStatus require_room(Call *call, RunStatus status, uint64_t address, const char *name) {
    if (status != RUN_OK || address != 0)
        return status;
    findings_unsupported(&call->outcome->findings, GAP_SIZES, 0, NULL, "the engine has no room for %s", name);
    return RUN_STOPPED;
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
        status = require_room(call, status, address, call->arguments[i].name);
        call->arguments[i].value.address = address;
    }
    return status;
}

/* The inputs and the launch of a decompilation's original are guesses, so its failure is only a gap. */
static RunStatus reference_failed(Call *call) {
    if (call->bench->task->decompiles == NULL)
        return RUN_BROKEN;
    findings_unsupported(&call->outcome->findings, GAP_GUESS, 0, "Give the record a `launch`.",
                         "the inputs and the launch were guessed, and %s", call->engine->error.message);
    return RUN_STOPPED;
}

/* What goes wrong in a reference is the service's fault, and never the candidate's. */
static RunStatus call_reference(Call *call, const CallArgument *arguments) {
    Findings faults = {.arena = call->arena};
    CallReport report;
    call->engine->findings = &faults;
    RunStatus status =
        launcher_call(call->bench->reference, arguments, call->bench->task->argument_count, &report);
    RunStatus ended = launcher_end_call(call->bench->reference);
    call->engine->findings = &call->outcome->findings;
    if (status == RUN_OK)
        status = ended;
    if (status != RUN_STOPPED)
        return status;
    const Finding *fault =
        findings_first_error(&faults) ? findings_first_error(&faults) : findings_first_gap(&faults);
    error_format(&call->engine->error, "the task's reference failed at %s: %s",
                 task_describe_sizes(call->arena, call->bench->task, &call->chosen->sizes),
                 fault ? fault->message : "it stopped");
    return reference_failed(call);
}

static uint64_t key_of_output(const Call *call, size_t index) {
    return random_at(~call->chosen->kept_key, index) | 1;
}

/* The reference runs after the candidate, so the answer is nowhere that a candidate could look. */
static RunStatus compute_expected(Call *call) {
    const Task *task = call->bench->task;
    Testbed *testbed = call->bench->testbed;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    RunStatus status = RUN_OK;
    bool is_all_recalled = true;
    for (size_t i = 0; i < task->argument_count && status == RUN_OK; i++) {
        arguments[i] = call->arguments[i];
        if (task->arguments[i].role != ARGUMENT_OUTPUT)
            continue;
        arguments[i].bytes = (uint64_t)call->elements[i] * sizeof(ExpectedElement);
        if (call->chosen->kept_key)
            status = testbed->ops->recall(testbed, key_of_output(call, i), &call->expected[i]);
        is_all_recalled &= call->expected[i] != 0;
        if (status == RUN_OK && call->expected[i] == 0)
            status =
                call->engine->ops->allocate(call->engine, arguments[i].bytes, "expected", &call->expected[i]);
        status = require_room(call, status, call->expected[i], "the expected output");
        arguments[i].value.address = call->expected[i];
    }
    if (status == RUN_OK && !is_all_recalled)
        status = call_reference(call, arguments);
    call->has_expected = status == RUN_OK;
    return status;
}

static int64_t element_count(const KassayArgument *tensor) {
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count *= tensor->shape[i];
    return count;
}

/* Dimensions of 1 may come and go, as keepdim makes them. */
static bool tensor_fits(const KassayArgument *got, const KassayArgument *wanted) {
    if (got->type != wanted->type || element_count(got) != element_count(wanted))
        return false;
    return got->rank != wanted->rank ||
           memcmp(got->shape, wanted->shape, (size_t)got->rank * sizeof got->shape[0]) == 0;
}

static const char *describe_tensor(Arena *arena, const KassayArgument *tensor) {
    bool is_known = tensor->type >= 0 && tensor->type < ELEMENT_TYPE_COUNT;
    const char *text = arena_format(arena, "%s [", is_known ? element_name(tensor->type) : "another type");
    for (int i = 0; i < tensor->rank; i++)
        text = arena_format(arena, "%s%s%lld", text, i ? ", " : "", tensor->shape[i]);
    return arena_format(arena, "%s]", text);
}

static RunStatus check_output(Call *call, size_t index, const KassayArgument *got, double *share_right) {
    const CallArgument *wanted = &call->arguments[index];
    CallOutcome *outcome = call->outcome;
    if (got == NULL || !tensor_fits(got, &wanted->value)) {
        findings_error(&outcome->findings, "wrong_output", 0, "Return a tensor of the task's shape and type.",
                       "the entry returned %s for %s, which is %s",
                       got ? describe_tensor(call->arena, got) : "nothing", wanted->name,
                       describe_tensor(call->arena, &wanted->value));
        *share_right = 0;
        return RUN_OK;
    }
    Testbed *testbed = call->bench->testbed;
    CheckedOutput output = {
        .name = wanted->name,
        .address = got->address,
        .expected = call->expected[index],
        .shape.type = wanted->value.type,
        .shape.count = (Bits)call->elements[index],
        .shape.columns = wanted->value.rank ? (Bits)wanted->value.shape[wanted->value.rank - 1] : 1,
        .shape.exact = call->bench->task->patterns[call->chosen->pattern].exact,
    };
    Comparison found = {0};
    RunStatus status =
        testbed->ops->compare(testbed, output.name, output.address, output.expected, &output.shape, &found);
    if (status == RUN_OK && found.compared != output.shape.count) {
        error_format(&call->engine->error, "the engine did not compare all of %s", output.name);
        return RUN_BROKEN;
    }
    if (status == RUN_OK && found.undefined > 0) {
        error_format(&call->engine->error, "the task's reference left NaN in %s", output.name);
        return reference_failed(call);
    }
    if (found.largest_expected > 0)
        outcome->relative_error = fmax(outcome->relative_error, found.largest_error / found.largest_expected);
    if (status != RUN_OK || found.wrong == 0)
        return status;
    *share_right = fmin(*share_right, 1 - (double)found.wrong / (double)output.shape.count);
    return diagnose_output(call->engine, &output, &found);
}

static RunStatus check_outputs(Call *call, const CallReport *report) {
    const Task *task = call->bench->task;
    RunStatus status = compute_expected(call);
    double share_right = 1;
    for (size_t i = 0, outputs = 0; i < task->argument_count && status == RUN_OK; i++) {
        if (task->arguments[i].role != ARGUMENT_OUTPUT)
            continue;
        const KassayArgument *got = &call->arguments[i].value;
        if (report->delivered_count > 0)
            got = outputs < report->delivered_count ? &report->delivered[outputs] : NULL;
        outputs++;
        status = check_output(call, i, got, &share_right);
    }
    call->outcome->share_right = status == RUN_OK ? share_right : 0;
    return status;
}

/* A sample leaves most of the output unwritten, but it can show that the whole grid would too. That takes two
 * signs: the blocks are too few for what each stores, and the last block did not get to the output's end. */
static RunStatus check_reach(Call *call, const CallReport *report, size_t index) {
    const CallArgument *output = &call->arguments[index];
    const KassayArgument *got = report->delivered_count > 0 ? &report->delivered[0] : &output->value;
    const CallFacts *facts = &call->outcome->facts;
    double reach_bytes = facts->stored_bytes + facts->copied_bytes + facts->filled_bytes;
    if (facts->stored_bytes == 0 || reach_bytes >= (double)output->bytes || !tensor_fits(got, &output->value))
        return RUN_OK;
    size_t width = element_size(output->value.type);
    Bits last = 0;
    RunStatus status =
        call->engine->ops->read(call->engine, &last, got->address + output->bytes - width, width);
    if (status != RUN_OK || last != element_mask(got->type))
        return status;
    findings_error(
        &call->outcome->findings, "wrong_output", report->launches[report->launch_count - 1].line,
        "Launch enough blocks for every element, or stride over the data if the grid has a cap.",
        "the end of %s is never written: the blocks that are launched reach %.0f of its %lld elements",
        output->name, floor(reach_bytes / (double)width), (long long)call->elements[index]);
    return RUN_STOPPED;
}

/* Copies can do a task that only moves data, such as a transpose, beside a kernel that is there for show. */
static bool is_made_by_copies(const CallFacts *facts, const CallArgument *output) {
    const double least_telling_bytes = 1 << 20;
    double bytes = (double)output->bytes;
    return bytes >= least_telling_bytes && facts->copied_bytes >= bytes && facts->stored_bytes < bytes / 1024;
}

static RunStatus check_sample(Call *call, const CallReport *report) {
    const Task *task = call->bench->task;
    size_t index = 0;
    while (index + 1 < task->argument_count && task->arguments[index].role != ARGUMENT_OUTPUT)
        index++;
    const CallFacts *facts = &call->outcome->facts;
    if (facts->bytes_read_back > 0 || !is_made_by_copies(facts, &call->arguments[index]))
        return check_reach(call, report, index);
    findings_error(&call->outcome->findings, "no_launch", 0, "Launch a kernel that does the task's work.",
                   "copies make %s, and kernels store only %.0f bytes", call->arguments[index].name,
                   facts->stored_bytes);
    return RUN_STOPPED;
}

static RunStatus first_failure(RunStatus earlier, RunStatus later) {
    return earlier == RUN_OK ? later : earlier;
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
        status = check_outputs(call, &report);
    else if (status == RUN_OK && bench->task && options.mode == CALL_SAMPLED && report.launch_count > 0)
        status = check_sample(call, &report);
    return is_called ? first_failure(status, launcher_end_call(launcher)) : status;
}

static RunStatus release_buffers(Call *call) {
    Bench *bench = call->bench;
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        uint64_t address = call->arguments[i].value.address;
        if (address && call->chosen->leaves_output && !call->arguments[i].is_input)
            bench->left_outputs[i] = address;
        else if (address)
            status = first_failure(status, call->engine->ops->release(call->engine, address));
        if (call->expected[i] && call->chosen->kept_key && call->has_expected)
            status = first_failure(
                status, bench->testbed->ops->keep(bench->testbed, key_of_output(call, i), call->expected[i]));
        else if (call->expected[i])
            status = first_failure(status, call->engine->ops->release(call->engine, call->expected[i]));
    }
    return first_failure(status, bench->testbed->ops->check_released(bench->testbed));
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
