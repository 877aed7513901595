#include "validator/task/decompilation.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "validator/ptx/ptx.h"
#include "validator/task/ptx_reference.h"

enum {
    BUFFER_ELEMENTS = 1 << 16,
    LARGEST_SIZE = 1500,
    DYNAMIC_SHARED_BYTES = 16 << 10,
    TRACING_PASSES = 3, /* A pointer that a loop carries reaches its first use on a later pass. */
    CASE_COUNT = 4
};

typedef struct {
    const char *type; /* Of its first load or store. NULL for a number. */
    bool is_written;
    const char *loaded_as; /* The type of the ld.param that reads it. */
} Use;

typedef struct {
    Arena *arena;
    const PtxFunction *kernel;
    uint32_t *origins; /* For each register, the set of parameters that it may be an offset from. */
    Use uses[TASK_MOST_ARGUMENTS];
} Trace;

/* Alone, or as a pair such as f16x2. */
static bool has_type(const PtxInstruction *instruction, const char *type) {
    char pair[16];
    snprintf(pair, sizeof pair, "%sx2", type);
    return ptx_has_modifier(instruction, type) || ptx_has_modifier(instruction, pair);
}

static bool uses_type(const Trace *trace, const char *type) {
    for (size_t i = 0; i < trace->kernel->instruction_count; i++)
        if (has_type(&trace->kernel->instructions[i], type))
            return true;
    return false;
}

static bool names_special(const PtxOperand *operands, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if ((operands[i].kind == PTX_SPECIAL && strcmp(operands[i].name, name) == 0) ||
            names_special(operands[i].items, operands[i].item_count, name))
            return true;
    return false;
}

static bool reads_special(const Trace *trace, const char *name) {
    const PtxInstruction *instructions = trace->kernel->instructions;
    for (size_t i = 0; i < trace->kernel->instruction_count; i++)
        if (names_special(instructions[i].operands, instructions[i].operand_count, name))
            return true;
    return false;
}

static const char *type_of(const PtxInstruction *instruction) {
    return instruction->modifier_count ? instruction->modifiers[instruction->modifier_count - 1] : "";
}

static uint32_t origins_of(const Trace *trace, const PtxOperand *operand) {
    if (operand->kind == PTX_ADDRESS && operand->item_count > 0)
        operand = &operand->items[0];
    return operand->kind == PTX_REGISTER ? trace->origins[operand->index] : 0;
}

static bool is_opcode(const PtxInstruction *instruction, const char *opcode) {
    return strcmp(instruction->opcode, opcode) == 0;
}

static void trace_parameter(Trace *trace, const PtxInstruction *load) {
    const PtxOperand *address = &load->operands[1];
    for (size_t i = 0; i < trace->kernel->parameter_count && address->item_count > 0; i++) {
        if (address->items[0].variable != trace->kernel->parameters[i])
            continue;
        trace->uses[i].loaded_as = type_of(load);
        if (load->operands[0].kind == PTX_REGISTER && trace->kernel->parameters[i]->size == sizeof(void *))
            trace->origins[load->operands[0].index] |= 1U << i;
    }
}

static void trace_access(Trace *trace, const PtxInstruction *instruction, const PtxOperand *address) {
    bool writes = is_opcode(instruction, "st") || is_opcode(instruction, "atom") ||
                  is_opcode(instruction, "red") || ptx_has_modifier(instruction, "store");
    for (size_t i = 0; i < trace->kernel->parameter_count; i++) {
        Use *use = &trace->uses[i];
        if ((origins_of(trace, address) >> i & 1) == 0)
            continue;
        use->type = use->type ? use->type : type_of(instruction);
        use->is_written |= writes;
    }
}

static void trace_instruction(Trace *trace, const PtxInstruction *instruction) {
    const PtxOperand *operands = instruction->operands;
    size_t count = instruction->operand_count;
    if (count == 2 && is_opcode(instruction, "ld") && ptx_has_modifier(instruction, "param"))
        trace_parameter(trace, instruction);
    for (size_t i = 0; i < count; i++)
        if (operands[i].kind == PTX_ADDRESS)
            trace_access(trace, instruction, &operands[i]);
    bool is_addend = is_opcode(instruction, "mad");
    bool carries = is_addend || is_opcode(instruction, "cvta") || is_opcode(instruction, "mov") ||
                   is_opcode(instruction, "add") || is_opcode(instruction, "selp");
    for (size_t i = is_addend ? 3 : 1; carries && i < count && operands[0].kind == PTX_REGISTER; i++)
        trace->origins[operands[0].index] |= origins_of(trace, &operands[i]);
}

/* Untyped bits are taken for reals in a kernel that computes with reals. */
static const char *element_of(const Trace *trace, const char *ptx_type) {
    Text type = text_of(ptx_type);
    bool is_integer = text_starts_with(type, "u") || text_starts_with(type, "s");
    if (text_ends_with(type, "16") || text_ends_with(type, "16x2"))
        return uses_type(trace, "bf16") ? "__nv_bfloat16" : "half";
    if (text_ends_with(type, "8"))
        return "uint8_t";
    if (text_ends_with(type, "64"))
        return !is_integer && uses_type(trace, "f64") ? "double" : "long long";
    return !is_integer && uses_type(trace, "f32") ? "float" : "int";
}

/* Integers are small, since they may be indices. Reals are positive where a root or a logarithm is taken. */
static json_t *values_of(const Trace *trace, const char *element) {
    if (strstr(element, "int") || strstr(element, "long"))
        return json_string("integer(0, 15)");
    const PtxFunction *kernel = trace->kernel;
    bool wants_positive =
        ptx_has_opcode(kernel, "sqrt") || ptx_has_opcode(kernel, "rsqrt") || ptx_has_opcode(kernel, "lg2");
    return json_string(wants_positive ? "uniform(0.25, 2)" : "uniform(-2, 2)");
}

static void add_buffer(const Trace *trace, json_t *task, json_t *list, const char *name,
                       const char *element) {
    json_array_append_new(list, json_sprintf("const %s %s[%d]", element, name, BUFFER_ELEMENTS));
    json_object_set_new(json_object_get(json_object_get(task, "patterns"), "usual"), name,
                        values_of(trace, element));
}

/* Every buffer that the kernel writes starts from known contents, so it may be written in part or in place.
 */
static void add_arguments(const Trace *trace, json_t *task) {
    json_t *arguments = json_object_get(task, "arguments");
    json_auto_t *earlier_contents = json_array();
    for (size_t i = 0; i < trace->kernel->parameter_count; i++) {
        const Use *use = &trace->uses[i];
        const char *name = arena_format(trace->arena, "p%zu", i);
        if (use->is_written) {
            const char *element = element_of(trace, use->type);
            json_array_append_new(arguments, json_sprintf("%s %s[%d]", element, name, BUFFER_ELEMENTS));
            add_buffer(trace, task, earlier_contents, arena_format(trace->arena, "%s_before", name), element);
        } else if (use->type) {
            add_buffer(trace, task, arguments, name, element_of(trace, use->type));
        } else if (use->loaded_as && use->loaded_as[0] == 'f') {
            json_array_append_new(arguments, json_sprintf("%s %s = %g", element_of(trace, use->loaded_as),
                                                          name, 0.375 + 0.25 * (double)i));
        } else {
            json_array_append_new(arguments, json_sprintf("int %s", name));
            json_object_set_new(json_object_get(task, "sizes"), name, json_integer(1));
        }
    }
    json_array_extend(arguments, earlier_contents);
}

/* The product of the sizes fits a buffer. Within most cases they differ, so that a swap of two shows. */
static void add_cases(json_t *task) {
    json_t *sizes = json_object_get(task, "sizes"), *cases = json_array();
    if (json_object_size(sizes) == 0)
        json_object_set_new(sizes, "unused", json_integer(1));
    bool is_fixed = json_object_get(sizes, "unused") != NULL;
    json_int_t count = (json_int_t)json_object_size(sizes);
    json_int_t most = (json_int_t)fmin(LARGEST_SIZE, pow(BUFFER_ELEMENTS / 2.0, 1.0 / (double)count));
    for (json_int_t step = 1; step <= (is_fixed ? 1 : CASE_COUNT); step++) {
        json_t *values = json_array();
        for (json_int_t i = 0; i < count; i++) {
            json_int_t offset = step == CASE_COUNT ? 0 : step % 2 ? 1 + i : count - i;
            json_int_t value = most * step / CASE_COUNT - offset;
            json_array_append_new(values, json_integer(value > 1 && !is_fixed ? value : 1));
        }
        json_array_append_new(cases, values);
    }
    for (void *size = json_object_iter(sizes); size && !is_fixed; size = json_object_iter_next(sizes, size))
        json_object_iter_set_new(sizes, size, json_integer(most));
    json_object_set_new(task, "small", cases);
}

/* The elements of the kernel's first shared array, which is usually one for each thread. 0 without one. */
static size_t tile_elements(const PtxModule *module, const PtxFunction *kernel) {
    for (size_t i = 0; i < kernel->variable_count + module->variable_count; i++) {
        const PtxVariable *variable =
            i < kernel->variable_count ? kernel->variables[i] : module->variables[i - kernel->variable_count];
        if (variable->space == PTX_SHARED && variable->size > 0)
            return variable->size / sizeof(float);
    }
    return 0;
}

static json_t *guess_block(const Trace *trace, const PtxModule *module) {
    const PtxFunction *kernel = trace->kernel;
    const uint32_t *stated = kernel->required_threads[0] ? kernel->required_threads : kernel->max_threads;
    bool is_square = reads_special(trace, "%tid.y");
    /* __launch_bounds__ gives only the product. */
    if (stated[0] && (!is_square || stated[1] > 1 || kernel->required_threads[0]))
        return json_pack("[iii]", stated[0], stated[1] ? stated[1] : 1, stated[2] ? stated[2] : 1);
    size_t threads = stated[0] ? stated[0] : tile_elements(module, kernel);
    if (is_square) {
        int side = (int)sqrt((double)threads);
        side = side >= 4 && side <= 32 ? side : 16;
        return json_pack("[ii]", side, side);
    }
    bool fits_block = threads > 32 && threads <= 1024 && threads % 32 == 0;
    return json_integer(fits_block ? (json_int_t)threads : 256);
}

static bool has_dynamic_shared(const PtxModule *module) {
    for (size_t i = 0; i < module->variable_count; i++)
        if (module->variables[i]->is_extern && module->variables[i]->space == PTX_SHARED)
            return true;
    return false;
}

static json_t *guess_launch(const Trace *trace, const PtxModule *module) {
    int depth = reads_special(trace, "%ctaid.z") ? 2 : 1, height = reads_special(trace, "%ctaid.y") ? 2 : 1;
    int width = !reads_special(trace, "%ctaid.x") ? 1 : height * depth > 1 ? 3 : 4;
    return json_pack("{s[iii] so si}", "grid", width, height, depth, "block", guess_block(trace, module),
                     "shared_bytes", has_dynamic_shared(module) ? DYNAMIC_SHARED_BYTES : 0);
}

/* It is loose only for a kernel that rounds to 16-bit reals, or computes with them. Widening one is exact. */
static double tolerance_of(const PtxFunction *kernel) {
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const PtxInstruction *instruction = &kernel->instructions[i];
        bool widens = is_opcode(instruction, "cvt") && instruction->modifier_count >= 2 &&
                      strcmp(instruction->modifiers[instruction->modifier_count - 2], "f32") == 0;
        if ((has_type(instruction, "f16") || has_type(instruction, "bf16")) && !widens)
            return 1e-2;
    }
    return 1e-4;
}

static const PtxFunction *first_kernel(const PtxModule *module) {
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->is_kernel && module->functions[i]->is_defined)
            return module->functions[i];
    return NULL;
}

json_t *decompilation_task(Text ptx, const json_t *launch, Error *error) {
    SCOPED_ARENA(arena);
    const PtxModule *module = ptx_parse(&arena, ptx, error);
    if (module == NULL)
        return NULL;
    const PtxFunction *kernel = first_kernel(module);
    if (kernel == NULL || kernel->parameter_count > TASK_MOST_ARGUMENTS) {
        error_format(error, "it needs a kernel with at most %d parameters", TASK_MOST_ARGUMENTS);
        return NULL;
    }
    Trace trace = {.arena = &arena,
                   .kernel = kernel,
                   .origins = ARENA_ARRAY(&arena, uint32_t, kernel->register_count + 1)};
    for (size_t step = 0; step < TRACING_PASSES * kernel->instruction_count; step++)
        trace_instruction(&trace, &kernel->instructions[step % kernel->instruction_count]);
    json_auto_t *task = json_pack(
        "{so ss so so s{sf sf} s{} s[] s{s{}}}", "name", json_sprintf("ptx_%.12s", sha256_of(ptx).hex),
        "decompiles", ptx_plain_name(&arena, kernel->name), "reference_ptx", json_from_text(ptx), "launch",
        json_is_object(launch) ? json_deep_copy(launch) : guess_launch(&trace, module), "tolerance",
        "absolute", tolerance_of(kernel), "relative", tolerance_of(kernel), "sizes", "arguments", "patterns",
        "usual");
    add_arguments(&trace, task);
    add_cases(task);
    const Task *parsed = task_parse(&arena, task, error);
    return parsed && ptx_reference_expand(&arena, parsed, parsed->baseline, &(Text){0}, error)
               ? json_incref(task)
               : NULL;
}
