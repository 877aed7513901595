/* A texture object over linear or pitched memory, and how it is sampled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TEXTURE_CHANNELS = 4,
    TEXTURE_ALIGNMENT = 512,
    TEXTURE_PITCH_ALIGNMENT = 32,
    MOST_TAPS = 4,
};

/* Both are in the runtime's order. */
typedef enum {
    CHANNEL_SIGNED,
    CHANNEL_UNSIGNED,
    CHANNEL_FLOAT,
} ChannelKind;

typedef enum {
    ADDRESS_WRAP,
    ADDRESS_CLAMP,
    ADDRESS_MIRROR,
    ADDRESS_BORDER,
} AddressMode;

typedef struct {
    uint64_t address;
    uint64_t sizes[2]; /* In texels: the width, and then the height. */
    uint64_t pitch;    /* In bytes. 0 for linear memory, which has one row. */
    ChannelKind kind;
    uint32_t channels, channel_bits;
    AddressMode modes[2];
    bool filters, has_normalised_coordinates, has_normalised_values;
    float border[TEXTURE_CHANNELS];
} Texture;

static inline uint32_t texel_bytes(const Texture *texture) {
    return texture->channels * texture->channel_bits / 8;
}

/* The texels that one result is made of. */
typedef struct {
    size_t count;
    uint64_t addresses[MOST_TAPS];                /* 0 for one outside the texture. */
    uint32_t weights[MOST_TAPS];                  /* In 256ths. */
    uint32_t texels[MOST_TAPS][TEXTURE_CHANNELS]; /* Each channel's bits. The caller reads those inside. */
} Taps;

/* By whole coordinates. Outside the texture is 0. */
void texture_fetch(const Texture *texture, const int32_t place[2], Taps *taps);

/* By the texture's modes and its filter. */
void texture_sample(const Texture *texture, const float place[2], Taps *taps);

/* The register that a channel of the result gives. */
uint32_t texture_blend(const Texture *texture, const Taps *taps, size_t channel);
