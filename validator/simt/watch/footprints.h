/* Races between launches and transfers that streams leave unordered.
 *
 * Work that may overlap with other work leaves a footprint on each page that it touches: which bytes it read,
 * wrote or updated atomically. A page keeps the latest few. An access races with a footprint that covers its
 * byte in a conflicting way, unless its WorkOrder says that the footprint's work is complete. */
#pragma once

#include "validator/simt/region.h"

typedef enum {
    TOUCH_READ,
    TOUCH_WRITE,
    TOUCH_UPDATE, /* An atomic or a poll. These do not conflict with each other. */
    TOUCH_COUNT,
} Touch;

typedef struct Footprint {
    struct Footprint *next;
    uint64_t call;
    uint32_t stream, serial;
    int line;
    uint64_t bytes[TOUCH_COUNT][PAGE_BYTES / 64]; /* One bit each. */
} Footprint;

/* Some bytes of one page. */
typedef struct {
    Page *page;
    uint32_t start, size;
} PageRange;

extern const char stream_hint[];

void footprints_begin_work(SimtMemory *memory, const WorkOrder *order);

/* False when the memory's limit is reached. */
bool footprints_add(SimtMemory *memory, const WorkOrder *order, PageRange range, Touch touch);

/* The footprint of unfinished work that conflicts with the access, or NULL. Work with the serial number
 * `unfinished` counts as such whatever the order says. */
const Footprint *footprints_rival(const SimtMemory *memory, const WorkOrder *order, uint32_t unfinished,
                                  PageRange range, Touch touch);

bool footprint_covers(const Footprint *footprint, PageRange range, Touch touch);
void footprints_free(SimtMemory *memory, Page *page);
