#include "validator/simt/region.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "validator/simt/watch/footprints.h"

#define LARGEST_REGION (UINT64_C(1) << (SLOT_BITS - 2))

enum {
    MOST_SLOTS = 1 << (WINDOW_BITS - SLOT_BITS),
    QUARANTINED_SLOTS = 1024,
    LEAF_BYTES = PAGE_BYTES * LEAF_PAGES,
    HISTORY_BYTES = PAGE_BYTES / WORD_BYTES * sizeof(History),
    KEPT_HISTORIES = 1024,
};

static Mark clean_marks[PAGE_BYTES];

static uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

static size_t leaf_count(uint64_t size) {
    return (size + LEAF_BYTES - 1) / LEAF_BYTES;
}

static size_t pages_in_leaf(const Region *region, size_t leaf) {
    return smaller(LEAF_PAGES, (region->size - leaf * LEAF_BYTES + PAGE_BYTES - 1) / PAGE_BYTES);
}

static size_t page_size(const Region *region, uint64_t start) {
    return smaller(PAGE_BYTES, region->size - start);
}

static size_t page_cost(const Region *region, uint64_t start) {
    return page_size(region, start) * (region->has_marks ? 2 : 1);
}

static size_t region_cost(uint64_t size, const char *name) {
    return sizeof(Region) + strlen(name) + 1 + leaf_count(size) * sizeof(Page *);
}

bool memory_charge(SimtMemory *memory, uint64_t bytes) {
    if (bytes > memory->limit - memory->used)
        return false;
    memory->used += bytes;
    return true;
}

SimtMemory *simt_memory_new(SimtMemoryKind kind, uint64_t limit) {
    SimtMemory *memory = memory_new(1, sizeof *memory);
    memory->kind = kind;
    memory->window = kind == SIMT_HOST_MEMORY ? HOST_WINDOW : DEVICE_WINDOW;
    memory->limit = limit;
    return memory;
}

static void drop_pages(SimtMemory *memory, Region *region) {
    for (size_t leaf = 0; leaf < leaf_count(region->size); leaf++) {
        Page *pages = region->leaves[leaf];
        if (pages == NULL)
            continue;
        size_t count = pages_in_leaf(region, leaf);
        for (size_t i = 0; i < count; i++) {
            if (pages[i].bytes == NULL)
                continue;
            memory->used -= page_cost(region, leaf * LEAF_BYTES + i * PAGE_BYTES);
            free(pages[i].bytes);
            footprints_free(memory, &pages[i]);
        }
        memory->used -= count * sizeof(Page);
        free(pages);
    }
}

static void free_region(SimtMemory *memory, Region *region) {
    drop_pages(memory, region);
    memory->used -= region_cost(region->size, region->name);
    free(region->leaves);
    free(region);
}

static void trim_histories(SimtMemory *memory, size_t kept) {
    while (memory->history_count > kept) {
        free(memory->histories[--memory->history_count]);
        memory->used -= HISTORY_BYTES;
    }
}

void simt_memory_free(SimtMemory *memory) {
    if (memory == NULL)
        return;
    for (size_t i = 0; i < memory->slot_count; i++)
        if (memory->slots[i].region)
            free_region(memory, memory->slots[i].region);
    trim_histories(memory, 0);
    free(memory->histories);
    arena_free(&memory->texture_arena);
    free(memory->origins);
    free(memory->slots);
    free(memory);
}

uint64_t simt_texture_new(SimtMemory *memory, const Texture *texture) {
    *ARENA_PUSH(&memory->texture_arena, memory->textures, memory->texture_count) = *texture;
    return memory->texture_count;
}

Texture *memory_texture(const SimtMemory *memory, uint64_t handle) {
    bool is_live = handle - 1 < memory->texture_count && memory->textures[handle - 1].channels != 0;
    return is_live ? &memory->textures[handle - 1] : NULL;
}

void simt_texture_free(SimtMemory *memory, uint64_t handle) {
    Texture *texture = memory_texture(memory, handle);
    if (texture)
        texture->channels = 0;
}

static size_t take_slot(SimtMemory *memory) {
    if (memory->free_count > QUARANTINED_SLOTS || memory->slot_count == MOST_SLOTS) {
        size_t slot = memory->first_free;
        memory->first_free = memory->slots[slot].next_free;
        memory->free_count--;
        return slot;
    }
    if (memory->slot_count == memory->slot_capacity) {
        memory->slot_capacity = 2 * memory->slot_capacity + 64;
        memory->slots = memory_resize(memory->slots, memory->slot_capacity, sizeof *memory->slots);
    }
    return memory->slot_count++;
}

uint64_t simt_allocate(SimtMemory *memory, const SimtRegion *wanted) {
    const char *name = wanted->name ? wanted->name : "an allocation";
    bool has_slot = memory->slot_count < MOST_SLOTS || memory->free_count > 0;
    if (wanted->size > LARGEST_REGION || !has_slot || !memory_charge(memory, region_cost(wanted->size, name)))
        return 0;
    size_t slot = take_slot(memory);
    size_t name_size = strlen(name) + 1;
    Region *region = memory_new(1, sizeof *region + name_size);
    region->address = memory->window + ((uint64_t)slot << SLOT_BITS) + (UINT64_C(1) << (SLOT_BITS - 1));
    region->size = wanted->size;
    region->leaves = memory_new(leaf_count(wanted->size) + 1, sizeof(Page *));
    region->read_only = wanted->read_only;
    region->has_marks =
        memory->kind == SIMT_DEVICE_MEMORY && !wanted->is_unwatched && !(wanted->read_only && wanted->fill);
    region->fill = wanted->fill;
    region->fill_context = wanted->fill_context;
    memcpy(region->name, name, name_size);
    memory->slots[slot] = (RegionSlot){.region = region};
    return region->address;
}

bool simt_release(SimtMemory *memory, uint64_t address) {
    Region *region = region_near(memory, address);
    if (region == NULL || region->address != address)
        return false;
    free_region(memory, region);
    size_t slot = (address - memory->window) >> SLOT_BITS;
    memory->slots[slot].region = NULL;
    if (memory->free_count++ == 0)
        memory->first_free = slot;
    else
        memory->slots[memory->last_free].next_free = slot;
    memory->last_free = slot;
    return true;
}

Page *region_touch(SimtMemory *memory, Region *region, uint64_t offset) {
    size_t leaf = offset / LEAF_BYTES;
    if (region->leaves[leaf] == NULL) {
        if (!memory_charge(memory, pages_in_leaf(region, leaf) * sizeof(Page)))
            return NULL;
        region->leaves[leaf] = memory_new(pages_in_leaf(region, leaf), sizeof(Page));
    }
    uint64_t start = offset - offset % PAGE_BYTES;
    if (!memory_charge(memory, page_cost(region, start)))
        return NULL;
    size_t size = page_size(region, start);
    Page *page = &region->leaves[leaf][offset / PAGE_BYTES % LEAF_PAGES];
    page->bytes = memory_resize(NULL, page_cost(region, start), 1);
    page->marks = region->has_marks ? page->bytes + size : clean_marks;
    if (region->has_marks)
        memset(page->marks, region->fill ? MARK_CLEAN : MARK_UNWRITTEN, size);
    if (region->fill)
        region->fill(region->fill_context, start, page->bytes, size);
    else
        memset(page->bytes, SIMT_POISON, size);
    return page;
}

void memory_begin_rehearsal(SimtMemory *memory) {
    memory->is_rehearsing = true;
}

static bool save_page(SimtMemory *memory, const Page *page, size_t size) {
    if (!memory_charge(memory, size))
        return false;
    SavedPage *saved = memory_resize(NULL, sizeof *saved + size, 1);
    *saved = (SavedPage){memory->saved_pages, page->bytes, size};
    memcpy(saved->bytes, page->bytes, size);
    memory->saved_pages = saved;
    return true;
}

void memory_end_rehearsal(SimtMemory *memory) {
    memory->is_rehearsing = false;
    while (memory->saved_pages) {
        SavedPage *saved = memory->saved_pages;
        memcpy(saved->place, saved->bytes, saved->size);
        memory->used -= saved->size;
        memory->saved_pages = saved->next;
        free(saved);
    }
}

History *page_begin_history(SimtMemory *memory, const Region *region, uint64_t offset, Page *page) {
    if (memory->is_rehearsing && !save_page(memory, page, page_cost(region, offset - offset % PAGE_BYTES)))
        return NULL;
    size_t count = memory->history_count;
    if (memory->histories_used == count) {
        if (!memory_charge(memory, HISTORY_BYTES))
            return NULL;
        if ((count & (count - 1)) == 0)
            memory->histories = memory_resize(memory->histories, 2 * count + 1, sizeof(History *));
        memory->histories[memory->history_count++] = memory_resize(NULL, HISTORY_BYTES, 1);
    }
    page->history = memset(memory->histories[memory->histories_used++], 0, HISTORY_BYTES);
    page->history_launch = memory->launches;
    return page->history;
}

void memory_end_launch(SimtMemory *memory) {
    memory->histories_used = 0;
    trim_histories(memory, KEPT_HISTORIES);
}

/* The part of a range that lies in its first page. */
typedef struct {
    uint8_t *bytes;
    Mark *marks;
    size_t size;
} Piece;

static bool first_piece(SimtMemory *memory, Region *region, uint64_t address, size_t size, Piece *piece) {
    Page *page = region_page(memory, region, address - region->address);
    if (page == NULL)
        return false;
    size_t start = address % PAGE_BYTES;
    *piece = (Piece){page->bytes + start, page->marks + start, smaller(size, PAGE_BYTES - start)};
    return true;
}

bool simt_read(SimtMemory *memory, uint64_t address, void *bytes, size_t size) {
    Region *region = region_holding(memory, address, size);
    Piece piece;
    for (size_t done = 0; region && done < size; done += piece.size) {
        if (!first_piece(memory, region, address + done, size - done, &piece))
            return false;
        memcpy((char *)bytes + done, piece.bytes, piece.size);
    }
    return region != NULL;
}

bool simt_write(SimtMemory *memory, uint64_t address, const void *bytes, size_t size) {
    Region *region = region_holding(memory, address, size);
    if (region == NULL)
        return false;
    Piece piece;
    for (size_t done = 0; done < size; done += piece.size) {
        if (!first_piece(memory, region, address + done, size - done, &piece))
            return false;
        memcpy(piece.bytes, (const char *)bytes + done, piece.size);
        if (region->has_marks)
            memset(piece.marks, MARK_CLEAN, piece.size);
    }
    region->is_partial &= size < region->size;
    return true;
}

bool simt_copy(SimtMemory *memory, uint64_t to, uint64_t from, size_t size) {
    Region *target = region_holding(memory, to, size);
    Region *source = region_holding(memory, from, size);
    if (target == NULL || source == NULL)
        return false;
    bool is_backwards = to > from && to - from < size;
    for (size_t left = size; left > 0;) {
        size_t start = size - left;
        if (is_backwards)
            start = left -
                    smaller(left, 1 + smaller((to + left - 1) % PAGE_BYTES, (from + left - 1) % PAGE_BYTES));
        Piece read, written;
        if (!first_piece(memory, source, from + start, is_backwards ? left - start : left, &read) ||
            !first_piece(memory, target, to + start, read.size, &written))
            return false;
        memmove(written.bytes, read.bytes, written.size);
        if (target->has_marks)
            memmove(written.marks, read.marks, written.size);
        left -= written.size;
    }
    target->is_partial |= source->is_partial;
    return true;
}

/* NULL when nothing has touched it. */
static Page *existing_page(const Region *region, uint64_t offset) {
    Page *leaf = region->leaves[offset / LEAF_BYTES];
    Page *page = leaf ? &leaf[offset / PAGE_BYTES % LEAF_PAGES] : NULL;
    return page && page->bytes ? page : NULL;
}

bool simt_is_untouched(const SimtMemory *memory, uint64_t address, size_t size) {
    const Region *region = region_holding(memory, address, size);
    for (uint64_t at = address; region && at < address + size; at += PAGE_BYTES - at % PAGE_BYTES)
        if (existing_page(region, at - region->address))
            return false;
    return region != NULL;
}

void simt_forget(SimtMemory *memory, uint64_t address) {
    Region *region = region_holding(memory, address, 1);
    if (region == NULL || !region->has_marks)
        return;
    region->is_partial = false;
    for (uint64_t start = 0; start < region->size; start += PAGE_BYTES) {
        Page *page = region->fill ? region_page(memory, region, start) : existing_page(region, start);
        if (page)
            memset(page->marks, MARK_UNWRITTEN, page_size(region, start));
    }
}

static bool has_origin(Mark mark) {
    return mark != MARK_CLEAN && mark < MARK_UNKNOWN;
}

bool simt_find_tainted(SimtMemory *memory, uint64_t address, size_t size, uint64_t *found, int *line) {
    Region *region = region_holding(memory, address, size);
    if (region == NULL || memory->origin_count == 0)
        return false;
    for (uint64_t at = address; at < address + size;) {
        const Page *page = existing_page(region, at - region->address);
        uint64_t end = smaller(address + size, at - at % PAGE_BYTES + PAGE_BYTES);
        bool is_clean = page == NULL || memcmp(&page->marks[at % PAGE_BYTES], clean_marks, end - at) == 0;
        for (; !is_clean && at < end; at++) {
            Mark mark = page->marks[at % PAGE_BYTES];
            if (has_origin(mark)) {
                *found = at;
                *line = memory->origins[mark].line;
                return true;
            }
        }
        at = end;
    }
    return false;
}

void simt_report_tainted(SimtMemory *memory, uint64_t address, const char *element, Findings *findings) {
    const Region *region = region_near(memory, address);
    const Page *page = existing_page(region, address - region->address);
    const Origin *origin = &memory->origins[page->marks[address % PAGE_BYTES]];
    findings_error(findings, "uninitialized_read", origin->line, origin->hint, "%s depends on garbage: %s.",
                   element, origin->description);
}
