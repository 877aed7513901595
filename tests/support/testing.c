#include "tests/support/testing.h"

#include "base/file.h"

Text test_data(Arena *arena, const char *name) {
    Text contents = {0};
    Error error;
    if (!file_read(arena, arena_format(arena, "%s/%s", TEST_DATA, name), SIZE_MAX, &contents, &error))
        fail_msg("%s", error.message);
    return contents;
}
