/* What a candidate gave, held against the task's reference. */
#include "validator/judge/task/task_problem.h"

#include "validator/judge/diagnosis.h"
#include "validator/judge/task/marking.h"

/* The inputs and the launch of a decompilation's original are guesses, so its failure is only a gap. */
static RunStatus reference_failed(TaskProblem *own, Call *call) {
    if (own->task->decompiles == NULL)
        return RUN_BROKEN;
    findings_unsupported(&call->outcome->findings, GAP_GUESS, 0, "Add host code that launches the kernel.",
                         "the inputs and the launch were guessed, and %s", call->engine->error.message);
    return RUN_STOPPED;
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

/* What the candidate returned for this argument, or else its buffer. NULL when it returned too few. */
static const KassayArgument *given_for(const TaskProblem *own, const Call *call, size_t index) {
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += own->task->arguments[i].role == ARGUMENT_OUTPUT;
    if (call->report.delivered_count == 0)
        return &call->arguments[index].value;
    return earlier < call->report.delivered_count ? &call->report.delivered[earlier] : NULL;
}

/* An output that does not fit fails anyway, and its buffer is shown in its place. */
static CallArgument argument_of_view(const TaskProblem *own, const Call *call, const OutputView *view) {
    CallArgument argument = call->arguments[view->output];
    const KassayArgument *given = given_for(own, call, view->output);
    if (!view->is_given)
        argument.value.address = own->before[view->output];
    else if (given && tensor_fits(given, &argument.value))
        argument.value.address = given->address;
    return argument;
}

/* What goes wrong in a reference is the service's fault, and never the candidate's. */
static RunStatus call_reference(TaskProblem *own, Call *call,
                                CallArgument arguments[static TASK_MOST_ARGUMENTS]) {
    size_t count = own->task->argument_count;
    for (size_t i = 0; i < own->task->view_count; i++)
        arguments[count++] = argument_of_view(own, call, &own->task->views[i]);
    Findings faults = {.arena = call->arena};
    CallReport report;
    call->engine->findings = &faults;
    RunStatus status = launcher_call(own->reference, arguments, count, &report);
    status = first_failure(status, launcher_end_call(own->reference));
    call->engine->findings = &call->outcome->findings;
    if (status != RUN_STOPPED)
        return status;
    const Finding *fault =
        findings_first_error(&faults) ? findings_first_error(&faults) : findings_first_gap(&faults);
    error_format(&call->engine->error, "the task's reference failed at %s: %s", call->chosen->label,
                 fault ? fault->message : "it stopped");
    return reference_failed(own, call);
}

static uint64_t key_of_output(const TaskProblem *own, size_t index) {
    return random_at(~own->kept_key, index) | 1;
}

/* The reference runs after the candidate, so the answer is nowhere that a candidate could look. */
RunStatus outputs_compute_expected(TaskProblem *own, Call *call) {
    const Task *task = own->task;
    Testbed *testbed = own->testbed;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    RunStatus status = RUN_OK;
    bool is_all_recalled = true;
    for (size_t i = 0; i < task->argument_count && status == RUN_OK; i++) {
        arguments[i] = call->arguments[i];
        if (task->arguments[i].role != ARGUMENT_OUTPUT)
            continue;
        arguments[i].bytes = (uint64_t)own->elements[i] * sizeof(ExpectedElement);
        if (own->kept_key)
            status = testbed->ops->recall(testbed, key_of_output(own, i), &own->expected[i]);
        is_all_recalled &= own->expected[i] != 0;
        if (status == RUN_OK && own->expected[i] == 0)
            status =
                call->engine->ops->allocate(call->engine, arguments[i].bytes, "expected", &own->expected[i]);
        status = call_require_room(call, status, own->expected[i], "the expected output");
        arguments[i].value.address = own->expected[i];
    }
    if (status == RUN_OK && !is_all_recalled)
        status = call_reference(own, call, arguments);
    own->has_expected = status == RUN_OK;
    return status;
}

static const char *describe_tensor(Arena *arena, const KassayArgument *tensor) {
    bool is_known = tensor->type >= 0 && tensor->type < ELEMENT_TYPE_COUNT;
    const char *text = arena_format(arena, "%s [", is_known ? element_name(tensor->type) : "another type");
    for (int i = 0; i < tensor->rank; i++)
        text = arena_format(arena, "%s%s%lld", text, i ? ", " : "", tensor->shape[i]);
    return arena_format(arena, "%s]", text);
}

static void note_error(CallOutcome *outcome, const Comparison *found) {
    if (found->largest_expected > 0)
        outcome->relative_error =
            fmax(outcome->relative_error, found->largest_error / found->largest_expected);
}

static bool is_exact(const TaskProblem *own, const Call *call) {
    return own->task->patterns[call->chosen->pattern].exact;
}

static RunStatus check_output(TaskProblem *own, Call *call, size_t index, const KassayArgument *got,
                              double *share_right) {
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
    Testbed *testbed = own->testbed;
    CheckedOutput output = {
        .name = wanted->name,
        .address = got->address,
        .expected = own->expected[index],
        .shape.type = wanted->value.type,
        .shape.count = (Bits)own->elements[index],
        .shape.columns = wanted->value.rank ? (Bits)wanted->value.shape[wanted->value.rank - 1] : 1,
        .shape.exact = is_exact(own, call),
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
        return reference_failed(own, call);
    }
    note_error(outcome, &found);
    *share_right = fmin(*share_right, comparison_share_right(&found));
    if (status != RUN_OK || found.wrong == 0)
        return status;
    return diagnose_output(call->engine, &output, &found);
}

static size_t first_output(const Task *task) {
    size_t index = 0;
    while (index + 1 < task->argument_count && task->arguments[index].role != ARGUMENT_OUTPUT)
        index++;
    return index;
}

/* Sets the outcome's `share_right` to 1 when the reference marks every element as right. */
static RunStatus try_marking(TaskProblem *own, Call *call) {
    size_t index = first_output(own->task);
    const KassayArgument *got = given_for(own, call, index);
    if (!tensor_fits(got, &call->arguments[index].value))
        return RUN_OK;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    memcpy(arguments, call->arguments, sizeof arguments);
    uint64_t sheets = 0;
    RunStatus status =
        marking_prepare(call->engine, got->address, is_exact(own, call), &arguments[index], &sheets);
    if (sheets == 0)
        return status;
    Comparison found = {0};
    if (status == RUN_OK)
        status = call_reference(own, call, arguments);
    if (status == RUN_OK)
        status = marking_collect(call->engine, sheets, &found);
    if (status == RUN_OK && found.wrong == 0 && found.compared == (Bits)own->elements[index]) {
        note_error(call->outcome, &found);
        call->outcome->share_right = 1;
    }
    return first_failure(status, call->engine->ops->release(call->engine, sheets));
}

static RunStatus compare_with_stored(TaskProblem *own, Call *call) {
    const Task *task = own->task;
    RunStatus status = outputs_compute_expected(own, call);
    double share_right = 1;
    for (size_t i = 0; i < task->argument_count && status == RUN_OK; i++)
        if (task->arguments[i].role == ARGUMENT_OUTPUT)
            status = check_output(own, call, i, given_for(own, call, i), &share_right);
    call->outcome->share_right = status == RUN_OK ? share_right : 0;
    return status;
}

static size_t count_outputs(const Task *task) {
    size_t count = 0;
    for (size_t i = 0; i < task->argument_count; i++)
        count += task->arguments[i].role == ARGUMENT_OUTPUT;
    return count;
}

static RunStatus check_large_on_cpu(TaskProblem *own, Call *call) {
    size_t index = first_output(own->task);
    const KassayArgument *got = given_for(own, call, index);
    const CallFacts *facts = &call->outcome->facts;
    call->outcome->share_right = 1;
    if (count_outputs(own->task) == 1 && tensor_fits(got, &call->arguments[index].value))
        return spot_check(own, call, index, got->address);
    return facts->share_run < 1 || facts->is_doubtful ? RUN_UNCOVERED : compare_with_stored(own, call);
}

RunStatus outputs_check(TaskProblem *own, Call *call) {
    if (call->options.mode == CALL_UNWATCHED || call->options.mode == CALL_PARTIAL)
        return check_large_on_cpu(own, call);
    bool marks = own->task->marks_output && call->chosen->scale == SCALE_LARGE && !own->kept_key;
    RunStatus status = marks ? try_marking(own, call) : RUN_OK;
    return status == RUN_OK && call->outcome->share_right < 1 ? compare_with_stored(own, call) : status;
}

/* Copies can do a task that only moves data, such as a transpose, beside a kernel that is there for show. */
static bool is_made_by_copies(const CallFacts *facts, const CallArgument *output) {
    const double least_telling_bytes = 1 << 20;
    double bytes = (double)output->bytes;
    return bytes >= least_telling_bytes && facts->copied_bytes >= bytes && facts->stored_bytes < bytes / 1024;
}

RunStatus outputs_check_sample(TaskProblem *own, Call *call) {
    size_t index = first_output(own->task);
    const CallFacts *facts = &call->outcome->facts;
    if (facts->bytes_read_back > 0 || !is_made_by_copies(facts, &call->arguments[index]))
        return RUN_OK;
    findings_error(&call->outcome->findings, "no_launch", 0, "Launch a kernel that does the task's work.",
                   "copies make %s, and kernels store only %.0f bytes", call->arguments[index].name,
                   facts->stored_bytes);
    return RUN_STOPPED;
}

RunStatus outputs_release_expected(TaskProblem *own) {
    Testbed *testbed = own->testbed;
    bool keeps = own->kept_key && own->has_expected;
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < TASK_MOST_ARGUMENTS; i++) {
        if (own->expected[i] == 0)
            continue;
        status =
            first_failure(status, keeps ? testbed->ops->keep(testbed, key_of_output(own, i), own->expected[i])
                                        : testbed->engine.ops->release(&testbed->engine, own->expected[i]));
    }
    return status;
}
