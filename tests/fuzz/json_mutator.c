/* libFuzzer's mutator for the targets that read JSON. Mutating bytes seldom leaves JSON, so most mutations
 * change a value instead. */
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/random.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const char odd_values[] =
    "[null, true, false, \"\", [], {}, [0, 0, 0], 0, 1, 2, 7, -1, 255, 4096, 1e308, -1e308, 1e-300,"
    "2147483647, 2147483648, 4294967295, 1099511627776, 9223372036854775807, -9223372036854775808]";

/* A member of an object, or an item of an array. */
typedef struct {
    json_t *parent, *value;
    void *member;
    size_t index;
} Place;

typedef struct {
    Place *items;
    size_t count;
} Places;

static void list_places(Arena *arena, json_t *parent, Places *places) {
    void *member = json_object_iter(parent);
    for (size_t i = 0; i < json_object_size(parent) + json_array_size(parent); i++) {
        json_t *value = member ? json_object_iter_value(member) : json_array_get(parent, i);
        *ARENA_PUSH(arena, places->items, places->count) = (Place){parent, value, member, i};
        list_places(arena, value, places);
        member = json_object_iter_next(parent, member);
    }
}

/* Replaces a value with an odd one or with another of its own, or inserts that before it. */
static void spoil(json_t *whole, uint64_t *state) {
    SCOPED_ARENA(arena);
    Places places = {0};
    list_places(&arena, whole, &places);
    if (places.count == 0)
        return;
    json_auto_t *odd = json_parse(text_of(odd_values), &(Error){0});
    Place place = places.items[random_next(state) % places.count];
    json_t *value =
        json_deep_copy(random_next(state) % 4 ? json_array_get(odd, random_next(state) % json_array_size(odd))
                                              : places.items[random_next(state) % places.count].value);
    if (place.member)
        json_object_iter_set_new(place.parent, place.member, value);
    else if (random_next(state) % 4)
        json_array_set_new(place.parent, place.index, value);
    else
        json_array_insert_new(place.parent, place.index, value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    uint64_t state = seed;
    json_auto_t *value = seed % 4 ? json_parse((Text){(const char *)data, size}, &(Error){0}) : NULL;
    if (!json_is_object(value))
        return LLVMFuzzerMutate(data, size, most);
    spoil(value, &state);
    SCOPED_BUFFER(text);
    json_append(&text, value);
    size = text.size < most ? text.size : most;
    memcpy(data, text.data, size);
    return size;
}
