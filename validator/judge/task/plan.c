#include "validator/judge/task/task_problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the units of cost_of: about a 512-cubed matmul. */
#define GENEROUS_MEDIUM_COST 8e6
/* The bytes up to which every large case has its values compared on the CPU engine: two vectors of 2^24. */
#define VALUED_BYTES 2.1e8

typedef struct {
    Arena *arena;
    const Task *task;
    const Sizes *pinned;
    double small_cost, medium_cost;
    Plan *plan;
} Planner;

/* By the first input, which is an operand of a product. Scales come later. */
static Arithmetic arithmetic_of(const Task *task) {
    static const Arithmetic narrow[ELEMENT_TYPE_COUNT] = {
        [ELEMENT_F16] = ARITHMETIC_F16,  [ELEMENT_BF16] = ARITHMETIC_F16, [ELEMENT_E4M3] = ARITHMETIC_FP8,
        [ELEMENT_E5M2] = ARITHMETIC_FP8, [ELEMENT_I8] = ARITHMETIC_INT8,  [ELEMENT_U8] = ARITHMETIC_FP4,
    };
    const TaskArgument *first = task->arguments;
    while (first + 1 < task->arguments + task->argument_count && first->role != ARGUMENT_INPUT)
        first++;
    Arithmetic arithmetic = narrow[first->type];
    return arithmetic == ARITHMETIC_F32 && task->tensor_cores ? ARITHMETIC_TF32 : arithmetic;
}

static Workload workload_of(const Task *task, const Sizes *sizes) {
    Workload workload = {.tensor_cores = task->tensor_cores, .arithmetic = arithmetic_of(task)};
    Error ignored; /* Sizes that the task accepts evaluate. */
    int64_t flops = 0;
    if (task->flops && task_evaluate(task, task->flops, sizes, &flops, &ignored))
        workload.flops = (double)flops;
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        int64_t shape[TASK_MOST_DIMENSIONS];
        int64_t elements = 0;
        bool is_buffer = argument->role == ARGUMENT_INPUT || argument->role == ARGUMENT_OUTPUT;
        if (!is_buffer || !task_shape(task, i, sizes, shape, &elements, &ignored))
            continue;
        double *total = argument->role == ARGUMENT_INPUT ? &workload.input_bytes : &workload.output_bytes;
        *total += (double)elements * (double)element_size(argument->type);
    }
    return workload;
}

/* Roughly the warp instructions of a plain kernel. */
static double cost_of(const Task *task, const Sizes *sizes) {
    Workload workload = workload_of(task, sizes);
    return (workload.input_bytes + workload.output_bytes) / 4 + workload.flops / 64;
}

static void describe_case(const Planner *planner, Case *chosen) {
    const Task *task = planner->task;
    chosen->label = task_describe_sizes(planner->arena, task, &chosen->sizes);
    chosen->pattern_name = task->patterns[chosen->pattern].name;
    chosen->work = workload_of(task, &chosen->sizes);
    NamedNumbers *named = &chosen->named_sizes;
    for (size_t i = 0; i < task->size_count; i++)
        *ARENA_PUSH(planner->arena, named->items, named->count) =
            (NamedNumber){task->sizes[i].name, chosen->sizes.of[i]};
}

/* False when the pinned sizes make the case invalid. */
static bool pin_case(const Planner *planner, const Sizes *sizes, size_t pattern, Case *pinned) {
    *pinned = (Case){.sizes = *sizes, .pattern = pattern};
    for (size_t i = 0; i < planner->task->size_count; i++)
        if (planner->pinned->of[i] != 0)
            pinned->sizes.of[i] = planner->pinned->of[i];
    Error ignored;
    if (!task_accepts(planner->task, &pinned->sizes, &ignored))
        return false;
    describe_case(planner, pinned);
    double cost = cost_of(planner->task, &pinned->sizes);
    if (cost > planner->small_cost)
        pinned->scale = cost > planner->medium_cost ? SCALE_LARGE : SCALE_MEDIUM;
    return true;
}

static bool is_planned(const Cases *cases, const Case *wanted) {
    for (size_t i = 0; i < cases->count; i++) {
        const Case *known = &cases->items[i];
        if (known->pattern == wanted->pattern && memcmp(&known->sizes, &wanted->sizes, sizeof(Sizes)) == 0)
            return true;
    }
    return false;
}

static void add_cases(Planner *planner, const TaskCase *cases, size_t count, bool are_large) {
    for (size_t i = 0; i < count; i++) {
        Case pinned;
        if (!pin_case(planner, &cases[i].sizes, cases[i].pattern, &pinned))
            continue;
        bool is_unchanged = memcmp(&pinned.sizes, &cases[i].sizes, sizeof(Sizes)) == 0;
        if (are_large && is_unchanged && pinned.scale == SCALE_MEDIUM &&
            !is_planned(&planner->plan->small, &pinned))
            pinned.scale = SCALE_LARGE;
        Cases *list = pinned.scale == SCALE_LARGE ? &planner->plan->large : &planner->plan->small;
        if (!is_planned(list, &pinned))
            *ARENA_PUSH(planner->arena, list->items, list->count) = pinned;
    }
}

/* An exact pattern shows a change of one element, which a tolerance could hide. */
static size_t most_telling_pattern(const Task *task) {
    for (size_t i = 0; i < task->pattern_count; i++)
        if (task->patterns[i].exact)
            return i;
    return 0;
}

static void add_repeats(Planner *planner) {
    static const struct {
        bool edits_last_data, leaves_output;
    } steps[] = {{false, false}, {false, false}, {true, true}, {true, true}, {false, false}};
    Case repeat;
    if (!pin_case(planner, &planner->task->repeat_sizes, most_telling_pattern(planner->task), &repeat))
        return;
    Cases *repeats = &planner->plan->repeats;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        repeat.edits_last_data = steps[i].edits_last_data;
        repeat.leaves_output = steps[i].leaves_output;
        *ARENA_PUSH(planner->arena, repeats->items, repeats->count) = repeat;
    }
}

static double bytes_of(const Case *chosen) {
    return chosen->work.input_bytes + chosen->work.output_bytes;
}

static bool reaches(const Cases *cases, size_t size, int64_t value) {
    for (size_t i = 0; i < cases->count; i++)
        if (cases->items[i].sizes.of[size] == value)
            return true;
    return false;
}

/* The cheapest large case at which a size is at its limit, or else one made from the repeated case. */
static void add_limit(Planner *planner, size_t size) {
    Plan *plan = planner->plan;
    const TaskSize *limits = &planner->task->sizes[size];
    int64_t most = limits->most / limits->multiple_of * limits->multiple_of;
    if (planner->pinned->of[size] != 0 || reaches(&plan->valued, size, most) ||
        reaches(&plan->small, size, most))
        return;
    const Case *best = NULL;
    for (const Case *item = plan->large.items; item < plan->large.items + plan->large.count; item++)
        if (item->sizes.of[size] == most && (best == NULL || bytes_of(item) < bytes_of(best)))
            best = item;
    Sizes sizes = planner->task->repeat_sizes;
    sizes.of[size] = most;
    Case made;
    if (best == NULL && pin_case(planner, &sizes, most_telling_pattern(planner->task), &made)) {
        made.scale = SCALE_LARGE;
        best = &made;
        *ARENA_PUSH(planner->arena, plan->large.items, plan->large.count) = made;
    }
    if (best)
        *ARENA_PUSH(planner->arena, plan->valued.items, plan->valued.count) = *best;
}

static int compare_by_falling_bytes(const void *left, const void *right) {
    return (bytes_of(left) < bytes_of(right)) - (bytes_of(left) > bytes_of(right));
}

static void add_valued(Planner *planner) {
    Plan *plan = planner->plan;
    Cases *valued = &plan->valued;
    if (!is_planned(&plan->small, &plan->benchmark))
        *ARENA_PUSH(planner->arena, valued->items, valued->count) = plan->benchmark;
    for (const Case *item = plan->large.items; item < plan->large.items + plan->large.count; item++)
        if (bytes_of(item) <= VALUED_BYTES && !is_planned(valued, item))
            *ARENA_PUSH(planner->arena, valued->items, valued->count) = *item;
    for (size_t size = 0; size < planner->task->size_count; size++)
        add_limit(planner, size);
    if (valued->count > 0)
        qsort(valued->items, valued->count, sizeof *valued->items, compare_by_falling_bytes);
}

bool plan_cases(Arena *arena, const Task *task, const Sizes *pinned, bool generous, Plan *plan,
                Error *error) {
    *plan = (Plan){0};
    Planner planner = {.arena = arena, .task = task, .pinned = pinned, .plan = plan};
    planner.small_cost = cost_of(task, &task->repeat_sizes);
    for (size_t i = 0; i < task->small_case_count; i++)
        planner.small_cost = fmax(planner.small_cost, cost_of(task, &task->small_cases[i].sizes));
    planner.medium_cost = fmax(4 * planner.small_cost, generous ? GENEROUS_MEDIUM_COST : 0);

    add_cases(&planner, task->small_cases, task->small_case_count, false);
    add_cases(&planner, task->large_cases, task->large_case_count, true);
    add_repeats(&planner);
    const Cases *last = plan->large.count ? &plan->large : &plan->small;
    if (last->count == 0)
        return error_set(error, "none of the task's cases is valid with the pinned sizes");
    if (!pin_case(&planner, &task->benchmark_sizes, 0, &plan->benchmark))
        plan->benchmark = last->items[last->count - 1];
    plan->benchmark.pattern = 0;
    plan->benchmark.pattern_name = task->patterns[0].name;
    add_valued(&planner);
    return true;
}
