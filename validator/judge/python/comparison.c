/* Every element of a program's output against the reference's, on the engine. */
#include "validator/judge/diagnosis.h"
#include "validator/judge/python/problem.h"
#include "validator/judge/python/program.h"
#include "validator/launcher/tensors.h"

enum {
    CARD_CHUNK_BYTES = 256 << 20,
    CPU_CHUNK_BYTES = 16 << 20
};

typedef struct {
    Call *call;
    Peer *reference;
    size_t number;
    CheckedOutput output; /* Its addresses are those of one chunk. */
    uint64_t width, chunk_count;
} Comparer;

static RunStatus fetch(Comparer *comparer, Bits first, Bits count) {
    uint64_t width = comparer->width;
    Piece piece = {(uint32_t)comparer->number, comparer->output.shape.count * width, first * width,
                   count * width};
    comparer->output.first = first;
    RunStatus status = moves_from_python(program_peer(comparer->call->candidate),
                                         (Moves){&(Move){piece, comparer->output.address}, 1});
    if (status == RUN_OK)
        status =
            moves_from_python(comparer->reference, (Moves){&(Move){piece, comparer->output.expected}, 1});
    return status;
}

static void combine(Comparison *total, const Comparison *part, Bits first) {
    total->compared += part->compared;
    total->right_zeros += part->right_zeros;
    total->largest_error = fmaxf(total->largest_error, part->largest_error);
    total->largest_expected = fmaxf(total->largest_expected, part->largest_expected);
    if (part->wrong == 0)
        return;
    total->wrong += part->wrong;
    total->unwritten += part->unwritten;
    total->not_first_index = larger(total->not_first_index, ~(~part->not_first_index + first));
    total->last_index = part->last_index + first;
    total->not_first_column = larger(total->not_first_column, part->not_first_column);
    total->last_column = larger(total->last_column, part->last_column);
}

static RunStatus compare_chunks(Comparer *comparer, Comparison *total) {
    Testbed *testbed = comparer->call->testbed;
    const CheckedOutput *output = &comparer->output;
    RunStatus status = RUN_OK;
    for (Bits first = 0; first < output->shape.count && status == RUN_OK; first += comparer->chunk_count) {
        OutputShape shape = output->shape;
        shape.count =
            shape.count - first < comparer->chunk_count ? shape.count - first : comparer->chunk_count;
        Comparison part = {0};
        status = fetch(comparer, first, shape.count);
        if (status == RUN_OK)
            status = testbed->ops->compare(testbed, output->name, output->address, output->expected, &shape,
                                           &part);
        combine(total, &part, first);
    }
    if (status != RUN_OK || total->compared == output->shape.count)
        return status;
    error_format(&testbed->engine.error, "the engine did not compare all of an output");
    return RUN_BROKEN;
}

static RunStatus compare_and_diagnose(Comparer *comparer, uint64_t strays) {
    CallOutcome *outcome = comparer->call->outcome;
    Comparison total = {0};
    RunStatus status = compare_chunks(comparer, &total);
    if (total.largest_expected > 0)
        outcome->relative_error = fmax(outcome->relative_error, total.largest_error / total.largest_expected);
    if (status != RUN_OK || total.wrong <= strays)
        return status;
    outcome->share_right = fmin(outcome->share_right, comparison_share_right(&total));
    if (comparer->call->options.drops_launches) { /* It is meant to be wrong, and nobody is told how. */
        findings_error(&outcome->findings, "wrong_output", 0, NULL, "%s differs", comparer->output.name);
        return RUN_OK;
    }
    Bits first, count;
    diagnosis_window(&comparer->output.shape, &total, &first, &count);
    status = fetch(comparer, first, count);
    return status == RUN_OK ? diagnose_output(comparer->call->engine, &comparer->output, &total) : status;
}

/* A chunk holds whole rows, so that a column is the same in each. Longer rows count as one. */
static Comparer comparer_of(Call *call, const Expectation *expectation, size_t number) {
    const ExpectedOutput *expected = &expectation->outputs[number];
    const OutputForm *form = &expected->form;
    Comparer comparer = {.call = call, .number = number};
    comparer.output.name =
        expectation->output_count > 1 ? arena_format(call->arena, "output%zu", number) : "output";
    OutputShape *shape = &comparer.output.shape;
    *shape = (OutputShape){tensor_type(form->type)->element, form->count, .is_plain = true,
                           .absolute = expected->absolute, .relative = expected->relative};
    if (program_multiplies_tf32(call->candidate)) {
        shape->absolute += expected->tf32_absolute;
        shape->relative += expected->tf32_relative;
    }
    comparer.width = (uint64_t)bytes_of_element(shape->type);
    uint64_t most = (call->testbed->is_gpu ? CARD_CHUNK_BYTES : CPU_CHUNK_BYTES) / comparer.width;
    uint64_t row = form->rank > 0 ? (uint64_t)form->shape[form->rank - 1] : 1;
    shape->columns = row <= most / 2 ? row : form->count;
    comparer.chunk_count = form->count <= most ? form->count : row <= most / 2 ? most / row * row : most;
    return comparer;
}

RunStatus pytorch_compare(Call *call, Peer *reference, const Expectation *expectation, size_t number) {
    const ExpectedOutput *expected = &expectation->outputs[number];
    const TensorType *type = tensor_type(expected->form.type);
    if (type == NULL || type->element == ELEMENT_TYPE_COUNT)
        return peer_refuse(reference, "an output of an unknown type");
    if (expected->form.count == 0)
        return RUN_OK;
    Comparer comparer = comparer_of(call, expectation, number);
    comparer.reference = reference;
    Engine *engine = call->engine;
    uint64_t *chunks[] = {&comparer.output.address, &comparer.output.expected};
    RunStatus status = RUN_OK;
    for (size_t i = 0; i < COUNT_OF(chunks) && status == RUN_OK; i++) {
        status = engine->ops->allocate(engine, comparer.chunk_count * comparer.width, "a chunk", chunks[i]);
        status = program_require_room(engine, status, *chunks[i]);
    }
    if (status == RUN_OK)
        status = compare_and_diagnose(&comparer, expected->strays);
    for (size_t i = 0; i < COUNT_OF(chunks); i++)
        if (*chunks[i])
            status = first_failure(status, engine->ops->release(engine, *chunks[i]));
    return status;
}
