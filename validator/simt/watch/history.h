/* What a word of memory remembers of the accesses to it, for finding races. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WORD_BYTES = 4
};

typedef enum {
    ACCESS_PLAIN,
    ACCESS_VOLATILE,
    ACCESS_ACCUMULATE, /* An atomic sum, which a plain read must wait for. */
    ACCESS_ATOMIC,     /* Any other; loops around these peek with a plain read first. */
} AccessKind;

/* One thread's access. Time 0 is none. The tag is packed by hand, since bit fields made stores twice as slow.
 */
typedef struct {
    uint32_t time, tag;
} Stamp;

enum {
    TAG_THREAD = (1 << 10) - 1,
    TAG_BYTES_SHIFT = 10, /* One bit for each byte of the word. */
    TAG_KIND_SHIFT = 14,
    TAG_WRITE = 1 << 16,
    TAG_LEFT_UNCHANGED = 1 << 17,
    TAG_LINE_SHIFT = 18,
    LATEST_TAGGED_LINE = (1 << 14) - 1,
};

/* A plain write that atomics have overwritten takes the place of the read, since every later atomic must
 * still come after it. */
typedef struct {
    Stamp write, read;
} History;

static inline uint32_t stamp_thread(Stamp stamp) {
    return stamp.tag & TAG_THREAD;
}

static inline AccessKind stamp_kind(Stamp stamp) {
    return (stamp.tag >> TAG_KIND_SHIFT) & 3;
}

static inline bool stamp_is_write(Stamp stamp) {
    return stamp.tag & TAG_WRITE;
}

static inline int stamp_line(Stamp stamp) {
    return (int)(stamp.tag >> TAG_LINE_SHIFT);
}

/* The bits of a tag for the bytes that an access covers in each of its words. */
static inline uint32_t tag_of_bytes(uint64_t address, uint32_t size) {
    return (size < WORD_BYTES ? ((1U << size) - 1) << (address % WORD_BYTES) : 0xFU) << TAG_BYTES_SHIFT;
}
