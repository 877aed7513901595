#include "server/records/input.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

enum {
    CHUNK_BYTES = 64 << 10,
    ZLIB_GZIP_FORMAT = 16 + MAX_WBITS
};

static bool fail(Input *input, const char *cause) {
    input->failed = true;
    return error_set(&input->error, "%s", cause);
}

static void skip(Input *input, size_t size) {
    input->window = text_slice(input->window, size, input->window.size);
}

/* Gives back the part of a chunk that was not filled. */
static void trim_chunk(Input *input, size_t unused) {
    buffer_truncate(&input->storage, input->storage.size - unused);
}

static bool fill_from_descriptor(Input *input) {
    char *chunk = buffer_extend(&input->storage, CHUNK_BYTES);
    ssize_t size = TEMP_FAILURE_RETRY(read(input->descriptor, chunk, CHUNK_BYTES));
    trim_chunk(input, CHUNK_BYTES - (size > 0 ? (size_t)size : 0));
    if (size < 0) {
        input->failed = true;
        return error_set_errno(&input->error, "cannot read");
    }
    return size > 0;
}

static bool end_decoding(Input *input) {
    if (input->encoded->failed)
        return fail(input, input->encoded->error.message);
    return input->is_mid_frame ? fail(input, "the compressed data is cut short") : false;
}

static bool fill_from_gzip(Input *input) {
    z_stream *stream = input->decoder;
    Text encoded = text_slice(input_look(input->encoded, 1), 0, CHUNK_BYTES);
    if (encoded.size == 0 && !input->is_mid_frame)
        return end_decoding(input);
    stream->next_in = (const Bytef *)encoded.data;
    stream->avail_in = (uInt)encoded.size;
    stream->next_out = (Bytef *)buffer_extend(&input->storage, CHUNK_BYTES);
    stream->avail_out = CHUNK_BYTES;
    int status = inflate(stream, Z_NO_FLUSH);
    skip(input->encoded, encoded.size - stream->avail_in);
    trim_chunk(input, stream->avail_out);
    input->is_mid_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        return inflateReset(stream) == Z_OK;
    if (status == Z_BUF_ERROR)
        return end_decoding(input);
    return status == Z_OK || fail(input, "the gzip data is damaged");
}

static void release_gzip(void *stream) {
    inflateEnd(stream);
    free(stream);
}

static bool fill_from_zstd(Input *input) {
    Text encoded = input_look(input->encoded, 1);
    ZSTD_inBuffer from = {encoded.data, encoded.size, 0};
    ZSTD_outBuffer to = {buffer_extend(&input->storage, CHUNK_BYTES), CHUNK_BYTES, 0};
    size_t wanted = ZSTD_decompressStream(input->decoder, &to, &from);
    skip(input->encoded, from.pos);
    trim_chunk(input, to.size - to.pos);
    if (ZSTD_isError(wanted))
        return fail(input, "the zstd data is damaged, or needs a window of over 128 MiB");
    if (encoded.size == 0 && to.pos == 0)
        return end_decoding(input);
    input->is_mid_frame = wanted != 0;
    return true;
}

static void release_zstd(void *context) {
    ZSTD_freeDCtx(context);
}

static bool fill_from_utf16(Input *input) {
    Text encoded = input_look(input->encoded, 4);
    if (encoded.size == 0)
        return end_decoding(input);
    char *from = (char *)encoded.data;
    char *to = buffer_extend(&input->storage, CHUNK_BYTES);
    size_t unread = encoded.size, unused = CHUNK_BYTES;
    iconv(input->decoder, &from, &unread, &to, &unused);
    skip(input->encoded, encoded.size - unread);
    trim_chunk(input, unused);
    return unread < encoded.size || fail(input, "the UTF-16 text is damaged");
}

static void release_iconv(void *converter) {
    iconv_close(converter);
}

static Input *input_new(Input *encoded, bool (*fill)(Input *), void *decoder, void (*release)(void *)) {
    Input *input = memory_new(1, sizeof *input);
    *input = (Input){.line = 1, .fill = fill, .release = release, .decoder = decoder, .encoded = encoded};
    input->room = UINT64_MAX;
    return input;
}

static Input *decompressed(Input *input) {
    Text magic = input_look(input, 4);
    if (text_starts_with(magic, "\x1F\x8B")) {
        z_stream *stream = memory_new(1, sizeof *stream);
        if (inflateInit2(stream, ZLIB_GZIP_FORMAT) != Z_OK)
            _exit(EXIT_OUT_OF_MEMORY);
        return input_new(input, fill_from_gzip, stream, release_gzip);
    }
    if (text_starts_with(magic, "\x28\xB5\x2F\xFD") || text_starts_with(magic, "\x50\x2A\x4D\x18"))
        return input_new(input, fill_from_zstd, ZSTD_createDCtx(), release_zstd);
    return input;
}

/* Without a byte-order mark, UTF-16 shows by the zero halves of its first two characters. */
static const char *utf16_encoding(Text start) {
    if (start.size < 4)
        return NULL;
    const char *bytes = start.data;
    if (text_starts_with(start, "\xFF\xFE") || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return "UTF-16LE";
    if (text_starts_with(start, "\xFE\xFF") || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return "UTF-16BE";
    return NULL;
}

static Input *decoded(Input *input, uint64_t limit) {
    input = decompressed(input);
    input->room = limit;
    const char *encoding = utf16_encoding(input_look(input, 4));
    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)converter != -1)
            input = input_new(input, fill_from_utf16, converter, release_iconv);
    }
    input_skip_mark(input);
    return input;
}

Input *input_of_descriptor(int descriptor, uint64_t limit) {
    Input *input = input_new(NULL, fill_from_descriptor, NULL, NULL);
    input->descriptor = descriptor;
    return decoded(input, limit);
}

Input *input_of_text(Text text, uint64_t limit) {
    Input *input = input_new(NULL, NULL, NULL, NULL);
    input->window = text;
    input->ended = true;
    return decoded(input, limit);
}

void input_free(Input *input) {
    while (input) {
        Input *encoded = input->encoded;
        if (input->release)
            input->release(input->decoder);
        buffer_free(&input->storage);
        free(input);
        input = encoded;
    }
}

Text input_look(Input *input, size_t size) {
    if (input->window.size >= size || input->ended)
        return input->window;
    if (input->window.size > 0)
        memmove(input->storage.data, input->window.data, input->window.size);
    buffer_truncate(&input->storage, input->window.size);
    while (input->storage.size < size && !input->ended) {
        size_t before = input->storage.size;
        input->ended = !input->fill(input);
        size_t added = input->storage.size - before;
        if (added > input->room)
            input->ended = !fail(input, "the data is too large once it is decompressed");
        else
            input->room -= added;
    }
    input->window = buffer_text(&input->storage);
    return input->window;
}

Text input_take_run(Input *input, char stop, char other_stop) {
    Text window = input_look(input, 1);
    size_t size = 0;
    while (size < window.size && window.data[size] != '\n' && window.data[size] != stop &&
           window.data[size] != other_stop)
        size++;
    skip(input, size);
    return text_slice(window, 0, size);
}

bool input_skip_mark(Input *input) {
    if (input_peek(input) != 0xEF || !text_starts_with(input_look(input, 3), "\xEF\xBB\xBF"))
        return false;
    skip(input, 3);
    return true;
}
