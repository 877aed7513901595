/* A strict codec between C structs and JSON, driven by one table of fields for each struct.
 *
 * Reading refuses a member that is missing, unknown or of another type, so nothing ever becomes a zero in
 * silence. Only a field that is marked `may_be_null` can be null. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *name;
    int64_t value;
} NamedNumber;

/* Written as an object. */
typedef struct {
    NamedNumber *items;
    size_t count;
} NamedNumbers;

typedef enum {
    FIELD_BOOL,
    FIELD_INT,
    FIELD_UINT32,
    FIELD_INT64,
    FIELD_UINT64,
    FIELD_DOUBLE,
    FIELD_STRING,
    FIELD_NAMED_NUMBERS,
    FIELD_ENUM,
    FIELD_STRUCT,
    FIELD_POINTER, /* To a struct. */
    FIELD_JSON,    /* Borrowed, and of any form. */
} FieldKind;

/* A table of them ends with a null name. */
typedef struct Field {
    const char *name;
    FieldKind kind;
    size_t offset, size; /* The size is that of one item, or of what a pointer points to. */
    size_t length;       /* Of an array within the struct; else 0. */
    bool is_list;        /* A pointer to items, with their number in a size_t at `count_offset`. */
    size_t count_offset;
    bool may_be_null;           /* Null stands for NULL, NaN or 0. */
    int digits;                 /* That a double keeps after the point; 0 keeps all. */
    const struct Field *fields; /* Of a struct. */
    const char *const *names;   /* Of an enum, ending with NULL. */
} Field;

#define FIELD_MEMBER(Type, member) (((Type *)0)->member)
/* clang-format off */
#define FIELD_KIND(value) _Generic(value, \
    bool: FIELD_BOOL, int: FIELD_INT, uint32_t: FIELD_UINT32, int64_t: FIELD_INT64, uint64_t: FIELD_UINT64, \
    double: FIELD_DOUBLE, const char *: FIELD_STRING, NamedNumbers: FIELD_NAMED_NUMBERS, \
    const json_t *: FIELD_JSON, default: FIELD_STRUCT)

/* Each begins a Field's initialiser, which may go on with `fields`, `digits` or `may_be_null`. */
#define FIELD_NAMED(name, Type, member) \
    name, FIELD_KIND(FIELD_MEMBER(Type, member)), offsetof(Type, member), \
    .size = sizeof(__typeof__(FIELD_MEMBER(Type, member)))
#define FIELD(Type, member) FIELD_NAMED(#member, Type, member)
#define FIELD_OF_NAMES(Type, member, listed) #member, FIELD_ENUM, offsetof(Type, member), .names = (listed)
#define FIELD_POINTING(Type, member, table) \
    #member, FIELD_POINTER, offsetof(Type, member), sizeof *FIELD_MEMBER(Type, member), \
    .may_be_null = true, .fields = (table)
#define FIELD_ARRAY(Type, member) \
    #member, FIELD_KIND(*FIELD_MEMBER(Type, member)), offsetof(Type, member), \
    sizeof *FIELD_MEMBER(Type, member), .length = COUNT_OF(FIELD_MEMBER(Type, member))
#define FIELD_LIST(Type, member, count) \
    #member, FIELD_KIND(*FIELD_MEMBER(Type, member)), offsetof(Type, member), \
    sizeof *FIELD_MEMBER(Type, member), .is_list = true, .count_offset = offsetof(Type, count)
/* clang-format on */

json_t *codec_write(const Field *fields, const void *from);

/* Reads into a zeroed struct. Its strings and lists live in `arena`. The error names the member. */
bool codec_read(Arena *arena, const Field *fields, const json_t *object, void *to, Error *error);
