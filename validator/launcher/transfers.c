/* Copies and fills, and the device's variables as their ends. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    PIECE_BYTES = 1 << 20,
    MOST_PITCHED_ROWS = 1 << 20 /* In one call. */
};

bool check_device_range(Launcher *launcher, uint64_t address, uint64_t size, bool is_written) {
    const char *verb = is_written ? "writes" : "reads";
    Block *block = blocks_find(&launcher->blocks, address);
    if (block == NULL || !block_is_on_device(block))
        return stop_with_error(
            launcher, "out_of_bounds",
            "Check the pointer's arithmetic, and that its memory is allocated and not freed.",
            "%s %s %" PRIu64 " bytes at an address that is in no live allocation", launcher->api, verb, size);
    uint64_t offset = address - block->address;
    if (size > block->size - offset)
        return stop_with_error(launcher, "out_of_bounds",
                               "The size is in bytes. Check it against the buffer's.",
                               "%s %s %" PRIu64 " bytes from byte %" PRIu64 " of %s, which has %" PRIu64,
                               launcher->api, verb, size, offset, block->name, block->size);
    if (is_written && block->kind == BLOCK_INPUT)
        return stop_with_error(launcher, "input_modified", "Inputs are read-only. Work on a copy.",
                               "%s writes to the input %s", launcher->api, block->name);
    return true;
}

/* The bytes from a transfer's first to its last. */
static uint64_t span(const Transfer *transfer, uint64_t pitch) {
    uint64_t size;
    bool overflows = __builtin_mul_overflow(pitch, transfer->height - 1, &size) ||
                     __builtin_add_overflow(size, transfer->width, &size);
    return overflows ? UINT64_MAX : size;
}

/* Checks one end of a transfer before any of it is done. False has ended the call. */
static bool check_end(Launcher *launcher, uint64_t address, uint64_t size, bool is_written) {
    if (!is_host_address(launcher, address))
        return check_device_range(launcher, address, size, is_written);
    if (size <= UINT32_MAX && is_host_address(launcher, address + size - 1))
        return true;
    return stop_with_error(launcher, "out_of_bounds",
                           "The size is in bytes. Check it against the host's array.",
                           "%s %s %" PRIu64 " bytes, which is past the end of the host's memory there",
                           launcher->api, is_written ? "writes" : "reads", size);
}

static uint64_t piece_of(uint64_t size) {
    return size < PIECE_BYTES ? size : PIECE_BYTES;
}

static void copy_row(Launcher *launcher, uint64_t to, uint64_t from, uint64_t size) {
    Engine *engine = launcher->engine;
    bool to_device = is_on_device(launcher, to), from_device = is_on_device(launcher, from);
    if (to_device && from_device) {
        blocks_find(&launcher->blocks, to)->is_library_result |=
            blocks_find(&launcher->blocks, from)->is_library_result;
        proceed(launcher, engine->ops->copy(engine, to, from, size));
        return;
    }
    if (from_device)
        count_read_back(launcher, size);
    SCOPED_BUFFER(buffer);
    char *bytes = buffer_extend(&buffer, piece_of(size));
    for (uint64_t done = 0; done < size && is_running(launcher); done += PIECE_BYTES) {
        uint64_t piece = piece_of(size - done);
        if (from_device ? !proceed(launcher, engine->ops->read(engine, bytes, from + done, piece))
                        : !host_read(launcher, from + done, bytes, piece))
            return;
        if (to_device)
            proceed(launcher, engine->ops->write(engine, to + done, bytes, piece));
        else
            host_write(launcher, to + done, bytes, piece);
    }
}

static void fill_row(Launcher *launcher, uint64_t to, const Transfer *fill, uint64_t size) {
    size_t width = fill->value_bytes == 2 || fill->value_bytes == 4 ? fill->value_bytes : 1;
    if (is_on_device(launcher, to)) {
        proceed(launcher,
                launcher->engine->ops->fill(launcher->engine, to, fill->value, width, size / width));
        return;
    }
    SCOPED_BUFFER(buffer);
    char *bytes = buffer_extend(&buffer, piece_of(size));
    for (size_t i = 0; i < piece_of(size); i++)
        bytes[i] = (char)(fill->value >> 8 * (i % width));
    for (uint64_t done = 0; done < size && is_running(launcher); done += PIECE_BYTES)
        host_write(launcher, to + done, bytes, piece_of(size - done));
}

/* Each row costs the engine a transfer of its own. False has ended the call. */
static bool count_rows(Launcher *launcher, const Transfer *transfer) {
    launcher->call.pitched_rows += transfer->height;
    return launcher->call.pitched_rows <= MOST_PITCHED_ROWS ||
           stop_unsupported(launcher, GAP_LIMIT, "2-D copies and fills of over %d rows", MOST_PITCHED_ROWS);
}

void perform_copy(Launcher *launcher, const Transfer *transfer) {
    uint64_t size = span(transfer, transfer->to_pitch);
    if (size == 0 || !check_end(launcher, transfer->from, span(transfer, transfer->from_pitch), false) ||
        !check_end(launcher, transfer->to, size, true))
        return;
    if (transfer->to_pitch == transfer->width && transfer->from_pitch == transfer->width) {
        copy_row(launcher, transfer->to, transfer->from, size);
        return;
    }
    if (!count_rows(launcher, transfer))
        return;
    for (uint64_t row = 0; row < transfer->height && is_running(launcher); row++)
        copy_row(launcher, transfer->to + row * transfer->to_pitch,
                 transfer->from + row * transfer->from_pitch, transfer->width);
}

void perform_fill(Launcher *launcher, const Transfer *transfer) {
    uint64_t size = span(transfer, transfer->to_pitch);
    if (size == 0 || !check_end(launcher, transfer->to, size, true))
        return;
    if (transfer->to_pitch == transfer->width) {
        fill_row(launcher, transfer->to, transfer, size);
        return;
    }
    if (!count_rows(launcher, transfer))
        return;
    for (uint64_t row = 0; row < transfer->height && is_running(launcher); row++)
        fill_row(launcher, transfer->to + row * transfer->to_pitch, transfer, transfer->width);
}

static bool order_end(Launcher *launcher, const Operation *operation, bool is_written) {
    const Transfer *transfer = &operation->transfer;
    uint64_t address = is_written ? transfer->to : transfer->from;
    uint64_t pitch = is_written ? transfer->to_pitch : transfer->from_pitch;
    uint64_t rows = pitch == transfer->width ? 1 : transfer->height;
    uint64_t size = rows == 1 ? span(transfer, pitch) : transfer->width;
    Engine *engine = launcher->engine;
    WorkOrder order = operation->order;
    for (uint64_t row = 0; row < rows && row < MOST_PITCHED_ROWS && is_running(launcher); row++) {
        order.begins_call &= row == 0 && is_written;
        proceed(launcher,
                engine->ops->order_transfer(engine, &order, address + row * pitch, size, is_written));
    }
    return is_running(launcher);
}

bool order_transfer(Launcher *launcher, const Operation *operation) {
    if (operation->order.serial == 0 || launcher->engine->ops->order_transfer == NULL)
        return true;
    return order_end(launcher, operation, true) &&
           (operation->kind == OPERATION_FILL || order_end(launcher, operation, false));
}

/* With unified addressing, CUDA accepts device memory where a call says host, but not the reverse. */
static uint64_t require_device(Launcher *launcher, uint64_t address, const char *end) {
    const Block *block = blocks_find(&launcher->blocks, address);
    if (address != 0 && (!is_host_address(launcher, address) || (block && block->kind == BLOCK_PINNED)))
        return cudaSuccess;
    const char *hint = launcher->host->variable_at(launcher, address)
                           ? "Reach a __device__ variable through cudaMemcpyToSymbol or cudaGetSymbolAddress."
                           : "Check the order of the arguments (destination first) and the direction.";
    return fail_api(launcher, cudaErrorInvalidValue, "out_of_bounds", hint,
                    "%s fails and does nothing: its %s is %s, and not device memory", launcher->api, end,
                    address ? "a host address" : "null");
}

static uint64_t check_pitch(Launcher *launcher, const Transfer *transfer, uint64_t pitch) {
    if (pitch >= transfer->width)
        return cudaSuccess;
    return fail_api(launcher, cudaErrorInvalidPitchValue, "out_of_bounds", "Pitches and widths are in bytes.",
                    "%s fails and does nothing: a pitch of %" PRIu64 " is less than the width of %" PRIu64,
                    launcher->api, pitch, transfer->width);
}

uint64_t submit_copy(Launcher *launcher, Transfer transfer, uint64_t kind, uint64_t stream) {
    if (transfer.width == 0 || transfer.height == 0)
        return cudaSuccess;
    uint64_t error =
        check_pitch(launcher, &transfer,
                    transfer.to_pitch < transfer.from_pitch ? transfer.to_pitch : transfer.from_pitch);
    if (!error && (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice))
        error = require_device(launcher, transfer.to, "destination");
    if (!error && (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))
        error = require_device(launcher, transfer.from, "source");
    return error ? error
                 : submit(launcher, (Operation){.kind = OPERATION_COPY, .transfer = transfer}, stream);
}

uint64_t submit_fill(Launcher *launcher, Transfer transfer, uint64_t stream) {
    if (transfer.width == 0 || transfer.height == 0)
        return cudaSuccess;
    uint64_t error = check_pitch(launcher, &transfer, transfer.to_pitch);
    if (!error)
        error = require_device(launcher, transfer.to, "destination");
    return error ? error
                 : submit(launcher, (Operation){.kind = OPERATION_FILL, .transfer = transfer}, stream);
}

Transfer one_row(uint64_t to, uint64_t from, uint64_t size) {
    return (Transfer){
        .to = to, .to_pitch = size, .from = from, .from_pitch = size, .width = size, .height = 1};
}

static uint64_t serve_memcpy(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    return submit_copy(launcher, one_row(at[0], at[1], at[2]), at[3], at[4]);
}

static uint64_t serve_memcpy_2d(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Transfer transfer = {
        .to = at[0], .to_pitch = at[1], .from = at[2], .from_pitch = at[3], .width = at[4], .height = at[5]};
    return submit_copy(launcher, transfer, at[6], at[7]);
}

static uint64_t serve_memset(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Transfer transfer = one_row(at[0], 0, at[2]);
    transfer.value = (uint8_t)at[1];
    return submit_fill(launcher, transfer, at[3]);
}

static uint64_t serve_memset_2d(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Transfer transfer = {
        .to = at[0], .to_pitch = at[1], .value = (uint8_t)at[2], .width = at[3], .height = at[4]};
    return submit_fill(launcher, transfer, at[5]);
}

/* A variable that no kernel names is missing from their module, but host code may still use it. */
static Block *place_variable(Launcher *launcher, const PtxVariable *variable, uint64_t symbol) {
    Engine *engine = launcher->engine;
    uint64_t address;
    if (!proceed(launcher, engine->ops->find_variable(engine, launcher->module, variable->name, &address)))
        return NULL;
    Block *block = address ? blocks_add(&launcher->blocks, BLOCK_VARIABLE, address, variable->size)
                           : allocate_block(launcher, BLOCK_ALLOCATION, variable->size);
    if (block == NULL)
        return NULL;
    snprintf(block->name, sizeof block->name, "%s", ptx_plain_name(&launcher->call.arena, variable->name));
    launcher->variable_addresses[variable->index] = block->address;
    if (address == 0)
        copy_row(launcher, block->address, symbol, block->size);
    return block;
}

const Block *variable_block(Launcher *launcher, const PtxVariable *variable, uint64_t symbol) {
    const Block *block = blocks_find(&launcher->blocks, launcher->variable_addresses[variable->index]);
    return block ? block : place_variable(launcher, variable, symbol);
}

/* The device's memory for the variable that host code names by its address. NULL when the call has failed. */
static const Block *symbol_block(Launcher *launcher, uint64_t symbol) {
    const PtxVariable *variable = launcher->host->variable_at(launcher, symbol);
    if (variable == NULL || variable->owner || variable->size == 0) {
        fail_api(launcher, cudaErrorInvalidSymbol, "out_of_bounds",
                 "Pass the __constant__ or __device__ variable itself, without & or quotes.",
                 "%s fails and does nothing: its symbol is not a variable of the device", launcher->api);
        return NULL;
    }
    return variable_block(launcher, variable, symbol);
}

/* The arguments are (to, from, size, offset, kind, stream), of which the symbol is one of the first two. */
static uint64_t copy_with_symbol(Launcher *launcher, const uint64_t *at, bool to_symbol) {
    const Block *block = symbol_block(launcher, at[to_symbol ? 0 : 1]);
    if (block == NULL)
        return cudaErrorInvalidSymbol;
    uint64_t size = at[2], offset = at[3], kind = at[4];
    if (offset > block->size || size > block->size - offset)
        return stop_with_error(
            launcher, "out_of_bounds",
            "The variable has a fixed size. Keep data that may be larger in global memory.",
            "%s copies %" PRIu64 " bytes at offset %" PRIu64 " of %s, which has %" PRIu64, launcher->api,
            size, offset, block->name, block->size);
    if (kind == cudaMemcpyHostToHost || kind == (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice))
        return fail_api(launcher, cudaErrorInvalidMemcpyDirection, "out_of_bounds", "Use cudaMemcpyDefault.",
                        "%s fails and does nothing: its direction puts the symbol on the host",
                        launcher->api);
    uint64_t address = block->address + offset;
    return submit_copy(launcher, to_symbol ? one_row(address, at[1], size) : one_row(at[0], address, size),
                       kind, at[5]);
}

static uint64_t serve_to_symbol(Launcher *launcher, const Arguments *arguments) {
    return copy_with_symbol(launcher, arguments->at, true);
}

static uint64_t serve_from_symbol(Launcher *launcher, const Arguments *arguments) {
    return copy_with_symbol(launcher, arguments->at, false);
}

static uint64_t serve_symbol_address(Launcher *launcher, const Arguments *arguments) {
    const Block *block = symbol_block(launcher, arguments->at[1]);
    return block ? give_word(launcher, arguments->at[0], block->address) : cudaErrorInvalidSymbol;
}

static uint64_t serve_symbol_size(Launcher *launcher, const Arguments *arguments) {
    const Block *block = symbol_block(launcher, arguments->at[1]);
    return block ? give_word(launcher, arguments->at[0], block->size) : cudaErrorInvalidSymbol;
}

const Service transfer_services[] = {
    {"cudaMemcpy", serve_memcpy},
    {"cudaMemcpyAsync", serve_memcpy},
    {"cudaMemcpy2D", serve_memcpy_2d},
    {"cudaMemcpy2DAsync", serve_memcpy_2d},
    {"cudaMemset", serve_memset},
    {"cudaMemsetAsync", serve_memset},
    {"cudaMemset2D", serve_memset_2d},
    {"cudaMemset2DAsync", serve_memset_2d},
    {"cudaMemcpyToSymbol", serve_to_symbol},
    {"cudaMemcpyToSymbolAsync", serve_to_symbol},
    {"cudaMemcpyFromSymbol", serve_from_symbol},
    {"cudaMemcpyFromSymbolAsync", serve_from_symbol},
    {"cudaGetSymbolAddress", serve_symbol_address},
    {"cudaGetSymbolSize", serve_symbol_size},
    {0},
};
