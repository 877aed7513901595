#include "validator/engine/gpu/card.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "validator/engine/gpu/room.h"

#define GIB (1ULL << 30)

enum {
    BUFFER_ALIGNMENT = TEXTURE_ALIGNMENT, /* As cudaMalloc's, so that any buffer can be a texture. */
    LEAST_FRONT_GUARD = 4096,
    KEPT_SLOT_SURCHARGE = 16 << 20, /* So that small answers cannot take all the slots. */
    MOST_IDLE_CANDIDATES = 32, /* Wiping a slot this many times costs about as much as mapping it again. */
    HANDOVER_MS = 500,
    RETRY_MICROSECONDS = 10000,
    WIDE_SLOTS = 32,
    NARROW_SLOTS = MOST_SLOTS - WIDE_SLOTS,
};

/* The distances between slots. The narrow ones come first, and a buffer takes at most half of its stride. */
typedef struct Layout {
    uint64_t narrow_stride, wide_stride;
} Layout;

/* No 32-bit index into a float buffer reaches across a stride of 32 GiB. But WSL2 has only 1 TiB of addresses
 * in all, of which the driver needs its share. */
static const Layout layouts[] = {{32 * GIB, 32 * GIB}, {GIB / 2, 8 * GIB}, {GIB / 8, 4 * GIB}};

static CUmemAllocationProp device_memory(const Card *card) {
    return (CUmemAllocationProp){
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = card->device},
    };
}

static uint64_t round_up(uint64_t size, uint64_t step) {
    return (size + step - 1) / step * step;
}

static uint64_t offset_of(const Layout *layout, size_t index) {
    size_t wide = index > NARROW_SLOTS ? index - NARROW_SLOTS : 0;
    return (index - wide) * layout->narrow_stride + wide * layout->wide_stride;
}

static uint64_t stride_of(const Card *card, const Slot *slot) {
    return slot - card->slots < NARROW_SLOTS ? card->layout->narrow_stride : card->layout->wide_stride;
}

static CUdeviceptr start_of(const Card *card, const Slot *slot) {
    return card->slots_base + offset_of(card->layout, (size_t)(slot - card->slots)) +
           stride_of(card, slot) / 4;
}

uint64_t slots_reserved_bytes(const Card *card) {
    return offset_of(card->layout, MOST_SLOTS);
}

bool slots_reserve(Card *card, Error *error) {
    const Driver *driver = card->driver;
    CUmemAllocationProp memory = device_memory(card);
    size_t granularity = 0;
    size_t card_bytes = 0;
    driver->cuMemGetAllocationGranularity(&granularity, &memory, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    driver->cuDeviceTotalMem(&card_bytes, card->device);
    card->granularity = granularity;
    card->most_kept_bytes = (uint64_t)fmin(0.175 * (double)card_bytes, 7.0 * GIB);
    card->most_mapped_bytes = (uint64_t)fmin(0.7 * (double)card_bytes, 16.0 * GIB);
    for (card->layout = layouts; granularity > 0 && card->layout < layouts + COUNT_OF(layouts);
         card->layout++)
        if (driver->cuMemAddressReserve(&card->slots_base, slots_reserved_bytes(card), 0, 0, 0) ==
            CUDA_SUCCESS)
            return true;
    return error_set(error, "the driver cannot reserve addresses for guarded buffers");
}

static RunStatus poison_end(Card *card, const Slot *slot, uint64_t bytes) {
    uint64_t end = slot->mapped_bytes;
    return card_add_chore(card, &(Chore){start_of(card, slot), end, .first = end - bytes, .start = end});
}

static Chore chore_of(const Card *card, const Slot *slot) {
    CUdeviceptr mapping = start_of(card, slot);
    return (Chore){mapping,    slot->mapped_bytes, .start = slot->address - mapping,
                   slot->size, slot->recipe,       slot->name};
}

static void vacate(Slot *slot, uint64_t stale_bytes) {
    *slot = (Slot){
        .mapped_bytes = slot->mapped_bytes,
        .stale_bytes = stale_bytes,
        .last_candidate = slot->last_candidate,
    };
}

static RunStatus empty(Card *card, Slot *slot) {
    vacate(slot, 0);
    return poison_end(card, slot, slot->mapped_bytes);
}

static CUresult set_access(const Card *card, const Slot *slot, uint64_t bytes, CUmemAccess_flags flags) {
    CUmemAccessDesc access = {.location = device_memory(card).location, .flags = flags};
    return card->driver->cuMemSetAccess(start_of(card, slot), bytes, &access, 1);
}

/* The worker that this one replaces may still hold its memory. */
static CUresult create_memory(const Card *card, uint64_t bytes, CUmemGenericAllocationHandle *handle) {
    CUmemAllocationProp memory = device_memory(card);
    for (;; usleep(RETRY_MICROSECONDS)) {
        CUresult result = card->driver->cuMemCreate(handle, bytes, &memory, 0);
        if (result != CUDA_ERROR_OUT_OF_MEMORY || clock_ms() > card->started_at_ms + HANDOVER_MS)
            return result;
    }
}

/* Leaves the slot unmapped when the card is full. */
static RunStatus map_slot(Card *card, Slot *slot, uint64_t bytes) {
    const Driver *driver = card->driver;
    CUmemGenericAllocationHandle handle;
    CUresult result = create_memory(card, bytes, &handle);
    card->testbed.was_crowded |= result == CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return RUN_OK;
    if (result == CUDA_SUCCESS) {
        result = driver->cuMemMap(start_of(card, slot), bytes, 0, handle, 0);
        driver->cuMemRelease(handle);
    }
    if (result == CUDA_SUCCESS)
        result = set_access(card, slot, bytes, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    if (result != CUDA_SUCCESS)
        return card_check(card, result, "mapping a buffer");
    slot->mapped_bytes = bytes;
    card->mapped_bytes += bytes;
    return empty(card, slot);
}

static RunStatus unmap_slot(Card *card, Slot *slot) {
    RunStatus status = card_wait(card);
    if (status == RUN_OK)
        status =
            card_check(card, card->driver->cuMemUnmap(start_of(card, slot), slot->mapped_bytes), "unmapping");
    card->mapped_bytes -= slot->mapped_bytes;
    *slot = (Slot){0};
    return status;
}

RunStatus slots_unmap_free(Card *card, size_t least_idle_candidates) {
    RunStatus status = RUN_OK;
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS && status == RUN_OK; slot++)
        if (slot->mapped_bytes != 0 && slot->address == 0 &&
            card->candidates - slot->last_candidate >= least_idle_candidates)
            status = unmap_slot(card, slot);
    return status;
}

/* Guards are checked and poisoned in full, so a slot far larger than its buffer is no bargain. */
static Slot *best_free_slot(Card *card, uint64_t bytes) {
    Slot *best = NULL;
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS; slot++) {
        bool fits =
            slot->address == 0 && slot->mapped_bytes >= bytes && slot->mapped_bytes <= bytes + bytes / 8;
        if (fits && (best == NULL || slot->mapped_bytes < best->mapped_bytes))
            best = slot;
    }
    return best;
}

static RunStatus map_new_slot(Card *card, uint64_t bytes, Slot **mapped) {
    if (card->mapped_bytes + bytes > card->most_mapped_bytes || bytes > room_left(card->driver, card->device))
        return RUN_OK;
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS; slot++) {
        if (slot->mapped_bytes != 0 || bytes - card->granularity > stride_of(card, slot) / 2)
            continue;
        RunStatus status = map_slot(card, slot, bytes);
        *mapped = slot->mapped_bytes ? slot : NULL;
        return status;
    }
    return RUN_OK;
}

static RunStatus find_room(Card *card, uint64_t bytes, Slot **slot) {
    *slot = best_free_slot(card, bytes);
    RunStatus status = *slot ? RUN_OK : map_new_slot(card, bytes, slot);
    if (status == RUN_OK && *slot == NULL)
        status = slots_unmap_free(card, 0);
    if (status == RUN_OK && *slot == NULL)
        status = map_new_slot(card, bytes, slot);
    return status;
}

static RunStatus fill(Card *card, Slot *slot) {
    uint64_t stale_bytes = slot->stale_bytes;
    slot->stale_bytes = 0;
    if (slot->recipe.count == 0)
        return stale_bytes > 0 ? poison_end(card, slot, stale_bytes) : RUN_OK;
    Chore chore = chore_of(card, slot);
    chore.first = chore.bytes - larger(stale_bytes, chore.bytes - chore.start);
    return card_add_chore(card, &chore);
}

RunStatus slots_take(Card *card, uint64_t size, const char *name, const InputRecipe *input, Slot **taken) {
    *taken = NULL;
    if (size > card->layout->wide_stride / 2)
        return RUN_OK;
    uint64_t padded = round_up(size ? size : 1, BUFFER_ALIGNMENT);
    Slot *slot = NULL;
    RunStatus status = find_room(card, round_up(padded + LEAST_FRONT_GUARD, card->granularity), &slot);
    if (status != RUN_OK || slot == NULL)
        return status;
    slot->address = start_of(card, slot) + slot->mapped_bytes - padded;
    slot->size = size;
    slot->last_candidate = card->candidates;
    snprintf(slot->name.text, sizeof slot->name.text, "%s", name);
    slot->recipe = input ? *input : (InputRecipe){0};
    *taken = slot;
    return fill(card, slot);
}

Slot *slots_find(Card *card, uint64_t address) {
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS && address != 0; slot++)
        if (slot->address == address)
            return slot;
    return NULL;
}

RunStatus slots_inspect(Card *card, Slot *slot) {
    Chore chore = chore_of(card, slot);
    chore.checks = true;
    card->has_unread_inspection = true;
    return card_add_chore(card, &chore);
}

/* The candidate has seen an input already, but an answer must be gone before its next call. */
RunStatus slots_give_back(Card *card, Slot *slot) {
    if (slot->recipe.count == 0)
        return empty(card, slot);
    vacate(slot, round_up(slot->size, BUFFER_ALIGNMENT));
    return RUN_OK;
}

RunStatus slots_keep(Card *card, Slot *slot, uint64_t key) {
    uint64_t kept_bytes = slot->mapped_bytes;
    for (const Slot *other = card->slots; other < card->slots + MOST_SLOTS; other++)
        kept_bytes += other->kept_key ? other->mapped_bytes + KEPT_SLOT_SURCHARGE : 0;
    RunStatus status = card_wait(card);
    if (status != RUN_OK)
        return status;
    if (kept_bytes > card->most_kept_bytes ||
        set_access(card, slot, slot->mapped_bytes, CU_MEM_ACCESS_FLAGS_PROT_NONE) != CUDA_SUCCESS)
        return slots_give_back(card, slot);
    slot->kept_key = key;
    return RUN_OK;
}

static RunStatus reopen(Card *card, Slot *slot) {
    slot->kept_key = 0;
    CUresult result = set_access(card, slot, slot->mapped_bytes, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    return card_check(card, result, "reopening a kept answer");
}

RunStatus slots_recall(Card *card, uint64_t key, uint64_t *address) {
    *address = 0;
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS; slot++) {
        if (slot->kept_key != key)
            continue;
        *address = slot->address;
        return reopen(card, slot);
    }
    return RUN_OK;
}

/* Free slots too: a kernel that works out their addresses can write to them. */
RunStatus slots_scrub(Card *card, bool drops_kept) {
    RunStatus status = slots_unmap_free(card, MOST_IDLE_CANDIDATES);
    for (Slot *slot = card->slots; slot < card->slots + MOST_SLOTS && status == RUN_OK; slot++) {
        if (slot->kept_key && drops_kept)
            status = reopen(card, slot);
        if (status == RUN_OK && slot->mapped_bytes != 0 && slot->kept_key == 0)
            status = empty(card, slot);
    }
    return status;
}
