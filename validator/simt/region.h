/* Memory as the interpreter sees it.
 *
 * The top byte of an address names a window. In the host's and the device's window, the next bits name a slot
 * of 128 GiB with one region in its middle, so an address finds its region by a shift, and a stray one still
 * tells which region it strayed from. */
#pragma once

#include "validator/simt/memory.h"
#include "validator/simt/watch/history.h"

#define WINDOW_BITS 56
#define SHARED_WINDOW (UINT64_C(0x10) << WINDOW_BITS)
#define LOCAL_WINDOW (UINT64_C(0x11) << WINDOW_BITS)
#define PARAMETER_WINDOW (UINT64_C(0x12) << WINDOW_BITS)
#define FUNCTION_WINDOW (UINT64_C(0x13) << WINDOW_BITS)
#define DEVICE_WINDOW (UINT64_C(0x20) << WINDOW_BITS)
#define HOST_WINDOW (UINT64_C(0x40) << WINDOW_BITS)

enum {
    SLOT_BITS = 37,
    /* Small, since a sampled block of a matrix product touches a little of very many rows. */
    PAGE_BYTES = 1024,
    LEAF_PAGES = 128,
};

/* Each byte has a mark, which says why its value cannot be trusted. Those not named here index `origins`. */
typedef uint8_t Mark;
enum {
    MARK_CLEAN = 0,
    MARK_UNKNOWN = 0xFE, /* Blocks that did not run might have written it. */
    MARK_UNWRITTEN = 0xFF,
};

enum {
    LONGEST_DESCRIPTION = 560
};

/* The access that first gave an untrustworthy value. It is reported only if the value comes to matter. */
typedef struct {
    bool is_race; /* Otherwise it is a read of something undefined. */
    int line;
    uint64_t launch;
    const char *hint;
    char description[LONGEST_DESCRIPTION];
} Origin;

typedef struct {
    uint8_t *bytes; /* NULL until it is touched. */
    Mark *marks;    /* In a region without marks, a page of clean ones that nobody writes. */
    History *history;
    uint64_t history_launch; /* The history is that launch's, and is void in any other. */
    uint64_t counted_block;  /* The block that has loaded and stored these sectors. */
    uint32_t loaded_sectors, stored_sectors;
    struct Footprint *footprints;
} Page;

typedef struct {
    uint64_t address, size;
    Page **leaves;
    bool read_only, has_marks;
    bool is_partial; /* A launch wrote to it of which only a sample ran. */
    SimtFill *fill;
    void *fill_context;
    const void *owner; /* The variable that it holds, if any. */
    const void *heap;  /* The program whose kernel allocated it, if any. */
    char name[];
} Region;

typedef struct {
    Region *region;
    size_t next_free;
} RegionSlot;

/* A page as it was before a rehearsal. */
typedef struct SavedPage {
    struct SavedPage *next;
    uint8_t *place;
    size_t size;
    uint8_t bytes[]; /* And their marks. */
} SavedPage;

struct SimtMemory {
    SimtMemoryKind kind;
    uint64_t window;
    uint64_t limit, used;
    RegionSlot *slots;
    size_t slot_count, slot_capacity;
    size_t first_free, last_free, free_count; /* A queue, so that a dangling pointer stays wrong for long. */
    uint64_t calls, launches, blocks;         /* Begun so far: serial numbers. */
    History **histories;                      /* A pool, whose first `histories_used` serve this launch. */
    size_t history_count, histories_used;
    Origin *origins; /* By mark. */
    Mark origin_count, recycled_origin;
    Arena texture_arena;
    Texture *textures; /* By handle, from 1. A freed one has no channels. */
    size_t texture_count;
    bool is_rehearsing;
    SavedPage *saved_pages;
};

/* Counts bytes against the limit. False when they do not fit. */
bool memory_charge(SimtMemory *memory, uint64_t bytes);

/* Each is NULL when the limit is reached. */
Page *region_touch(SimtMemory *memory, Region *region, uint64_t offset);
History *page_begin_history(SimtMemory *memory, const Region *region, uint64_t offset, Page *page);

/* Voids every history. */
void memory_end_launch(SimtMemory *memory);

/* What a watched launch writes between these two is undone. No region may be freed in between. */
void memory_begin_rehearsal(SimtMemory *memory);
void memory_end_rehearsal(SimtMemory *memory);

/* NULL unless the handle is a live texture's. */
Texture *memory_texture(const SimtMemory *memory, uint64_t handle);

static inline uint64_t window_of(uint64_t address) {
    return address >> WINDOW_BITS << WINDOW_BITS;
}

/* The region whose slot holds the address, or NULL. */
static inline Region *region_near(const SimtMemory *memory, uint64_t address) {
    uint64_t slot = (address - memory->window) >> SLOT_BITS;
    return slot < memory->slot_count ? memory->slots[slot].region : NULL;
}

static inline Region *region_holding(const SimtMemory *memory, uint64_t address, uint64_t size) {
    Region *region = region_near(memory, address);
    return region && size <= region->size && address - region->address <= region->size - size ? region : NULL;
}

/* Nothing writes one, whereas the host may write a constant variable. */
static inline bool region_is_input(const Region *region) {
    return region->read_only && region->owner == NULL;
}

static inline Page *region_page(SimtMemory *memory, Region *region, uint64_t offset) {
    Page *leaf = region->leaves[offset / PAGE_BYTES / LEAF_PAGES];
    if (leaf && leaf[offset / PAGE_BYTES % LEAF_PAGES].bytes)
        return &leaf[offset / PAGE_BYTES % LEAF_PAGES];
    return region_touch(memory, region, offset);
}
