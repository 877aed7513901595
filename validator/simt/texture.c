/* The precisions here are those that an H200 showed. */
#include "validator/simt/texture.h"

#include "validator/simt/alu/floats.h"

enum {
    WEIGHT_BITS = 8,
    WHOLE_WEIGHT = 1 << WEIGHT_BITS,
    LEAST_COORDINATE_BITS = 21, /* Below the point of a normalised one. */
    OUTSIDE = -1,
};

static uint32_t largest_integer(const Texture *texture) {
    return UINT32_MAX >> (32 - texture->channel_bits + (texture->kind == CHANNEL_SIGNED));
}

/* The border's colour is cut to the texture's own format. */
static uint32_t border_bits(const Texture *texture, size_t channel) {
    float value = texture->border[channel];
    if (texture->has_normalised_values) {
        double bounded = fmin(fmax(value, texture->kind == CHANNEL_SIGNED ? -1 : 0), 1);
        return (uint32_t)(int32_t)ceil(bounded * largest_integer(texture) - 0.5);
    }
    return texture->kind == CHANNEL_FLOAT && texture->channel_bits == 16 ? f16_from_float(value)
                                                                         : bits_of_float(value);
}

static void add_tap(const Texture *texture, int64_t column, int64_t row, uint32_t weight, Taps *taps) {
    if (weight == 0)
        return;
    bool is_inside = (uint64_t)column < texture->sizes[0] && (uint64_t)row < texture->sizes[1];
    uint64_t offset = (uint64_t)row * texture->pitch + (uint64_t)column * texel_bytes(texture);
    taps->addresses[taps->count] = is_inside ? texture->address + offset : 0;
    taps->weights[taps->count++] = weight;
}

void texture_fetch(const Texture *texture, const int32_t place[2], Taps *taps) {
    *taps = (Taps){0};
    add_tap(texture, place[0], place[1], WHOLE_WEIGHT, taps);
}

/* Only normalised coordinates wrap or mirror. */
static int64_t apply_mode(const Texture *texture, size_t axis, int64_t index) {
    int64_t size = (int64_t)texture->sizes[axis];
    AddressMode mode = texture->modes[axis];
    if (index >= 0 && index < size)
        return index;
    if (mode == ADDRESS_BORDER || size == 0)
        return OUTSIDE;
    if (mode == ADDRESS_CLAMP || !texture->has_normalised_coordinates)
        return index < 0 ? 0 : size - 1;
    int64_t period = mode == ADDRESS_WRAP ? size : 2 * size, phase = (index % period + period) % period;
    return phase < size ? phase : period - 1 - phase;
}

static double in_texels(const Texture *texture, size_t axis, float coordinate) {
    const double far = 0x1p24;
    double bounded = isnan(coordinate) ? 0 : fmin(fmax(coordinate, -far), far);
    if (!texture->has_normalised_coordinates)
        return bounded;
    double size = (double)texture->sizes[axis], steps = 1 << LEAST_COORDINATE_BITS;
    while (steps < size * WHOLE_WEIGHT)
        steps *= 2;
    return floor(bounded * steps) / steps * size;
}

/* The two texels on either side of a coordinate, and the weight of the second. */
typedef struct {
    int64_t first, second;
    uint32_t weight;
} Neighbours;

static Neighbours find_neighbours(const Texture *texture, size_t axis, float coordinate) {
    double place = in_texels(texture, axis, coordinate);
    if (!texture->filters)
        return (Neighbours){.first = apply_mode(texture, axis, (int64_t)floor(place))};
    int64_t fixed = (int64_t)floor((place - 0.5) * WHOLE_WEIGHT + 0.5), index = fixed >> WEIGHT_BITS;
    return (Neighbours){apply_mode(texture, axis, index), apply_mode(texture, axis, index + 1),
                        (uint32_t)(fixed & (WHOLE_WEIGHT - 1))};
}

void texture_sample(const Texture *texture, const float place[2], Taps *taps) {
    Neighbours x = find_neighbours(texture, 0, place[0]), y = find_neighbours(texture, 1, place[1]);
    uint32_t corner = (x.weight * y.weight + WHOLE_WEIGHT / 2) / WHOLE_WEIGHT;
    *taps = (Taps){0};
    add_tap(texture, x.first, y.first, WHOLE_WEIGHT + corner - x.weight - y.weight, taps);
    add_tap(texture, x.second, y.first, x.weight - corner, taps);
    add_tap(texture, x.first, y.second, y.weight - corner, taps);
    add_tap(texture, x.second, y.second, corner, taps);
    for (size_t tap = 0; tap < taps->count; tap++)
        for (size_t channel = 0; taps->addresses[tap] == 0 && channel < texture->channels; channel++)
            taps->texels[tap][channel] = border_bits(texture, channel);
}

static uint32_t extended(const Texture *texture, uint32_t bits) {
    uint32_t spare = 32 - texture->channel_bits;
    return texture->kind == CHANNEL_SIGNED ? (uint32_t)((int32_t)(bits << spare) >> spare)
                                           : bits << spare >> spare;
}

static double value_of(const Texture *texture, uint32_t bits) {
    if (texture->kind != CHANNEL_FLOAT)
        return fmax((double)(int32_t)extended(texture, bits) / largest_integer(texture), -1);
    return texture->channel_bits == 16 ? float_from_f16(bits) : float_of_bits(bits);
}

uint32_t texture_blend(const Texture *texture, const Taps *taps, size_t channel) {
    if (channel >= texture->channels)
        return 0;
    bool is_half = texture->kind == CHANNEL_FLOAT && texture->channel_bits == 16;
    if (taps->count == 1 && !texture->has_normalised_values && !is_half)
        return extended(texture, taps->texels[0][channel]);
    double sum = -0.0;
    for (size_t tap = 0; tap < taps->count; tap++)
        sum += value_of(texture, taps->texels[tap][channel]) * taps->weights[tap] / WHOLE_WEIGHT;
    if (is_half)
        sum = float_decode(&FLOAT_F16, float_encode(&FLOAT_F16, sum, ROUND_NEAREST_AWAY, false));
    return f32_from_float((float)sum);
}
