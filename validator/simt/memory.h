/* The memory of an interpreted program: regions far apart in a 64-bit address space, with each byte known to
 * be written or not. A region costs only the pages that are touched, so a sample of a large launch is cheap.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "validator/simt/texture.h"
#include "validator/simt/work_order.h"
#include "validator/verdict/findings.h"

typedef struct SimtMemory SimtMemory;

/* A launcher's memory and a device's never share an address, nor does a launcher's with a real card's. */
typedef enum {
    SIMT_HOST_MEMORY,
    SIMT_DEVICE_MEMORY,
} SimtMemoryKind;

/* Every byte of memory that nothing has written. As a float of any width it is NaN. */
enum {
    SIMT_POISON = 0xFF
};

/* Gives bytes [offset, offset + size) of a region their first value. Both are multiples of 16, unless the
 * range ends with the region. */
typedef void SimtFill(void *context, uint64_t offset, void *bytes, size_t size);

typedef struct {
    const char *name; /* For messages; it is copied. */
    uint64_t size;
    bool read_only;    /* To kernels. */
    bool is_unwatched; /* Only trusted launches touch it, so it keeps no record of what is written. */
    SimtFill *fill;    /* NULL leaves the region unwritten. */
    void *fill_context;
} SimtRegion;

/* `limit` bounds the bytes that touched pages and their bookkeeping may take. */
SimtMemory *simt_memory_new(SimtMemoryKind kind, uint64_t limit);
void simt_memory_free(SimtMemory *memory);

/* A 256-byte aligned address, or 0 when there is no room. */
uint64_t simt_allocate(SimtMemory *memory, const SimtRegion *wanted);

/* False when no region starts there. */
bool simt_release(SimtMemory *memory, uint64_t address);

/* Each is false when a range is not inside one region, or the limit is reached. On host memory they also
 * reach the stack of a call in progress. A copy carries over which bytes were written. */
bool simt_read(SimtMemory *memory, uint64_t address, void *bytes, size_t size);
bool simt_write(SimtMemory *memory, uint64_t address, const void *bytes, size_t size);
bool simt_copy(SimtMemory *memory, uint64_t to, uint64_t from, size_t size);

/* Comes before each end of a copy or a fill. False, with a finding, when the transfer races with work on
 * another stream. */
bool simt_order_transfer(SimtMemory *memory, const WorkOrder *order, uint64_t address, uint64_t size,
                         bool is_written, Findings *findings);

/* Whether nothing has read or written any page of a valid range, which then takes no room. */
bool simt_is_untouched(const SimtMemory *memory, uint64_t address, size_t size);

/* Gives the handle by which kernels read the texture. No handle is given twice. */
uint64_t simt_texture_new(SimtMemory *memory, const Texture *texture);
void simt_texture_free(SimtMemory *memory, uint64_t handle);

/* Makes a whole region count as unwritten again, and keeps its bytes. */
void simt_forget(SimtMemory *memory, uint64_t address);

/* Whether a kernel stored into this range a value that came from unwritten memory. If so, gives the first
 * such address and the source line of the read that it came from. */
bool simt_find_tainted(SimtMemory *memory, uint64_t address, size_t size, uint64_t *found, int *line);

/* Adds the error for such an address, which says how the value came to be garbage. `element` names it. */
void simt_report_tainted(SimtMemory *memory, uint64_t address, const char *element, Findings *findings);
