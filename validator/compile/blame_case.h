/* One error on trial. Shared by blame.c, which decides, and blame_names.c, which knows the libraries' names.
 */
#pragma once

#include "validator/compile/blame.h"

typedef struct {
    const char *code; /* NULL for a gap. */
    Gap gap;
    const char *message, *hint;
} Blame;

typedef struct {
    Arena *arena;
    const ToolkitHeaders *toolkit;
    const Draft *draft;
    const Diagnostic *error;
} Case;

/* The text of the message's quotation with this number, from 0; or "". */
const char *case_quotation(const Case *at, int number);

/* A TOKEN_END when the error is not in the source. */
const Token *case_token(const Case *at);

/* False when the error is not about an unknown name. */
bool blame_unknown_name(const Case *at, Blame *blame);

/* The gap for a real name. `scope` may be "". */
Blame blame_lack_of_stand_in(const Case *at, const char *scope, const char *name);

/* Whether a qualified name lies in a namespace that stand-ins fill. */
bool is_stand_in_name(const char *name);

/* A real namespace or class, before `::`, that the stand-ins may lack: `detail` in `at::cuda::detail::`. */
bool is_unserved_scope(const Case *at, const Token *token);
