/* A launcher's loads and stores: one lane, any alignment, and no hazards. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/request.h"
#include "validator/simt/watch/report.h"

INLINED uint64_t host_input(Machine *machine, const Op *op, size_t index) {
    Slot slot = op->inputs[index];
    if (slot.bank == BANK_STACK)
        return machine->stack_address + machine->frame->stack_start + slot.index;
    return input_value(machine, op, index, 0);
}

/* NULL unless the bytes lie in one page. */
INLINED uint8_t *find_bytes(SimtMemory *memory, uint64_t address, size_t size) {
    Region *region = region_holding(memory, address, size);
    if (region == NULL || address % PAGE_BYTES + size > PAGE_BYTES)
        return NULL;
    Page *page = region_page(memory, region, address - region->address);
    return page ? page->bytes + address % PAGE_BYTES : NULL;
}

static void move_slowly(Machine *machine, const Op *op, uint64_t address, void *bytes, size_t size,
                        bool is_store) {
    SimtMemory *memory = machine->memory;
    if (region_holding(memory, address, size)) {
        if (!(is_store ? simt_write(memory, address, bytes, size) : simt_read(memory, address, bytes, size)))
            fail_out_of_memory(machine);
        return;
    }
    machine->changes++;
    if (!machine->host->access(machine->host->context, address, bytes, size, is_store, op->line))
        machine_halt(machine, SIMT_STOPPED);
}

void run_host_load(Machine *machine, const Op *op) {
    uint64_t address = host_input(machine, op, 0) + (uint64_t)op->offset;
    size_t element = op->type.bits / 8, size = element * op->elements;
    uint8_t copy[WIDEST_ACCESS] = {0};
    const uint8_t *bytes = find_bytes(machine->memory, address, size);
    if (bytes == NULL) {
        move_slowly(machine, op, address, copy, size, false);
        bytes = copy;
    }
    for (size_t i = 0; i < op->elements; i++) {
        uint64_t value = 0;
        copy_value(&value, bytes + i * element, element);
        row_set(slot_row(machine, op->outputs[i]), op->outputs[i].bits, 0,
                widen(value, op->type.bits, op->type.kind == 's'));
    }
}

void run_host_store(Machine *machine, const Op *op) {
    uint64_t address = host_input(machine, op, 0) + (uint64_t)op->offset;
    size_t element = op->type.bits / 8, size = element * op->elements;
    uint8_t copy[WIDEST_ACCESS];
    uint8_t *bytes = find_bytes(machine->memory, address, size);
    for (size_t i = 0; i < op->elements; i++) {
        uint64_t value = host_input(machine, op, 1 + i);
        copy_value((bytes ? bytes : copy) + i * element, &value, element);
    }
    machine->changes++;
    if (bytes == NULL)
        move_slowly(machine, op, address, copy, size, true);
}
