#include "validator/judge/task/task_problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In the units of cost_of: about a 512-cubed matmul. */
#define GENEROUS_MEDIUM_COST 8e6
/* The CPU engine runs a large case in full up to these. The bytes are those of adding two vectors of 2^24. */
#define VAST_BYTES 2.1e8
#define DEAR_FLOPS 3e8
#define DEAR_FLOPS_PER_BYTE 2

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
        double bytes = (double)elements * (double)element_size(argument->type);
        workload.input_bytes += argument_has_values(argument) ? bytes : 0;
        workload.output_bytes += argument->role == ARGUMENT_OUTPUT ? bytes : 0;
    }
    return workload;
}

/* Roughly the warp instructions of a plain kernel. */
static double cost_of(const Task *task, const Sizes *sizes) {
    Workload workload = workload_of(task, sizes);
    return workload_bytes(&workload) / 4 + workload.flops / 64;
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

static bool is_same_case(const Case *left, const Case *right) {
    return left->pattern == right->pattern && memcmp(&left->sizes, &right->sizes, sizeof(Sizes)) == 0;
}

static bool is_planned(const Cases *cases, const Case *wanted) {
    for (size_t i = 0; i < cases->count; i++)
        if (is_same_case(&cases->items[i], wanted))
            return true;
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

/* A task that states no arithmetic may have as much as a matrix product of its sizes. */
static bool is_dear(const Task *task, const Case *chosen) {
    double volume = 2;
    for (size_t i = 0; i < task->size_count; i++)
        volume *= (double)chosen->sizes.of[i];
    double flops = chosen->work.flops > 0 ? chosen->work.flops : volume;
    return flops > fmax(DEAR_FLOPS, DEAR_FLOPS_PER_BYTE * workload_bytes(&chosen->work));
}

static bool is_costly(const Task *task, const Case *chosen) {
    return is_dear(task, chosen) || workload_bytes(&chosen->work) > VAST_BYTES;
}

/* NULL when the size has this value in none of the cases. */
static const Case *cheapest_with(const Task *task, const Cases *cases, size_t size, int64_t value) {
    const Case *best = NULL;
    for (const Case *item = cases->items; item < cases->items + cases->count; item++)
        if (item->sizes.of[size] == value &&
            (!best || cost_of(task, &item->sizes) < cost_of(task, &best->sizes)))
            best = item;
    return best;
}

/* Gives the place of the case among the valued ones, where it is put if it is new. */
static LargeCase *add_valued(Planner *planner, const Case *chosen) {
    LargeCases *valued = &planner->plan->valued;
    for (size_t i = 0; i < valued->count; i++)
        if (is_same_case(&valued->items[i].chosen, chosen))
            return &valued->items[i];
    LargeCase *added = ARENA_PUSH(planner->arena, valued->items, valued->count);
    *added = (LargeCase){*chosen, .is_dear = is_dear(planner->task, chosen)};
    return added;
}

/* Where the task has no cheap case with this size at its limit, one is made from the repeated case. */
static void require_limit(Planner *planner, size_t size) {
    const Task *task = planner->task;
    Plan *plan = planner->plan;
    int64_t most = task->sizes[size].most / task->sizes[size].multiple_of * task->sizes[size].multiple_of;
    if (planner->pinned->of[size] != 0 || cheapest_with(task, &plan->small, size, most))
        return;
    const Case *best = cheapest_with(task, &plan->large, size, most);
    Sizes sizes = task->repeat_sizes;
    sizes.of[size] = most;
    Case made;
    if ((!best || is_costly(task, best)) && pin_case(planner, &sizes, most_telling_pattern(task), &made) &&
        (!best || cost_of(task, &made.sizes) < cost_of(task, &best->sizes))) {
        made.scale = SCALE_LARGE;
        *ARENA_PUSH(planner->arena, plan->large.items, plan->large.count) = made;
        best = &made;
    }
    if (best)
        add_valued(planner, best)->is_required = true;
}

/* The values of one size above `power` and below twice that. */
typedef struct {
    size_t size;
    int64_t power;
} Octave;

/* Whether a case has the size at an odd multiple of its step, in the octave. A costly case does not count,
 * since the CPU engine may only sample it. */
static bool has_ragged(const Task *task, const Cases *cases, Octave octave, bool must_show_ends) {
    for (const Case *item = cases->items; item < cases->items + cases->count; item++) {
        int64_t value = item->sizes.of[octave.size];
        const TaskPattern *pattern = &task->patterns[item->pattern];
        bool is_ragged = value / task->sizes[octave.size].multiple_of % 2 == 1;
        if (value > octave.power && value < 2 * octave.power && is_ragged && !is_costly(task, item) &&
            (!must_show_ends || pattern->exact || pattern->marks_ends))
            return true;
    }
    return false;
}

/* Adds the repeated case with one size changed, unless that is invalid or costly. */
static void add_cheap_case(Planner *planner, size_t size, int64_t value, size_t pattern) {
    Cases *large = &planner->plan->large;
    Sizes sizes = planner->task->repeat_sizes;
    sizes.of[size] = value;
    Case made;
    if (!pin_case(planner, &sizes, pattern, &made) || is_costly(planner->task, &made) ||
        is_planned(large, &made) || is_planned(&planner->plan->small, &made))
        return;
    made.scale = SCALE_LARGE;
    *ARENA_PUSH(planner->arena, large->items, large->count) = made;
}

/* With the default pattern, and with one that marks the ends: a long sum's tolerance hides a dropped term. */
static void fill_octave(Planner *planner, Octave octave) {
    const Task *task = planner->task;
    const Plan *plan = planner->plan;
    int64_t step = task->sizes[octave.size].multiple_of;
    for (size_t pattern = 0; pattern < task->pattern_count; pattern++) {
        bool marks_ends = task->patterns[pattern].marks_ends;
        if ((pattern == 0 || marks_ends) && !has_ragged(task, &plan->small, octave, marks_ends) &&
            !has_ragged(task, &plan->large, octave, marks_ends))
            add_cheap_case(planner, octave.size, ((octave.power / step + 1) | 1) * step, pattern);
    }
}

/* Launchers choose among kernels by powers of two, and by whether a size fills whole tiles. So the size gets
 * a ragged value between each power and the next, and the largest power itself, with its ends marked too. */
static void fill_gaps(Planner *planner, size_t size) {
    const Task *task = planner->task;
    const Plan *plan = planner->plan;
    int64_t power = 8;
    if (planner->pinned->of[size] != 0)
        return;
    for (; power < task->sizes[size].most; power *= 2)
        if (power > task->sizes[size].multiple_of)
            fill_octave(planner, (Octave){size, power});
    power /= power > task->sizes[size].most ? 2 : 1;
    if (!cheapest_with(task, &plan->small, size, power) && !cheapest_with(task, &plan->large, size, power))
        add_cheap_case(planner, size, power, 0);
    for (size_t pattern = 0; pattern < task->pattern_count; pattern++)
        if (task->patterns[pattern].marks_ends)
            add_cheap_case(planner, size, power, pattern);
}

static int compare_by_bytes(const void *left, const void *right) {
    double difference = workload_bytes(&((const LargeCase *)left)->chosen.work) -
                        workload_bytes(&((const LargeCase *)right)->chosen.work);
    return (difference > 0) - (difference < 0);
}

static void plan_values(Planner *planner) {
    Plan *plan = planner->plan;
    if (!is_planned(&plan->small, &plan->benchmark)) {
        LargeCase *timed = add_valued(planner, &plan->benchmark);
        timed->is_timed = timed->is_required = true;
    }
    for (size_t size = 0; size < planner->task->size_count; size++) {
        require_limit(planner, size);
        fill_gaps(planner, size);
    }
    for (const Case *item = plan->large.items; item < plan->large.items + plan->large.count; item++) {
        LargeCase *large = add_valued(planner, item);
        large->is_vast = !large->is_required && workload_bytes(&item->work) > VAST_BYTES;
    }
    if (plan->valued.count > 0)
        qsort(plan->valued.items, plan->valued.count, sizeof *plan->valued.items, compare_by_bytes);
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
    plan_values(&planner);
    return true;
}
