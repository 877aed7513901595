/* The sizes at which a task is tried: those that it lists, or else ones chosen here. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/task/definition.h"

enum {
    MOST_CASES = 32,
    EXPECTED_BYTES = 16 /* Beside each output element. */
};

/* What a case may hold on the device, so that it fits an 8 GB card with room for scratch. */
static const int64_t MOST_CASE_BYTES = (int64_t)4 << 30;

/* Budgets for chosen sizes. Both bound the bytes, and the product of the sizes as a measure of the work. */
typedef struct {
    int64_t bytes;
    double volume;
} Budget;

static const Budget SMALL = {1 << 18, 1 << 17};
static const Budget BENCHMARK = {(int64_t)600 << 20, 1 << 30};
static const Budget LARGE = {(int64_t)2 << 30, 4.0 * (1 << 30)};

/* One, primes, and either side of the usual tile edges. */
static const int64_t EDGES[] = {1, 3, 7, 17, 31, 33, 64, 65, 127, 257, 1025, 4099};

static bool add_buffer_bytes(const Task *task, size_t index, const Sizes *sizes, int64_t *bytes,
                             Error *error) {
    const TaskArgument *argument = &task->arguments[index];
    int64_t shape[TASK_MOST_DIMENSIONS], elements = 0;
    if (!task_shape(task, index, sizes, shape, &elements, error))
        return false;
    int64_t each =
        (int64_t)element_size(argument->type) + (argument->role == ARGUMENT_OUTPUT ? EXPECTED_BYTES : 0);
    if (elements > (MOST_CASE_BYTES - *bytes) / each)
        return error_set(error, "its buffers take more than %lld GiB", (long long)(MOST_CASE_BYTES >> 30));
    *bytes += elements * each;
    return true;
}

static bool check_int(const Task *task, const TaskArgument *argument, const Sizes *sizes, Error *error) {
    int64_t value = 0;
    if (!task_evaluate(task, argument->expression, sizes, &value, error))
        return false;
    return value == (int32_t)value || error_set(error, "%s does not fit an int", argument->name);
}

/* Evaluates all that the judge will, so that a fault in the task shows when the task is read. */
static bool measure_case(const Task *task, const TaskCase *each, int64_t *bytes, Error *error) {
    int64_t flops = 0;
    *bytes = 0;
    if (!task_accepts(task, &each->sizes, error) ||
        !task_evaluate(task, task->flops, &each->sizes, &flops, error))
        return false;
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        Distribution distribution;
        if (argument->rank > 0 && !add_buffer_bytes(task, i, &each->sizes, bytes, error))
            return false;
        if (argument->role == ARGUMENT_SIZE && !check_int(task, argument, &each->sizes, error))
            return false;
        if (argument->role == ARGUMENT_INPUT &&
            !task_distribution(task, each->pattern, i, &each->sizes, &distribution, error))
            return false;
    }
    return true;
}

/* A case is its sizes in the task's order, and then perhaps the name of a pattern: [33, 65, "exact"]. */
static bool read_case(const Task *task, const json_t *array, TaskCase *each, Error *error) {
    const char *pattern = json_string_value(json_array_get(array, task->size_count));
    if (json_array_size(array) != task->size_count + (pattern != NULL))
        return error_set(error, "it must be an array of the %zu sizes, and then perhaps a pattern's name",
                         task->size_count);
    for (size_t i = 0; i < task->size_count; i++)
        each->sizes.of[i] = whole_number(json_array_get(array, i));
    while (pattern && strcmp(task->patterns[each->pattern].name, pattern) != 0)
        if (++each->pattern == task->pattern_count)
            return error_set(error, "unknown pattern \"%.64s\"", pattern);
    int64_t bytes = 0;
    return measure_case(task, each, &bytes, error);
}

static int64_t nearest_valid(const TaskSize *size, int64_t wanted) {
    int64_t value = (wanted + size->multiple_of - 1) / size->multiple_of * size->multiple_of;
    return value < size->least ? size->least : value > size->most ? size->most : value;
}

static bool fits(const Task *task, const TaskCase *each, Budget budget, Error *error) {
    int64_t bytes = 0;
    double volume = 1;
    for (size_t i = 0; i < task->size_count; i++)
        if (task->sizes[i].least < task->sizes[i].most)
            volume *= (double)each->sizes.of[i];
    return measure_case(task, each, &bytes, error) && bytes <= budget.bytes && volume <= budget.volume;
}

/* Halves the largest size, leaving the one at `kept` for last. False when all are at their least. */
static bool shrink(const Task *task, Sizes *sizes, size_t kept) {
    size_t largest = task->size_count;
    for (size_t i = 0; i < task->size_count; i++) {
        if (sizes->of[i] == task->sizes[i].least)
            continue;
        if (largest == task->size_count || largest == kept ||
            (i != kept && sizes->of[i] > sizes->of[largest]))
            largest = i;
    }
    if (largest == task->size_count)
        return false;
    /* An odd size stays odd, so that it still straddles a tile's edge. */
    int64_t was = sizes->of[largest];
    sizes->of[largest] = nearest_valid(&task->sizes[largest], (was / 2) | (was & 1));
    return true;
}

/* Brings the wanted sizes into range and budget. The least sizes may exceed the budget. */
static bool fit_case(const Task *task, TaskCase *each, size_t kept, Budget budget, Error *error) {
    for (size_t i = 0; i < task->size_count; i++)
        each->sizes.of[i] = nearest_valid(&task->sizes[i], each->sizes.of[i]);
    int64_t bytes = 0;
    while (!fits(task, each, budget, error))
        if (!shrink(task, &each->sizes, kept))
            return measure_case(task, each, &bytes, error);
    return true;
}

static void add_unless_present(TaskCase *cases, size_t *count, const TaskCase *added) {
    for (size_t i = 0; i < *count; i++)
        if (cases[i].pattern == added->pattern && memcmp(&cases[i].sizes, &added->sizes, sizeof(Sizes)) == 0)
            return;
    cases[(*count)++] = *added;
}

/* Each edge leads in one size in turn, and the other sizes take smaller edges. */
static void choose_small_cases(Task *task, Error *error) {
    for (size_t edge = 0; edge < COUNT_OF(EDGES); edge++) {
        TaskCase each = {.pattern = edge % task->pattern_count};
        size_t leader = edge % task->size_count;
        for (size_t i = 0; i < task->size_count; i++) {
            size_t behind = (i + task->size_count - leader) % task->size_count;
            each.sizes.of[i] = EDGES[edge > behind ? edge - behind : 0];
        }
        if (fit_case(task, &each, leader, SMALL, error))
            add_unless_present(task->small_cases, &task->small_case_count, &each);
    }
}

/* Each size at its limit in turn with the others just below theirs, and then all just below. */
static void choose_large_cases(Task *task, Error *error) {
    for (size_t leader = 0; leader <= task->size_count; leader++) {
        TaskCase each = {.pattern = leader % task->pattern_count};
        for (size_t i = 0; i < task->size_count; i++)
            each.sizes.of[i] = task->sizes[i].most - (i == leader ? 0 : task->sizes[i].multiple_of);
        if (fit_case(task, &each, leader, LARGE, error))
            add_unless_present(task->large_cases, &task->large_case_count, &each);
    }
}

static bool lacks_pattern(const Task *task, const json_t *listed) {
    const char *pattern = json_string_value(json_array_get(listed, task->size_count));
    for (size_t i = 0; pattern && i < task->pattern_count; i++)
        if (strcmp(task->patterns[i].name, pattern) == 0)
            return false;
    return pattern != NULL;
}

static bool read_list(const Definition *definition, const char *key, TaskCase **cases, size_t *count,
                      void (*choose)(Task *, Error *)) {
    const json_t *array = definition_member(definition, key);
    Error *error = definition->error;
    if (json_array_size(array) > MOST_CASES)
        return error_set(error, "\"%s\" has more than %d cases", key, MOST_CASES);
    *cases = ARENA_ARRAY(definition->arena, TaskCase, MOST_CASES);
    bool is_inherited = json_object_get(definition->object, key) == NULL;
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *listed = json_array_get(array, i);
        /* A family has cases for patterns that only some of its tasks have. */
        if (is_inherited && lacks_pattern(definition->task, listed))
            continue;
        if (!read_case(definition->task, listed, &(*cases)[(*count)++], error))
            return error_prefix(error, "case %zu of \"%s\"", i + 1, key);
    }
    if (*count == 0)
        choose(definition->task, error);
    return *count > 0 || error_prefix(error, "no valid sizes were found for \"%s\"", key);
}

static bool read_sizes(const Definition *definition, const char *key, Sizes *sizes) {
    const json_t *array = definition_member(definition, key);
    TaskCase each = {.sizes = *sizes};
    if (array && !read_case(definition->task, array, &each, definition->error))
        return error_prefix(definition->error, "\"%s\"", key);
    *sizes = each.sizes;
    return true;
}

static Sizes choose_benchmark_sizes(const Task *task) {
    TaskCase each = {0};
    Error ignored;
    for (size_t i = 0; i < task->size_count; i++)
        each.sizes.of[i] = task->sizes[i].most;
    return fit_case(task, &each, task->size_count, BENCHMARK, &ignored) ? each.sizes
                                                                        : task->large_cases[0].sizes;
}

bool definition_read_cases(const Definition *definition) {
    Task *task = definition->task;
    if (!read_list(definition, "small", &task->small_cases, &task->small_case_count, choose_small_cases) ||
        !read_list(definition, "large", &task->large_cases, &task->large_case_count, choose_large_cases))
        return false;
    task->repeat_sizes = task->small_cases[task->small_case_count / 2].sizes;
    if (!definition_member(definition, "benchmark"))
        task->benchmark_sizes = choose_benchmark_sizes(task);
    return read_sizes(definition, "repeat", &task->repeat_sizes) &&
           read_sizes(definition, "benchmark", &task->benchmark_sizes);
}
