/* Texture objects. Work that reads one may still be held back when its launcher destroys it, so they all
 * last until the candidate's module is unloaded. */
#include "validator/engine/gpu/card.h"

#include <string.h>

static CUarray_format format_of(const Texture *texture) {
    static const CUarray_format formats[][3] = {
        [CHANNEL_SIGNED] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT32},
        [CHANNEL_UNSIGNED] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                              CU_AD_FORMAT_UNSIGNED_INT32},
        [CHANNEL_FLOAT] = {[1] = CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT},
    };
    return formats[texture->kind][texture->channel_bits / 16];
}

static CUDA_RESOURCE_DESC resource_of(const Texture *texture) {
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = texture->pitch ? CU_RESOURCE_TYPE_PITCH2D : CU_RESOURCE_TYPE_LINEAR;
    /* Both kinds start alike. */
    resource.res.linear.devPtr = texture->address;
    resource.res.linear.format = format_of(texture);
    resource.res.linear.numChannels = texture->channels;
    if (texture->pitch == 0) {
        resource.res.linear.sizeInBytes = texture->sizes[0] * texel_bytes(texture);
    } else {
        resource.res.pitch2D.width = texture->sizes[0];
        resource.res.pitch2D.height = texture->sizes[1];
        resource.res.pitch2D.pitchInBytes = texture->pitch;
    }
    return resource;
}

RunStatus textures_create(Engine *engine, const Texture *texture, uint64_t *handle) {
    Card *card = card_of(engine);
    CUDA_RESOURCE_DESC resource = resource_of(texture);
    CUDA_TEXTURE_DESC modes = {
        .addressMode = {(CUaddress_mode)texture->modes[0], (CUaddress_mode)texture->modes[1]},
        .filterMode = texture->filters ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = (texture->has_normalised_values ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (texture->has_normalised_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0),
    };
    memcpy(modes.borderColor, texture->border, sizeof modes.borderColor);
    CUtexObject made = 0;
    CUresult result = card->driver->cuTexObjectCreate(&made, &resource, &modes, NULL);
    if (result == CUDA_SUCCESS) {
        *handle = *ARENA_PUSH(&card->texture_arena, card->textures, card->texture_count) = made;
        return RUN_OK;
    }
    RunStatus status = card_wait(card); /* An earlier kernel's fault fails every call. */
    if (status == RUN_OK)
        findings_unsupported(engine->findings, GAP_FEATURE, 0, NULL, "the card here refuses a texture (%s)",
                             driver_error_name(card->driver, result));
    return first_failure(status, RUN_STOPPED);
}

void textures_destroy_all(Card *card) {
    for (size_t i = 0; i < card->texture_count && !card->is_spent; i++)
        card->driver->cuTexObjectDestroy(card->textures[i]);
    arena_free(&card->texture_arena);
    card->textures = NULL;
    card->texture_count = 0;
}
