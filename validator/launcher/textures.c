/* Texture objects, and the arrays that they read. An array is pitched memory, and its handle is its address.
 */
#include <inttypes.h>
#include <string.h>
#include <texture_types.h>

#include "validator/launcher/runtime.h"

enum {
    MOST_TEXTURES = 1 << 17, /* That one launcher makes. */
    /* Those of every target. */
    WIDEST_LINEAR = 1 << 28,
    WIDEST_PITCHED = 131072,
    TALLEST_PITCHED = 65000,
    WIDEST_PITCH = 2097120,
};

static uint64_t refuse(Launcher *launcher, cudaError_t error, const char *fault, const char *hint) {
    return fail_api(launcher, error, "invalid_launch", hint, "%s fails: %s", launcher->api, fault);
}

static uint64_t read_format(Launcher *launcher, struct cudaChannelFormatDesc format, Texture *texture) {
    if ((unsigned)format.f > cudaChannelFormatKindNone) {
        stop_unsupported(launcher, GAP_FEATURE, "a texture of packed or compressed texels");
        return cudaErrorNotSupported;
    }
    int bits = format.x;
    bool is_even = (format.y == bits || (format.y == 0 && format.z == 0)) && format.z == format.w &&
                   (format.z == bits || format.z == 0);
    bool has_bits = bits == 32 || bits == 16 || (bits == 8 && format.f != cudaChannelFormatKindFloat);
    if (!is_even || !has_bits || format.f == cudaChannelFormatKindNone)
        return refuse(launcher, cudaErrorInvalidChannelDescriptor,
                      "a texel must have 1, 2 or 4 equal channels of 8, 16 or 32 bits",
                      "Use cudaCreateChannelDesc<T>() with a type such as float or float4.");
    texture->kind = (ChannelKind)format.f;
    texture->channel_bits = (uint32_t)bits;
    texture->channels = format.w ? 4 : format.y ? 2 : 1;
    return cudaSuccess;
}

static uint64_t check_extent(Launcher *launcher, const Texture *texture, bool is_linear) {
    if (texture->sizes[0] > (is_linear ? WIDEST_LINEAR : WIDEST_PITCHED) ||
        texture->sizes[1] > TALLEST_PITCHED || texture->pitch > WIDEST_PITCH)
        return refuse(launcher, cudaErrorInvalidValue, "the texture is larger than a card's can be",
                      "Read through a const __restrict__ pointer.");
    if (texture->pitch % TEXTURE_PITCH_ALIGNMENT != 0 || (texture->pitch == 0 && !is_linear))
        return refuse(launcher, cudaErrorInvalidValue, "the pitch is not a multiple of 32 bytes",
                      "Copy the rows into memory from cudaMallocPitch.");
    return cudaSuccess;
}

static uint64_t read_memory(Launcher *launcher, const struct cudaResourceDesc *resource, Texture *texture) {
    bool is_linear = resource->resType == cudaResourceTypeLinear;
    uint64_t error = read_format(launcher, resource->res.linear.desc, texture);
    if (error)
        return error;
    texture->address = alias_resolve(launcher, (uintptr_t)resource->res.linear.devPtr);
    texture->sizes[0] =
        is_linear ? resource->res.linear.sizeInBytes / texel_bytes(texture) : resource->res.pitch2D.width;
    texture->sizes[1] = is_linear ? 1 : resource->res.pitch2D.height;
    texture->pitch = is_linear ? 0 : resource->res.pitch2D.pitchInBytes;
    if (!is_on_device(launcher, texture->address) || texture->address % TEXTURE_ALIGNMENT != 0)
        return refuse(launcher, cudaErrorInvalidValue,
                      "its memory is not on the device at a multiple of 512 bytes",
                      "Start the texture at the start of an allocation.");
    return check_extent(launcher, texture, is_linear);
}

/* NULL when the API call has failed. */
static Block *array_at(Launcher *launcher, uint64_t handle) {
    Block *block = block_at(launcher, BLOCK_ALLOCATION, handle);
    if (block && block->texels.channels != 0)
        return block;
    refuse(launcher, cudaErrorInvalidResourceHandle, "it is given no live array",
           "Make one with cudaMallocArray.");
    return NULL;
}

static uint64_t read_resource(Launcher *launcher, const struct cudaResourceDesc *resource, Texture *texture) {
    if (resource->resType == cudaResourceTypeLinear || resource->resType == cudaResourceTypePitch2D)
        return read_memory(launcher, resource, texture);
    const Block *array = array_at(launcher, (uintptr_t)resource->res.array.array);
    if (array == NULL)
        return cudaErrorInvalidResourceHandle;
    *texture = array->texels;
    return cudaSuccess;
}

static uint64_t read_modes(Launcher *launcher, const struct cudaTextureDesc *modes, Texture *texture) {
    texture->filters = modes->filterMode == cudaFilterModeLinear && texture->pitch != 0;
    texture->has_normalised_coordinates = modes->normalizedCoords != 0;
    texture->has_normalised_values = modes->readMode == cudaReadModeNormalizedFloat;
    memcpy(texture->border, modes->borderColor, sizeof texture->border);
    for (size_t axis = 0; axis < COUNT_OF(texture->modes); axis++)
        texture->modes[axis] = (AddressMode)((unsigned)modes->addressMode[axis] % (ADDRESS_BORDER + 1));
    bool can_normalise = texture->kind != CHANNEL_FLOAT && texture->channel_bits < 32;
    if (texture->filters && texture->kind != CHANNEL_FLOAT &&
        !(texture->has_normalised_values && can_normalise))
        return refuse(launcher, cudaErrorInvalidFilterSetting,
                      "only a texture that gives floats can be filtered",
                      "Use cudaFilterModePoint, or cudaReadModeNormalizedFloat for narrow integers.");
    if (texture->has_normalised_values && !can_normalise)
        return refuse(launcher, cudaErrorInvalidNormSetting,
                      "only integers of 8 or 16 bits can be normalised", "Use cudaReadModeElementType.");
    return cudaSuccess;
}

/* (object, resource, modes, view) */
static uint64_t serve_create(Launcher *launcher, const Arguments *arguments) {
    Engine *engine = launcher->engine;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc modes;
    Texture texture = {0};
    if (!host_read(launcher, arguments->at[1], &resource, sizeof resource) ||
        !host_read(launcher, arguments->at[2], &modes, sizeof modes))
        return 0;
    if (modes.sRGB || arguments->at[3] != 0 || engine->ops->create_texture == NULL)
        return stop_unsupported(launcher, GAP_FEATURE, "a texture in sRGB, with a view, or on this engine");
    uint64_t error = read_resource(launcher, &resource, &texture), handle;
    if (!error)
        error = read_modes(launcher, &modes, &texture);
    if (error)
        return error;
    if (launcher->texture_count == MOST_TEXTURES)
        return stop_unsupported(launcher, GAP_LIMIT, "more than %d texture objects", MOST_TEXTURES);
    if (!count_operation(launcher) ||
        !proceed(launcher, engine->ops->create_texture(engine, &texture, &handle)))
        return 0;
    *ARENA_PUSH(&launcher->arena, launcher->textures, launcher->texture_count) =
        (TextureObject){handle, texture.address};
    return give_word(launcher, arguments->at[0], handle);
}

static uint64_t serve_destroy(Launcher *launcher, const Arguments *arguments) {
    if (arguments->at[0] == 0 || !count_operation(launcher))
        return cudaSuccess;
    for (size_t i = launcher->texture_count; i-- > 0;) {
        if (launcher->textures[i].handle != arguments->at[0])
            continue;
        finish_stream(launcher, EVERY_STREAM);
        if (launcher->engine->ops->destroy_texture)
            launcher->engine->ops->destroy_texture(launcher->engine, arguments->at[0]);
        launcher->textures[i] = (TextureObject){0};
        return cudaSuccess;
    }
    return refuse(launcher, cudaErrorInvalidValue, "it is given no live texture object",
                  "Destroy each one once.");
}

/* (array, format, width, height, flags) */
static uint64_t serve_malloc_array(Launcher *launcher, const Arguments *arguments) {
    struct cudaChannelFormatDesc format;
    Texture texels = {.sizes = {arguments->at[2], arguments->at[3] ? arguments->at[3] : 1}};
    if (!host_read(launcher, arguments->at[1], &format, sizeof format))
        return 0;
    uint64_t error = read_format(launcher, format, &texels);
    uint64_t row = texels.sizes[0] * texel_bytes(&texels);
    texels.pitch = (row + TEXTURE_PITCH_ALIGNMENT - 1) / TEXTURE_PITCH_ALIGNMENT * TEXTURE_PITCH_ALIGNMENT;
    if (!error)
        error = check_extent(launcher, &texels, false);
    Block *block = error ? NULL : allocate_block(launcher, BLOCK_ALLOCATION, texels.pitch * texels.sizes[1]);
    if (block == NULL)
        return error;
    texels.address = block->address;
    block->texels = texels;
    return give_word(launcher, arguments->at[0], block->address);
}

static uint64_t serve_free_array(Launcher *launcher, const Arguments *arguments) {
    Block *array = arguments->at[0] ? array_at(launcher, arguments->at[0]) : NULL;
    if (array)
        release_block(launcher, array);
    return array || arguments->at[0] == 0 ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

/* `place` is an array, a byte of a row, and a row. Gives where the transfer starts in it. */
static uint64_t find_corner(Launcher *launcher, const uint64_t place[3], const Transfer *transfer,
                            uint64_t *address, uint64_t *pitch) {
    const Block *array = array_at(launcher, place[0]);
    if (array == NULL)
        return cudaErrorInvalidResourceHandle;
    const Texture *texels = &array->texels;
    uint64_t width = texels->sizes[0] * texel_bytes(texels), height = texels->sizes[1];
    if (place[1] > width || transfer->width > width - place[1] || place[2] > height ||
        transfer->height > height - place[2])
        return fail_api(launcher, cudaErrorInvalidValue, "out_of_bounds", "The width is in bytes.",
                        "%s fails and does nothing: the array has only %" PRIu64 " rows of %" PRIu64 " bytes",
                        launcher->api, height, width);
    *address = texels->address + place[2] * texels->pitch + place[1];
    *pitch = texels->pitch;
    return cudaSuccess;
}

/* (array, byte, row, source, pitch, width, height, kind, stream) */
static uint64_t serve_rows_to_array(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Transfer transfer = {.from = at[3], .from_pitch = at[4], .width = at[5], .height = at[6]};
    uint64_t error = find_corner(launcher, at, &transfer, &transfer.to, &transfer.to_pitch);
    return error ? error : submit_copy(launcher, transfer, at[7], at[8]);
}

/* (target, pitch, array, byte, row, width, height, kind, stream) */
static uint64_t serve_rows_from_array(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    Transfer transfer = {.to = at[0], .to_pitch = at[1], .width = at[5], .height = at[6]};
    uint64_t error = find_corner(launcher, at + 2, &transfer, &transfer.from, &transfer.from_pitch);
    return error ? error : submit_copy(launcher, transfer, at[7], at[8]);
}

/* (array, byte, row, source, size, kind, stream). The bytes run on from each row into the next. */
static uint64_t serve_bytes_to_array(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    const Block *array = array_at(launcher, at[0]);
    if (array == NULL)
        return cudaErrorInvalidResourceHandle;
    uint64_t width = array->texels.sizes[0] * texel_bytes(&array->texels), error = cudaSuccess;
    for (uint64_t byte = at[1], row = at[2], done = 0; !error && done < at[4] && is_running(launcher);
         byte = 0) {
        uint64_t left = at[4] - done, part = byte < width && width - byte < left ? width - byte : left;
        uint64_t rows = part == width ? left / width : 1;
        Arguments piece = {.at = {at[0], byte, row, at[3] + done, part, part, rows, at[5], at[6]}};
        error = serve_rows_to_array(launcher, &piece);
        done += part * rows;
        row += rows;
    }
    return error;
}

const Service texture_services[] = {
    {"cudaCreateTextureObject", serve_create},
    {"cudaDestroyTextureObject", serve_destroy},
    {"cudaMallocArray", serve_malloc_array},
    {"cudaFreeArray", serve_free_array},
    {"cudaMemcpy2DToArray", serve_rows_to_array},
    {"cudaMemcpy2DToArrayAsync", serve_rows_to_array},
    {"cudaMemcpy2DFromArray", serve_rows_from_array},
    {"cudaMemcpy2DFromArrayAsync", serve_rows_from_array},
    {"cudaMemcpyToArray", serve_bytes_to_array},
    {"cudaMemcpyToArrayAsync", serve_bytes_to_array},
    {0},
};
