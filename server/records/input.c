#include "server/records/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 << 10,
    /* xz may keep all that it has produced in memory, and libarchive sets it no bound. */
    MOST_XZ_BYTES = 128 << 20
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

static Input *input_new(Input *encoded, bool (*fill)(Input *), void *decoder, void (*release)(void *)) {
    Input *input = memory_new(1, sizeof *input);
    *input = (Input){.line = 1, .fill = fill, .release = release, .decoder = decoder, .encoded = encoded};
    input->room = UINT64_MAX;
    return input;
}

static la_ssize_t feed_archive(struct archive *archive, void *encoded, const void **bytes) {
    (void)archive;
    Text window = input_take_window(encoded);
    *bytes = window.data;
    return (la_ssize_t)window.size;
}

/* At the end of the data, or after an error of libarchive's. */
static bool end_archive(Input *input, bool is_damaged) {
    input->ended = true;
    if (input->encoded->failed)
        return fail(input, input->encoded->error.message);
    input->failed = is_damaged;
    return is_damaged && error_set(&input->error, "the compressed data is damaged or cut short");
}

static bool fill_from_archive(Input *input) {
    const void *bytes;
    size_t size;
    int status = archive_read_data_block(input->decoder, &bytes, &size, &(la_int64_t){0});
    if (status != ARCHIVE_OK)
        return end_archive(input, status != ARCHIVE_EOF);
    buffer_append(&input->storage, (Text){bytes, size});
    return true;
}

static void release_archive(void *archive) {
    archive_read_free(archive);
}

static Input *decompressed(Input *encoded, uint64_t limit) {
    /* libarchive would wait for more than a short first line of a pipe. */
    if (input_peek(encoded) == '{' || input_peek(encoded) == EOF) {
        encoded->room = limit;
        return encoded;
    }
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    Input *input = input_new(encoded, fill_from_archive, archive, release_archive);
    int status = archive_read_open(archive, encoded, NULL, feed_archive, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &(struct archive_entry *){0});
    if (status != ARCHIVE_OK)
        end_archive(input, status != ARCHIVE_EOF);
    else if (archive_filter_count(archive) > 2)
        input->ended = !fail(input, "the data is compressed more than once");
    bool is_bounded_xz = limit < UINT64_MAX && archive_filter_code(archive, 0) == ARCHIVE_FILTER_XZ;
    input->room = is_bounded_xz && limit > MOST_XZ_BYTES ? MOST_XZ_BYTES : limit;
    return input;
}

Input *input_of_descriptor(int descriptor, uint64_t limit) {
    Input *input = input_new(NULL, fill_from_descriptor, NULL, NULL);
    input->descriptor = descriptor;
    return decompressed(input, limit);
}

Input *input_of_text(Text text, uint64_t limit) {
    Input *input = input_new(NULL, NULL, NULL, NULL);
    input->window = text;
    input->ended = true;
    return decompressed(input, limit);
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

static bool fill_from_iconv(Input *input) {
    Text encoded = input_look(input->encoded, 4);
    if (encoded.size == 0)
        return input->encoded->failed && fail(input, input->encoded->error.message);
    char *from = (char *)encoded.data;
    char *to = buffer_extend(&input->storage, CHUNK_BYTES);
    size_t unread = encoded.size, unused = CHUNK_BYTES;
    iconv(input->decoder, &from, &unread, &to, &unused);
    skip(input->encoded, encoded.size - unread);
    trim_chunk(input, unused);
    return unread < encoded.size || fail(input, "the text is damaged, or not in the encoding that was given");
}

static void release_iconv(void *converter) {
    iconv_close(converter);
}

Input *input_as_text(Input *input, const char *encoding) {
    Text start = input_look(input, input_peek(input) >= 0xFE ? 2 : 1);
    if (text_starts_with(start, "\xFF\xFE") || text_starts_with(start, "\xFE\xFF"))
        encoding = "UTF-16";
    if (input_skip_mark(input) || encoding == NULL)
        return input;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1)
        return input_new(input, fill_from_iconv, converter, release_iconv);
    Input *refusal = input_new(input, NULL, NULL, NULL);
    refusal->ended = refusal->failed = true;
    error_format(&refusal->error, "unknown encoding \"%.40s\"; `iconv -l` lists them", encoding);
    return refusal;
}

bool input_read_file(Arena *arena, const char *path, size_t limit, Text *text, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "cannot open %s", path);
    Input *input = input_as_text(input_of_descriptor(descriptor, UINT64_MAX), NULL);
    bool fits = input_look(input, limit + 1).size <= limit ||
                error_set(error, "%s: larger than the limit of %zu bytes", path, limit);
    bool is_read = fits && (!input->failed || error_set(error, "%s: %s", path, input->error.message));
    if (is_read)
        *text = arena_text(arena, input->window);
    input_free(input);
    close(descriptor);
    return is_read;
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

Text input_take_window(Input *input) {
    Text window = input_look(input, 1);
    skip(input, window.size);
    return window;
}

bool input_skip_mark(Input *input) {
    if (input_peek(input) != 0xEF || !text_starts_with(input_look(input, 3), "\xEF\xBB\xBF"))
        return false;
    skip(input, 3);
    return true;
}
