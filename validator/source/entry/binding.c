#include "validator/source/entry/binding.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 48
};

static const char output_names[] = "out output outputs result results res dst dest destination o y c odata";

/* Each line lists names for one thing, as plain_name spells them. */
static const char *const synonyms[] = {
    "rows row nrows height h",
    "rows batch batchsize outersize",
    "cols col ncols columns width w",
    "cols dim features hidden hiddensize",
    "bins nbins bincount",
    "x in input inp src",
    "gamma weight weights scale",
    "beta bias shift",
    "eps epsilon",
    "alpha negativeslope slope",
    "minval min minvalue low lo",
    "maxval max maxvalue high hi",
    "q query",
    "v value values",
};

/* Parameters, or a task's arguments, that could stand in for each other. */
typedef struct {
    size_t indices[MOST_PARAMETERS];
    size_t count;
} Group;

typedef struct {
    Group inputs, outputs, buffers, integers, reals;
} Groups;

typedef struct {
    const Task *task;
    const Sizes *pinned;
    Fit *fit;
    bool trusts_order;
} Binder;

static void group_add(Group *group, size_t index) {
    group->indices[group->count++] = index;
}

/* "rows" for d_Rows, num_rows and rows_ptr. */
static Text plain_name(Text name, char plain[LONGEST_NAME]) {
    static const char *const prefixes[] = {"d_", "g_", "dev_", "device_", "num_", "num", "n_"};
    static const char *const suffixes[] = {"_d", "_dev", "_ptr", "_data"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]) && name.size > strlen(prefixes[i]))
            name = text_slice(name, strlen(prefixes[i]), name.size);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends_with(name, suffixes[i]) && name.size > strlen(suffixes[i]))
            name.size -= strlen(suffixes[i]);
    size_t size = 0;
    for (size_t i = 0; i < name.size && size < LONGEST_NAME; i++)
        if (name.data[i] != '_')
            plain[size++] = (char)tolower((unsigned char)name.data[i]);
    return (Text){plain, size};
}

static bool names_are_same(Text parameter, const char *argument) {
    char left[LONGEST_NAME], right[LONGEST_NAME];
    return text_equals(plain_name(parameter, left), plain_name(text_of(argument), right));
}

static bool names_agree(Text parameter, const char *argument) {
    char left[LONGEST_NAME], right[LONGEST_NAME];
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (word_is_any(plain_name(parameter, left), synonyms[i]) &&
            word_is_any(plain_name(text_of(argument), right), synonyms[i]))
            return true;
    return names_are_same(parameter, argument);
}

static void link_to(Binder *binder, size_t parameter, Taking takes, size_t argument) {
    binder->fit->links[parameter] = (Link){.takes = takes, .argument = argument};
}

/* Gives each parameter the place in `arguments` that its name points to, or -1; and the number placed. */
static size_t place_by_name(const Binder *binder, const Group *parameters, const Group *arguments,
                            int places[]) {
    bool is_taken[MOST_PARAMETERS] = {0};
    size_t placed = 0;
    for (size_t p = 0; p < parameters->count; p++)
        places[p] = -1;
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t p = 0; p < parameters->count; p++) {
            Text name = binder->fit->parameters.items[parameters->indices[p]].name;
            for (size_t a = 0; a < arguments->count && places[p] < 0; a++) {
                const char *wanted = binder->task->arguments[arguments->indices[a]].name;
                if (is_taken[a] || !(exact ? names_are_same(name, wanted) : names_agree(name, wanted)))
                    continue;
                is_taken[a] = true;
                places[p] = (int)a;
                placed++;
            }
        }
    }
    return placed;
}

/* Links by name where every name is known, and otherwise in order. Up to `evident` parameters can have only
 * the task's order. There are no more parameters than arguments. */
static void link_group(Binder *binder, const Group *parameters, const Group *arguments, size_t evident) {
    int places[MOST_PARAMETERS];
    size_t placed = place_by_name(binder, parameters, arguments, places);
    bool by_name = placed == parameters->count;
    bool keeps_order = true;
    for (size_t p = 0; p < parameters->count; p++) {
        keeps_order &= places[p] < 0 || places[p] == (int)p;
        link_to(binder, parameters->indices[p], TAKES_ARGUMENT,
                arguments->indices[by_name ? (size_t)places[p] : p]);
    }
    if (by_name && !keeps_order && parameters->count == arguments->count) {
        binder->fit->is_reordered = true;
        binder->fit->is_guess |= binder->trusts_order;
    } else if (!by_name && !binder->trusts_order) {
        binder->fit->is_guess |= !keeps_order || arguments->count - placed > evident;
    }
}

static bool has_output_name(const Binder *binder, const Parameter *parameter, const Group *outputs) {
    char plain[LONGEST_NAME];
    for (size_t i = 0; i < outputs->count; i++)
        if (names_are_same(parameter->name, binder->task->arguments[outputs->indices[i]].name))
            return true;
    return word_is_any(plain_name(parameter->name, plain), output_names);
}

typedef enum {
    BY_CONSTNESS,
    BY_NAME,
    BY_ORDER,
} Evidence;

static void split_buffers(const Binder *binder, Groups *own, const Groups *wanted, Evidence evidence) {
    own->inputs.count = own->outputs.count = 0;
    for (size_t i = 0; i < own->buffers.count; i++) {
        const Parameter *parameter = &binder->fit->parameters.items[own->buffers.indices[i]];
        bool is_output = binder->task->arguments[wanted->buffers.indices[i]].role == ARGUMENT_OUTPUT;
        if (evidence == BY_CONSTNESS)
            is_output = !parameter->is_const;
        else if (evidence == BY_NAME)
            is_output = has_output_name(binder, parameter, &wanted->outputs);
        group_add(is_output ? &own->outputs : &own->inputs, own->buffers.indices[i]);
    }
}

static bool pointees_fit(Binder *binder, const Group *buffers) {
    for (size_t i = 0; i < buffers->count; i++) {
        const Parameter *parameter = &binder->fit->parameters.items[buffers->indices[i]];
        const TaskArgument *argument =
            &binder->task->arguments[binder->fit->links[buffers->indices[i]].argument];
        if (parameter->kind != PARAMETER_POINTER)
            continue;
        PointeeFit fit = pointee_fit(parameter, argument->type);
        if (fit == POINTEE_DIFFERS || (parameter->is_const && argument->role == ARGUMENT_OUTPUT))
            return false;
        binder->fit->is_guess |= fit == POINTEE_VECTOR && !binder->trusts_order;
    }
    return true;
}

static bool link_buffers(Binder *binder, Groups *own, const Groups *wanted, bool returns_tensors) {
    if (returns_tensors && own->buffers.count == wanted->inputs.count) {
        link_group(binder, &own->buffers, &wanted->inputs, MOST_PARAMETERS);
        return true;
    }
    if (own->buffers.count != wanted->buffers.count)
        return false;
    Evidence evidence = BY_CONSTNESS;
    for (split_buffers(binder, own, wanted, evidence); own->outputs.count != wanted->outputs.count;)
        split_buffers(binder, own, wanted, ++evidence);
    binder->fit->is_guess |= evidence == BY_ORDER && !binder->trusts_order;
    link_group(binder, &own->inputs, &wanted->inputs, 2);
    link_group(binder, &own->outputs, &wanted->outputs, 1);
    return pointees_fit(binder, &own->buffers);
}

bool buffers_are_alike(const Task *task) {
    const TaskArgument *first = NULL;
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *buffer = &task->arguments[i];
        if (buffer->role != ARGUMENT_INPUT && buffer->role != ARGUMENT_OUTPUT)
            continue;
        first = first ? first : buffer;
        if (buffer->rank != first->rank)
            return false;
        for (size_t axis = 0; axis < first->rank; axis++)
            if (strcmp(first->shape[axis], buffer->shape[axis]) != 0)
                return false;
    }
    return true;
}

static bool sizes_are_pinned(const Binder *binder, bool *are_equal) {
    *are_equal = true;
    for (size_t i = 0; i < binder->task->size_count; i++) {
        if (binder->pinned->of[i] == 0)
            return false;
        *are_equal &= binder->pinned->of[i] == binder->pinned->of[0];
    }
    return true;
}

/* Tensara's `solution` takes even a ReLU's input as a matrix. */
static bool takes_matrix(const Fit *fit, const Group *two_sizes) {
    return text_is(fit->function->name, "solution") ||
           names_agree(fit->parameters.items[two_sizes->indices[1]].name, "cols");
}

/* For a function that sees the shape otherwise than the task does: square, flat, fixed, or with one more
 * axis. */
static bool link_other_shape(Binder *binder, const Group *own, const Groups *wanted) {
    bool are_equal;
    bool are_pinned = sizes_are_pinned(binder, &are_equal);
    bool are_alike = buffers_are_alike(binder->task);
    if (own->count == 1 && wanted->integers.count > 1 && are_pinned && are_equal && !are_alike) {
        link_to(binder, own->indices[0], TAKES_ARGUMENT, wanted->integers.indices[0]);
        return true;
    }
    binder->fit->is_guess = true;
    if (own->count == 1 && wanted->integers.count > 1 && are_alike) {
        link_to(binder, own->indices[0], TAKES_ELEMENT_COUNT, wanted->buffers.indices[0]);
        return true;
    }
    if (own->count == 2 && wanted->integers.count == 1 && are_alike && takes_matrix(binder->fit, own)) {
        binder->fit->links[own->indices[0]] = (Link){.takes = TAKES_CONSTANT, .constant = 1};
        link_to(binder, own->indices[1], TAKES_ARGUMENT, wanted->integers.indices[0]);
        return true;
    }
    int places[MOST_PARAMETERS];
    if (!are_pinned || place_by_name(binder, own, &wanted->integers, places) < own->count)
        return false;
    link_group(binder, own, &wanted->integers, 0);
    return true;
}

/* Parameters with defaults that the task has nothing for keep them. */
static void drop_defaults(const Binder *binder, Group *own, size_t wanted) {
    while (own->count > wanted && binder->fit->parameters.items[own->indices[own->count - 1]].has_default)
        own->count--;
}

/* Tensors carry their sizes, so an extension takes only those that it names. */
static bool link_extension_integers(Binder *binder, const Group *own, const Groups *wanted) {
    int places[MOST_PARAMETERS];
    place_by_name(binder, own, &wanted->integers, places);
    for (size_t i = 0; i < own->count; i++) {
        const Parameter *parameter = &binder->fit->parameters.items[own->indices[i]];
        if (word_is_any(parameter->name, "dim axis"))
            link_to(binder, own->indices[i], TAKES_LAST_AXIS, wanted->buffers.indices[0]);
        else if (places[i] >= 0)
            link_to(binder, own->indices[i], TAKES_ARGUMENT, wanted->integers.indices[places[i]]);
        else if (!parameter->has_default)
            return false;
    }
    return true;
}

static bool link_numbers(Binder *binder, Groups *own, const Groups *wanted) {
    drop_defaults(binder, &own->reals, wanted->reals.count);
    if (own->reals.count > wanted->reals.count)
        return false;
    link_group(binder, &own->reals, &wanted->reals, 1);
    if (binder->fit->parameters.has_tensors && link_extension_integers(binder, &own->integers, wanted))
        return true;
    drop_defaults(binder, &own->integers, wanted->integers.count);
    if (own->integers.count != wanted->integers.count)
        return link_other_shape(binder, &own->integers, wanted);
    link_group(binder, &own->integers, &wanted->integers, 1);
    return true;
}

static bool is_integral(ElementType type) {
    return type == ELEMENT_I8 || type == ELEMENT_U8 || type == ELEMENT_I32 || type == ELEMENT_U32 ||
           type == ELEMENT_I64;
}

static Groups group_arguments(const Task *task) {
    Groups groups = {0};
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        if (argument->role == ARGUMENT_INPUT || argument->role == ARGUMENT_OUTPUT) {
            group_add(&groups.buffers, i);
            group_add(argument->role == ARGUMENT_INPUT ? &groups.inputs : &groups.outputs, i);
        } else {
            group_add(argument->role == ARGUMENT_SIZE || is_integral(argument->type) ? &groups.integers
                                                                                     : &groups.reals,
                      i);
        }
    }
    return groups;
}

/* A number that is part of the task's formula, such as ELU's alpha, may be a parameter all the same. */
static bool link_constant(Binder *binder, size_t index) {
    const Parameter *parameter = &binder->fit->parameters.items[index];
    json_t *constants = json_object_get(binder->task->definition, "constants");
    bool is_real = parameter->kind == PARAMETER_REAL || parameter->kind == PARAMETER_NUMBER;
    for (void *each = json_object_iter(constants); each && is_real;
         each = json_object_iter_next(constants, each)) {
        if (names_agree(parameter->name, json_object_iter_key(each))) {
            binder->fit->links[index] =
                (Link){.takes = TAKES_CONSTANT, .constant = json_number_value(json_object_iter_value(each))};
            return true;
        }
    }
    return false;
}

static bool group_parameters(Binder *binder, const Groups *wanted, Groups *own) {
    const Parameters *parameters = &binder->fit->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        if (link_constant(binder, i))
            continue;
        ParameterKind kind = parameter->kind;
        if (kind == PARAMETER_NUMBER)
            kind = own->integers.count < wanted->integers.count && !parameters->has_tensors
                       ? PARAMETER_INTEGER
                       : PARAMETER_REAL;
        if (kind == PARAMETER_OPTIONAL && own->buffers.count < wanted->inputs.count)
            kind = PARAMETER_TENSOR;
        if (kind == PARAMETER_POINTER || kind == PARAMETER_TENSOR)
            group_add(&own->buffers, i);
        else if (kind == PARAMETER_INTEGER || kind == PARAMETER_REAL)
            group_add(kind == PARAMETER_INTEGER ? &own->integers : &own->reals, i);
        else if (kind == PARAMETER_STREAM || kind == PARAMETER_OPTIONAL)
            link_to(binder, i, parameter->has_default ? TAKES_DEFAULT : TAKES_NOTHING, 0);
        else if (!parameter->has_default)
            return false;
    }
    drop_defaults(binder, &own->buffers, wanted->buffers.count);
    return !parameters->has_too_many;
}

static bool takes_in_place(const Parameter *parameter, const TaskArgument *argument) {
    if (argument->role == ARGUMENT_INPUT || argument->role == ARGUMENT_OUTPUT)
        return parameter->kind == PARAMETER_POINTER &&
               pointee_fit(parameter, argument->type) != POINTEE_DIFFERS &&
               !(parameter->is_const && argument->role == ARGUMENT_OUTPUT);
    bool is_integer = argument->role == ARGUMENT_SIZE || is_integral(argument->type);
    return parameter->kind == PARAMETER_NUMBER ||
           parameter->kind == (is_integer ? PARAMETER_INTEGER : PARAMETER_REAL);
}

/* As a caller links `solve`, who knows the task's signature and none of the source's names. */
static bool link_in_order(Binder *binder) {
    const Task *task = binder->task;
    const Parameters *parameters = &binder->fit->parameters;
    if (parameters->count < task->argument_count)
        return false;
    for (size_t i = 0; i < task->argument_count; i++)
        if (!takes_in_place(&parameters->items[i], &task->arguments[i]))
            return false;
    for (size_t i = 0; i < task->argument_count; i++)
        link_to(binder, i, TAKES_ARGUMENT, i);
    binder->fit->is_guess = false;
    return true;
}

/* Such a `solve` answers another statement of the task: flat, of one shape, or with a slope as a parameter.
 */
static bool takes_other_numbers(const Fit *fit, const Groups *own, const Groups *wanted) {
    for (size_t i = 0; i < fit->parameters.count; i++)
        if (fit->links[i].takes == TAKES_CONSTANT)
            return true;
    return own->integers.count != wanted->integers.count;
}

bool fit_function(Arena *arena, const Code *code, const Item *function, const Task *task, const Sizes *pinned,
                  Fit *fit) {
    *fit = (Fit){.function = function, .parameters = parameters_of(arena, code, function)};
    Binder binder = {task, pinned, fit, word_is_any(function->name, "solve solution")};
    Groups wanted = group_arguments(task);
    Groups own = {0};
    bool returns_tensors = fit->parameters.has_tensors && !code_has(code, function->head, "void");
    fit->takes_buffers = wanted.buffers.count > 0 && group_parameters(&binder, &wanted, &own) &&
                         link_buffers(&binder, &own, &wanted, returns_tensors);
    if (!fit->takes_buffers || !link_numbers(&binder, &own, &wanted))
        return false;
    bool owes_order = function->kind == ITEM_HOST_FUNCTION && text_is(function->name, "solve") &&
                      !fit->parameters.has_tensors;
    return !owes_order || takes_other_numbers(fit, &own, &wanted) || link_in_order(&binder);
}
