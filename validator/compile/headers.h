/* The headers that a source can include besides the toolkit's, and what is known about the real ones that
 * they stand for. The stand-ins are the files in kernels/include/; the rest is validator/data/headers.json.
 */
#pragma once

#include <jansson.h>

#include "validator/compile/nvrtc_library.h"

enum {
    LONGEST_TOOLKIT_HEADER = 8 << 20
};

/* A member of headers.json. It lasts as long as the process. */
const json_t *headers_table(const char *key);

/* Whether one of an array's patterns matches the name. */
bool patterns_match(const json_t *patterns, const char *name);

/* The key of the first member of a table whose patterns match the name, or NULL. */
const char *headers_look_up(const char *table, const char *name);

/* Whether the header lies among PyTorch's, be it real or not. */
bool headers_is_torch(const char *name);

/* Whether an #include of this name would leave the folders that hold headers. */
bool header_name_escapes(const char *name);

/* The stand-in that an #include of this name gets, or NULL when it is left to the toolkit. */
const char *headers_stand_in(Arena *arena, const char *name);

/* Whether some stand-in defines a macro of this name. */
bool headers_define(const char *macro);

/* The toolkit's headers, as a source sees them. */
typedef struct {
    const char *folder;
    Strings patched_names, patched_texts;
} ToolkitHeaders;

ToolkitHeaders headers_of_toolkit(Arena *arena, const Toolkit *toolkit);

/* Gives the input the toolkit's headers, every stand-in, and an answer to each of `includes` that one stands
 * for. */
void headers_provide(Arena *arena, const ToolkitHeaders *toolkit, const Strings *includes, NvrtcInput *input);
