#include "validator/judge/diagnosis.h"

enum {
    WINDOW_ELEMENTS = 1 << 16
};

/* A stretch of the output that starts at or before its first wrong element; all of a small output. */
typedef struct {
    const CheckedOutput *output;
    Bits start, count;
    double *got;
    ExpectedElement *expected;
} Window;

typedef struct {
    const char *pattern; /* Completes "N elements of c ...". */
    const char *hint;
} Symptom;

void diagnosis_window(const OutputShape *shape, const Comparison *comparison, Bits *first, Bits *count) {
    *first = shape->count <= WINDOW_ELEMENTS ? 0 : ~comparison->not_first_index;
    *count = (Bits)fmin((double)(shape->count - *first), WINDOW_ELEMENTS);
}

static RunStatus read_window(Engine *engine, Arena *arena, const Comparison *comparison, Window *window) {
    const CheckedOutput *output = window->output;
    const OutputShape *shape = &output->shape;
    diagnosis_window(shape, comparison, &window->start, &window->count);
    Bits skipped = window->start - output->first;
    size_t width = (size_t)bytes_of_element(shape->type), expected_width = (size_t)bytes_of_expected(shape);
    void *elements = arena_new(arena, window->count, width);
    void *expected = arena_new(arena, window->count, expected_width);
    window->got = ARENA_ARRAY(arena, double, window->count);
    window->expected = ARENA_ARRAY(arena, ExpectedElement, window->count);
    RunStatus status =
        engine->ops->read(engine, elements, output->address + skipped * width, window->count * width);
    if (status == RUN_OK)
        status = engine->ops->read(engine, expected, output->expected + skipped * expected_width,
                                   window->count * expected_width);
    for (Bits i = 0; i < window->count; i++) {
        window->got[i] = decode_element(shape->type, load_element(shape->type, elements, i));
        window->expected[i] = load_expected(shape, expected, i);
    }
    return status;
}

static bool matches(const Window *window, Bits got, Bits expected) {
    const OutputShape *shape = &window->output->shape;
    return element_passes(shape->type, window->got[got], window->expected[expected], shape->exact) ||
           (isnan(window->got[got]) && isnan(window->expected[expected].value));
}

static bool is_transposed(const Window *window) {
    Bits columns = window->output->shape.columns;
    Bits rows = window->output->shape.count / columns;
    if (rows < 2 || columns < 2 || window->count < window->output->shape.count)
        return false;
    for (Bits i = 0; i < window->count; i++)
        if (!matches(window, i % columns * rows + i / columns, i))
            return false;
    return true;
}

static bool is_shifted(const Window *window, bool later) {
    for (Bits i = 1; i < window->count; i++)
        if (!matches(window, later ? i : i - 1, later ? i - 1 : i))
            return false;
    return window->count > 2;
}

/* What the wrong elements of a window have in common. */
typedef struct {
    Bits wrong, zeros, not_finite;
    double least_ratio, most_ratio;
    double largest_error, largest_expected;
} Tally;

static Tally tally_wrong(const Window *window) {
    Tally tally = {.least_ratio = INFINITY, .most_ratio = -INFINITY};
    for (Bits i = 0; i < window->count; i++) {
        double got = window->got[i];
        double expected = window->expected[i].value;
        tally.largest_expected = fmax(tally.largest_expected, isfinite(expected) ? fabs(expected) : 0);
        if (matches(window, i, i))
            continue;
        tally.wrong++;
        tally.zeros += got == 0;
        tally.not_finite += !isfinite(got);
        tally.least_ratio = fmin(tally.least_ratio, got / expected);
        tally.most_ratio = fmax(tally.most_ratio, got / expected);
        tally.largest_error = fmax(tally.largest_error, fabs(got - expected));
    }
    return tally;
}

static Symptom symptom_of(Arena *arena, const Window *window, const Comparison *comparison) {
    Tally tally = tally_wrong(window);
    if (comparison->unwritten == comparison->wrong)
        return (Symptom){"were never written",
                         "Make the grid cover every element: round the division up, or stride "
                         "over the data, and handle the tail."};
    if (comparison->unwritten > 0)
        return (Symptom){
            arena_format(arena, "are wrong, and %llu of those were never written", comparison->unwritten),
            "Make the grid and the loops cover every element at this size."};
    if (tally.not_finite > 0)
        return (Symptom){
            "are wrong, with NaN or infinity among them",
            "Look for an overflow (subtract the maximum before exp), a division by zero, or memory "
            "that is read before it is written: outputs and scratch start as garbage."};
    if (tally.zeros == tally.wrong)
        return (Symptom){"are zero", "Check that each of these elements is computed and stored."};
    if (is_transposed(window))
        return (Symptom){"are wrong: the output is transposed",
                         "Matrices are row-major. Swap the row and the column."};
    if (is_shifted(window, true) || is_shifted(window, false))
        return (Symptom){
            "are wrong: the output is shifted by one element",
            "Look for an index that is off by one, or an exclusive scan in place of an inclusive one."};
    if (tally.wrong > 2 && tally.most_ratio - tally.least_ratio < 1e-4 * fabs(tally.most_ratio - 1))
        return (Symptom){arena_format(arena, "are %.6g times their right value", tally.most_ratio),
                         "Check the divisor or the scale factor, and that nothing is added twice."};
    if (!is_integer_element(window->output->shape.type) &&
        tally.largest_error < 4e-3 * tally.largest_expected)
        return (Symptom){
            "are close but outside the tolerance",
            "Keep operands and sums in the problem's precision or better, and use the exact formula. "
            "TF32, which tl.dot uses unless input_precision is \"ieee\", is less than float32."};
    return (Symptom){"are wrong",
                     "Check the formula, the indexing and the bounds of every loop at this size."};
}

static const char *describe_span(Arena *arena, const char *noun, Bits first, Bits last, Bits count) {
    if (first == 0 && last == count - 1)
        return NULL;
    if (first == last)
        return arena_format(arena, "%s %llu%s", noun, first, last == count - 1 ? " (the last)" : "");
    return arena_format(arena, "%ss %llu to %llu%s", noun, first, last,
                        last == count - 1 ? " (the last)" : "");
}

static const char *describe_place(Arena *arena, const OutputShape *shape, const Comparison *comparison) {
    Bits first = ~comparison->not_first_index;
    Bits rows = shape->count / shape->columns;
    if (comparison->wrong == 1)
        return "";
    if (rows == 1 || shape->columns == 1) {
        const char *span = describe_span(arena, "element", first, comparison->last_index, shape->count);
        return span ? arena_format(arena, ", all among %s", span) : "";
    }
    const char *in_rows =
        describe_span(arena, "row", first / shape->columns, comparison->last_index / shape->columns, rows);
    const char *in_columns = describe_span(arena, "column", ~comparison->not_first_column,
                                           comparison->last_column, shape->columns);
    if (in_rows && in_columns)
        return arena_format(arena, ", all in %s and %s", in_rows, in_columns);
    return in_rows || in_columns ? arena_format(arena, ", all in %s", in_rows ? in_rows : in_columns) : "";
}

static const char *describe_first(Arena *arena, const Window *window, const Comparison *comparison) {
    const CheckedOutput *output = window->output;
    Bits first = ~comparison->not_first_index;
    Bits columns = output->shape.columns;
    const char *element =
        columns == output->shape.count
            ? arena_format(arena, "%s[%llu]", output->name, first)
            : arena_format(arena, "%s[%llu][%llu]", output->name, first / columns, first % columns);
    if (comparison->unwritten == comparison->wrong)
        return element;
    return arena_format(arena, "%s, which is %.9g and should be %.9g", element,
                        window->got[first - window->start], window->expected[first - window->start].value);
}

RunStatus diagnose_output(Engine *engine, const CheckedOutput *output, const Comparison *comparison) {
    SCOPED_ARENA(arena);
    Window window = {.output = output};
    RunStatus status = read_window(engine, &arena, comparison, &window);
    if (status != RUN_OK)
        return status;
    Symptom symptom = symptom_of(&arena, &window, comparison);
    findings_error(engine->findings, "wrong_output", 0, symptom.hint,
                   "%llu of %llu elements of %s %s%s; the first is %s", comparison->wrong,
                   output->shape.count, output->name, symptom.pattern,
                   describe_place(&arena, &output->shape, comparison),
                   describe_first(&arena, &window, comparison));
    return RUN_OK;
}
