#include "validator/source/python/model.h"

#include "validator/source/entry/writer.h"
#include "validator/source/extract/blocks.h"

enum {
    LONGEST_PROBLEM = 256 << 10
};

static const char builders[] =
    "load_inline load RawKernel RawModule SourceModule _compile_kernel nvrtc subprocess system CDLL "
    "CUDAExtension jiterator ElementwiseKernel";

static const char *const dtypes[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_F32] = "torch.float32",   [ELEMENT_F64] = "torch.float64", [ELEMENT_F16] = "torch.float16",
    [ELEMENT_BF16] = "torch.bfloat16", [ELEMENT_I8] = "torch.int8",     [ELEMENT_U8] = "torch.uint8",
    [ELEMENT_I32] = "torch.int32",     [ELEMENT_I64] = "torch.int64",
};

static Value find_global(const Scope *globals, const char *name) {
    const Value *value = scope_find(globals, text_of(name));
    return value ? *value : (Value){0};
}

/* An exception ends only the call: whoever asks looks at what came of it. */
static Value call_with(Follower *follower, Value callee, Value values) {
    Arguments arguments = {0};
    for (size_t i = 0; values.type == VALUE_SEQUENCE && i < values.count; i++)
        arguments_add(follower, &arguments, text_of(""), values.items[i]);
    Value result =
        callee.type >= VALUE_FUNCTION ? call_value(follower, NULL, callee, &arguments) : (Value){0};
    if (follower->flow == FLOW_RAISE) {
        follower->may_miss_calls = true;
        lose_track(follower, "raises an exception");
    }
    follower->flow = FLOW_ON;
    return result;
}

static Scope *follow_file(Follower *follower, const PythonFile *file) {
    Scope *globals = scope_new(follower, NULL);
    for (const Node *statement = file->block->first; statement; statement = statement->next) {
        follow_statement(follower, globals, statement);
        if (follower->flow != FLOW_ON)
            lose_track(follower, "raises an exception");
        follower->flow = FLOW_ON;
    }
    return globals;
}

static bool has_model(Text text) {
    return text_find(text, 0, "class Model(") < text.size;
}

static bool can_be_run(Text text) {
    if (has_model(text))
        return text_find(text, 0, "def get_inputs(") < text.size;
    return text_find(text, 0, "def ref_kernel(") < text.size &&
           text_find(text, 0, "def generate_input(") < text.size;
}

static Text last_block_that(Blocks blocks, bool (*qualifies)(Text)) {
    for (size_t i = blocks.count; i-- > 0;)
        if (qualifies(blocks.items[i].text))
            return blocks.items[i].text;
    return text_of("");
}

/* The last Model is the problem; earlier ones are examples. */
static Text problem_text(Arena *arena, Text prompt) {
    Text fenced = last_block_that(fenced_blocks(arena, prompt), has_model);
    return fenced.size > 0 ? fenced : last_block_that(plain_blocks(arena, prompt), has_model);
}

Text runnable_problem(Arena *arena, Text prompt, bool is_bare) {
    if (prompt.size > LONGEST_PROBLEM || !can_be_run(prompt))
        return text_of("");
    Blocks fenced = fenced_blocks(arena, prompt);
    Text found = last_block_that(fenced, can_be_run);
    if (found.size == 0)
        found = is_bare ? prompt : last_block_that(plain_blocks(arena, prompt), can_be_run);
    /* An example may have get_inputs where the problem itself has none. */
    Text posed = last_block_that(fenced, has_model);
    return posed.size == 0 || can_be_run(posed) ? found : text_of("");
}

/* Whether the one operator takes the inputs in their order, and any axis that it names is the last. */
static bool applies_plainly(const Arguments *operands, Value inputs) {
    for (size_t i = 0; i < operands->count || i < inputs.count; i++) {
        if (i >= operands->count || (i < inputs.count && operands->items[i].items != inputs.items[i].items))
            return false;
        Value operand = operands->items[i];
        bool is_axis = text_is(operands->keywords[i], "dim") ||
                       (operands->keywords[i].size == 0 && operand.type == VALUE_INTEGER);
        bool is_last = operand.type == VALUE_INTEGER &&
                       (operand.integer == -1 || operand.integer + 1 == (int64_t)inputs.items[0].count);
        if (i >= inputs.count &&
            (is_axis ? !is_last : operand.type != VALUE_REAL && operand.type != VALUE_INTEGER))
            return false;
    }
    return true;
}

static bool are_plain_tensors(Value inputs) {
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i].type != VALUE_TENSOR || inputs.items[i].items == NULL)
            return false;
    return inputs.type == VALUE_SEQUENCE && inputs.count > 0;
}

Problem read_problem(Arena *arena, Text prompt) {
    if (!has_model(prompt) || prompt.size > LONGEST_PROBLEM)
        return (Problem){.is_posed = has_model(prompt)};
    Follower follower = {.arena = arena};
    PythonFile file = python_parse(arena, problem_text(arena, prompt));
    Scope *globals = follow_file(&follower, &file);
    Problem problem = {.is_posed = true,
                       .constructor_arguments =
                           call_with(&follower, find_global(globals, "get_init_inputs"), (Value){0})};
    Value inputs = call_with(&follower, find_global(globals, "get_inputs"), (Value){0});
    if (are_plain_tensors(inputs)) {
        problem.inputs = inputs;
        Value model = call_with(&follower, find_global(globals, "Model"), problem.constructor_arguments);
        follower.forward_calls = 1;
        Value result = call_with(&follower, model, inputs);
        bool is_operators = result.type == VALUE_TENSOR && result.items == NULL;
        if (is_operators && follower.operator_count == 1 && applies_plainly(&follower.last_operands, inputs))
            problem.operator= follower.last_operator;
    }
    buffer_free(&follower.statements);
    return problem;
}

static Value input_tensor(Follower *follower, const ModelRequest *request, size_t argument, size_t position) {
    const TaskArgument *input = &request->task->arguments[argument];
    Value tensor = {.type = VALUE_TENSOR,
                    .text = text_of(spell_tensor(follower->arena, argument)),
                    .dtype = dtypes[input->type]};
    Value extents = sequence_value(follower, input->rank);
    for (size_t axis = 0; axis < extents.count; axis++) {
        int64_t extent;
        Error error;
        bool is_pinned = true;
        for (size_t i = 0; i < request->task->size_count; i++)
            is_pinned &= request->pinned->of[i] > 0;
        if (is_pinned && task_evaluate(request->task, input->shape[axis], request->pinned, &extent, &error))
            extents.items[axis] = integer_value(extent);
        else
            extents.items[axis] = code_value(follower, VALUE_SIZE, "KASSAY_EXTENT(%zu, %zu)", argument, axis);
    }
    tensor.items = extents.items;
    tensor.count = extents.count;
    const Value *posed = request->has_problem_shapes ? &request->problem->inputs.items[position] : NULL;
    if (posed == NULL || posed->count == tensor.count)
        return tensor;
    Arguments shape = {0};
    arguments_add(follower, &shape, text_of(""), tensor_attribute(follower, *posed, text_of("shape")));
    return call_tensor_method(follower, tensor, text_of("reshape"), &shape);
}

/* Without a task, tensors of unknown shape stand in, as many as the prompt's model takes. */
static Value inputs_of(Follower *follower, const ModelRequest *request) {
    const Task *task = request->task;
    Value inputs = sequence_value(follower, TASK_MOST_ARGUMENTS);
    if (inputs.count == 0)
        return inputs;
    inputs.count = 0;
    for (size_t i = 0; task && i < task->argument_count; i++) {
        if (task->arguments[i].role == ARGUMENT_INPUT) {
            inputs.items[inputs.count] = input_tensor(follower, request, i, inputs.count);
            inputs.count++;
        }
    }
    size_t posed = request->problem->inputs.count;
    while (task == NULL && inputs.count < TASK_MOST_ARGUMENTS && (inputs.count == 0 || inputs.count < posed))
        inputs.items[inputs.count++] = (Value){.type = VALUE_TENSOR, .text = text_of("input")};
    return inputs;
}

static void deliver(Follower *follower, Value result) {
    bool is_list = result.type == VALUE_SEQUENCE && result.count > 0;
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < (is_list ? result.count : 1) && follower->lost == NULL; i++) {
        Value item = is_list ? result.items[i] : result;
        if ((item.type != VALUE_TENSOR && item.type != VALUE_TENSORS) || item.text.size == 0)
            lose_track(follower, "returns something other than the extension's result");
        else
            buffer_format(&list, "%s%s", i > 0 ? ", " : "", item.text.data);
    }
    buffer_format(&follower->statements,
                  is_list ? "KASSAY_DELIVER(::std::make_tuple(%s));" : "KASSAY_DELIVER(%s);",
                  buffer_text(&list).data);
}

static size_t parameter_count(Value forward) {
    size_t count = 0;
    for (const Node *parameter = forward.definition->first->next->first; parameter;
         parameter = parameter->next)
        count++;
    return count - (forward.self && count > 0);
}

static Text follow_forward(Follower *follower, const ModelRequest *request, Value model) {
    follower->forward_calls++;
    follower->variable_count = 0;
    buffer_truncate(&follower->statements, 0);
    if (request->task)
        write_tensors(&follower->statements, request->task, ARGUMENT_INPUT);
    Value inputs = inputs_of(follower, request);
    Value forward = model.type == VALUE_INSTANCE ? attribute_of(follower, model, text_of("forward")) : model;
    if (forward.type != VALUE_FUNCTION || parameter_count(forward) < inputs.count) {
        follower->may_miss_calls = true;
        lose_track(follower, "has a forward that does not take the task's inputs");
    }
    deliver(follower, call_with(follower, model, inputs));
    return arena_text(follower->arena, buffer_text(&follower->statements));
}

/* ModelNew, or else a class or a function with a name that other benchmarks use. */
static Value build_model(Follower *follower, const ModelRequest *request, const Scope *globals) {
    static const char *const names[] = {"ModelNew",        "Model", "forward",  "module_fn",
                                        "kernel_function", "solve", "solution", "custom_kernel"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Value model = find_global(globals, names[i]);
        if (model.type == VALUE_FUNCTION)
            return model;
        if (model.type != VALUE_CLASS)
            continue;
        Value arguments = request->problem->constructor_arguments;
        if (arguments.type != VALUE_SEQUENCE)
            arguments = call_with(follower, find_global(globals, "get_init_inputs"), (Value){0});
        return call_with(follower, model, arguments);
    }
    return (Value){0};
}

/* A name that is only imported is not used. */
static bool has_name(const PythonTokens *tokens, const char *names, bool after_dot) {
    bool in_import = false;
    for (size_t i = 0; i + 1 < tokens->count; i++) {
        const PythonToken *token = &tokens->items[i];
        in_import = token->kind != PYTHON_NEWLINE && (in_import || word_is_any(token->text, "import from"));
        bool is_placed =
            after_dot ? i > 0 && text_is(token[-1].text, ".") : !in_import || text_is(token[1].text, "as");
        if (token->kind == PYTHON_NAME && is_placed && word_is_any(token->text, names))
            return true;
    }
    return false;
}

/* Sure when nothing builds the source, when nothing names an export, or when every path was followed. */
static bool never_calls_kernel(const Follower *follower, const PythonTokens *tokens, bool has_forward) {
    if (follower->called || !has_forward)
        return false;
    if (follower->loaded == NULL)
        return !has_name(tokens, builders, false) &&
               !has_name(tokens, "cupy pycuda ctypes triton ops", false);
    bool is_named = follower->load_count > 1 || follower->loaded->exports.count == 0 ||
                    has_name(tokens, "getattr ops", false);
    for (size_t i = 0; i < follower->loaded->exports.count; i++)
        is_named |=
            has_name(tokens, arena_string(follower->arena, follower->loaded->exports.items[i].name), true);
    return !is_named || !follower->may_miss_calls;
}

static Finding fault(const char *code, const char *message, const char *hint) {
    return (Finding){
        .code = code, .severity = SEVERITY_ERROR, .stage = STAGE_API, .message = message, .hint = hint};
}

static Finding judge_model(const Follower *follower, const PythonFile *file, bool has_forward) {
    const Extension *loaded = follower->loaded;
    if (loaded && loaded->fault && follower->called == NULL && follower->load_count == 1)
        return fault("compile_error",
                     arena_format(follower->arena, "PyTorch cannot build the extension: %s", loaded->fault),
                     loaded->fault_hint);
    if (file->invalid_line == 0 && never_calls_kernel(follower, &file->tokens, has_forward))
        return fault("no_launch", "forward never calls the kernel",
                     "Build the extension with load_inline, and return its function's result from forward.");
    const char *reason = follower->lost;
    if (file->invalid_line > 0)
        reason = arena_format(follower->arena, "line %d of the Python could not be read", file->invalid_line);
    if (reason == NULL && has_forward && follower->called == NULL)
        reason = "forward was not seen to call the extension";
    if (reason == NULL)
        return (Finding){0};
    return (Finding){
        .code = "unsupported",
        .severity = SEVERITY_WARNING,
        .stage = STAGE_API,
        .gap = GAP_PYTHON,
        .message = reason,
        .hint = "kassay does not run Python. It follows a forward that hands its inputs to the extension and "
                "returns the result.",
    };
}

/* Where no build was seen, the kernel's string is still worth compiling. */
static Text unbuilt_source(Follower *follower, const PythonTokens *tokens) {
    for (size_t i = 0; i < tokens->count && follower->kernel_text.size == 0; i++) {
        Node literal = {.kind = NODE_STRING, .text = tokens->items[i].text};
        if (tokens->items[i].kind == PYTHON_STRING &&
            text_find(literal.text, 0, "__global__") < literal.text.size)
            evaluate_string(follower, scope_new(follower, NULL), &literal);
    }
    if (follower->given_source.size > 0)
        return follower->given_source;
    Text text = text_slice(follower->kernel_text, 0, SIZE_MAX);
    bool might_be_partial = follower->has_unknown_strings || text_find(text, 0, "{{") < text.size ||
                            text_find(text, 0, "#include \"") < text.size;
    return might_be_partial && follower->lost ? text_of("") : text;
}

Model read_model(Arena *arena, const ModelRequest *request) {
    PythonFile file = python_parse(arena, request->python);
    Follower follower = {.arena = arena, .given_source = request->given_source};
    Value built = build_model(&follower, request, follow_file(&follower, &file));
    Model model = {.has_forward = built.type != VALUE_UNKNOWN || has_name(&file.tokens, "ModelNew", false)};
    if (model.has_forward) {
        Text first = follow_forward(&follower, request, built);
        model.statements = follow_forward(&follower, request, built);
        if (!text_equals(first, model.statements))
            lose_track(&follower, "does something else on its second call");
    }
    buffer_free(&follower.statements);
    model.finding = judge_model(&follower, &file, model.has_forward);
    const Extension *extension = follower.called ? follower.called : follower.loaded;
    model.source = extension ? extension->source : unbuilt_source(&follower, &file.tokens);
    model.is_extension = extension != NULL;
    model.options = extension ? extension->options : NULL;
    model.option_count = extension ? extension->option_count : 0;
    model.function = follower.called_function;
    model.is_unfinished = file.tokens.is_unfinished;
    if (model.finding.code)
        model.statements = text_of("");
    return model;
}
