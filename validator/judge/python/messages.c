#include "validator/judge/python/messages.h"

static const char *const mode_names[] = {"checked", "timed", "sampled", NULL};

const Field no_fields[] = {{0}};

const Field posing_fields[] = {
    {FIELD(Posing, source)},
    {FIELD(Posing, sizes), .may_be_null = true},
    {FIELD(Posing, precision), .may_be_null = true},
    {FIELD(Posing, reduced)},
    {FIELD_LIST(Posing, undefined, undefined_count)},
    {FIELD(Posing, is_brief)},
    {FIELD(Posing, seed)},
    {FIELD(Posing, number)},
    {0},
};

const Field program_source_fields[] = {
    {FIELD(ProgramSource, source)},
    {FIELD(ProgramSource, companion)},
    {FIELD(ProgramSource, extension), .may_be_null = true},
    {FIELD(ProgramSource, ends_response)},
    {FIELD(ProgramSource, capability)},
    {0},
};

const Field window_order_fields[] = {{FIELD(WindowOrder, bytes)}, {0}};
const Field window_answer_fields[] = {{FIELD(WindowAnswer, is_open)}, {0}};
const Field build_model_fields[] = {{FIELD(BuildModel, adopts_weights)}, {0}};
const Field variation_fields[] = {{FIELD(Variation, varies)}, {0}};

static const Field piece_fields[] = {
    {FIELD(Piece, buffer)}, {FIELD(Piece, total)}, {FIELD(Piece, offset)}, {FIELD(Piece, bytes)}, {0},
};

const Field move_order_fields[] = {
    {FIELD(MoveOrder, is_to_python)},
    {FIELD_LIST(MoveOrder, pieces, piece_count), .fields = piece_fields},
    {0},
};

const Field pose_order_fields[] = {
    {FIELD_POINTING(PoseOrder, posing, posing_fields)},
    {FIELD(PoseOrder, is_hollow)},
    {0},
};

const Field load_order_fields[] = {
    {FIELD(LoadOrder, problem), .fields = pose_order_fields},
    {FIELD(LoadOrder, program), .fields = program_source_fields},
    {FIELD(LoadOrder, most_shared_bytes)},
    {FIELD(LoadOrder, sm_count)},
    {0},
};

static const Field given_fields[] = {
    {FIELD(GivenArgument, role)},
    {FIELD(GivenArgument, type)},
    {FIELD_LIST(GivenArgument, shape, rank)},
    {FIELD(GivenArgument, value)},
    {0},
};

const Field case_order_fields[] = {
    {FIELD_OF_NAMES(CaseOrder, mode, mode_names)},
    {FIELD(CaseOrder, pattern)},
    {FIELD(CaseOrder, seed)},
    {FIELD(CaseOrder, is_held)},
    {FIELD(CaseOrder, drops_launches)},
    {FIELD_LIST(CaseOrder, arguments, argument_count), .fields = given_fields},
    {0},
};

static const Field form_fields[] = {
    {FIELD(OutputForm, dtype)},
    {FIELD_LIST(OutputForm, shape, rank)},
    {FIELD(OutputForm, type)},
    {FIELD(OutputForm, count)},
    {0},
};

static const Field expected_fields[] = {
    {FIELD(ExpectedOutput, form), .fields = form_fields},
    {FIELD(ExpectedOutput, absolute)},
    {FIELD(ExpectedOutput, relative)},
    {FIELD(ExpectedOutput, tf32_absolute)},
    {FIELD(ExpectedOutput, tf32_relative)},
    {FIELD(ExpectedOutput, strays)},
    {0},
};

static const Field effort_fields[] = {
    {FIELD(Effort, flops)},
    {FIELD(Effort, narrow_flops)},
    {FIELD(Effort, computing_bytes)},
    {FIELD(Effort, moving_bytes)},
    {FIELD(Effort, largest_bytes)},
    {FIELD(Effort, operators)},
    {0},
};

static const Field account_fields[] = {
    {FIELD_LIST(CallAccount, changed, changed_count)},
    {FIELD(CallAccount, work), .fields = effort_fields},
    {FIELD(CallAccount, random_state), .may_be_null = true},
    {FIELD(CallAccount, ms)},
    {FIELD(CallAccount, lacked_memory)},
    {0},
};

const Field expectation_fields[] = {
    {FIELD(Expectation, account), .fields = account_fields},
    {FIELD_LIST(Expectation, outputs, output_count), .fields = expected_fields},
    {FIELD(Expectation, undefined), .may_be_null = true},
    {FIELD(Expectation, has_moved)},
    {FIELD(Expectation, input_bytes)},
    {FIELD(Expectation, weight_bytes)},
    {FIELD(Expectation, output_bytes)},
    {0},
};

const Field delivery_fields[] = {
    {FIELD(Delivery, account), .fields = account_fields},
    {FIELD_LIST(Delivery, outputs, output_count), .fields = form_fields},
    {FIELD(Delivery, read_back_bytes)},
    {FIELD(Delivery, unexplained_bytes)},
    {FIELD(Delivery, real_launches)},
    {0},
};

static const Field storage_fields[] = {
    {FIELD(Storage, identity)},   {FIELD(Storage, bytes)},        {FIELD(Storage, type)},
    {FIELD(Storage, name)},       {FIELD(Storage, is_unwritten)}, {FIELD(Storage, is_hollow)},
    {FIELD(Storage, is_on_host)}, {FIELD(Storage, given)},        {0},
};

static const Field kernels_fields[] = {
    {FIELD(KernelsAsk, module)},
    {FIELD_LIST(KernelsAsk, storages, storage_count), .fields = storage_fields},
    {FIELD(KernelsAsk, is_tuning)},
    {0},
};

const Field call_ask_fields[] = {
    {FIELD(CallAsk, call), .fields = kernels_fields},
    {FIELD(CallAsk, function)},
    {FIELD(CallAsk, arguments)},
    {FIELD(CallAsk, keywords)},
    {0},
};

static const Field pointer_fields[] = {
    {FIELD(Pointer, offset)}, {FIELD(Pointer, storage)}, {FIELD(Pointer, begins_map)}, {0}};

const Field launch_ask_fields[] = {
    {FIELD(LaunchAsk, call), .fields = kernels_fields},
    {FIELD(LaunchAsk, function)},
    {FIELD_LIST(LaunchAsk, pointers, pointer_count), .fields = pointer_fields},
    {FIELD_ARRAY(LaunchAsk, grid)},
    {FIELD_ARRAY(LaunchAsk, block)},
    {FIELD_ARRAY(LaunchAsk, cluster)},
    {FIELD(LaunchAsk, cooperative)},
    {FIELD(LaunchAsk, shared_bytes)},
    {0},
};

const Field operate_order_fields[] = {
    {FIELD(OperateOrder, name)},
    {FIELD(OperateOrder, arguments)},
    {FIELD(OperateOrder, first_buffer)},
    {0},
};

static const Field result_fields[] = {
    {FIELD_LIST(OperatorResult, sizes, rank)},
    {FIELD_LIST(OperatorResult, strides, stride_count)},
    {FIELD(OperatorResult, type)},
    {FIELD(OperatorResult, is_hollow)},
    {0},
};

const Field operated_fields[] = {
    {FIELD_LIST(Operated, results, result_count), .fields = result_fields},
    {FIELD(Operated, failure), .may_be_null = true},
    {0},
};
