#include "validator/judge/task/marking.h"

#include "kernels/include/kassay_marks.h"

typedef KassayMarks Sheets[KASSAY_MARK_SHEETS];

RunStatus marking_prepare(Engine *engine, uint64_t given, bool is_exact, CallArgument *output,
                          uint64_t *sheets) {
    RunStatus status = engine->ops->allocate(engine, sizeof(Sheets), "the marks", sheets);
    if (status != RUN_OK || *sheets == 0)
        return status;
    output->value.address = given;
    output->value.integer = (long long)*sheets;
    output->value.real = is_exact;
    return engine->ops->fill(engine, *sheets, 0, 1, sizeof(Sheets));
}

RunStatus marking_collect(Engine *engine, uint64_t sheets, Comparison *comparison) {
    Sheets read = {0};
    RunStatus status = engine->ops->read(engine, read, sheets, sizeof read);
    *comparison = (Comparison){0};
    for (const KassayMarks *marks = read; marks < read + KASSAY_MARK_SHEETS; marks++) {
        comparison->compared += (Bits)marks->passed + marks->failed;
        comparison->wrong += marks->failed;
        comparison->largest_error = fmaxf(comparison->largest_error, marks->largest_error);
        comparison->largest_expected = fmaxf(comparison->largest_expected, marks->largest_expected);
    }
    return status;
}
