/* What macros hide. NVRTC places an error that arises inside a macro at the macro's name, and takes a macro
 * that it was never given for a name like any other. */
#pragma once

#include "validator/compile/draft.h"

typedef struct {
    const Token **items;
    size_t count;
} TokenList;

/* The tokens that an error at `use` may really be about: its arguments, its definitions in the source, and
 * those of the macros in them, up to a bound. Parameters are not replaced. Empty when `use` is no macro. */
TokenList macro_contents(const Draft *draft, const Token *use);

/* Whether the token is one of PyTorch's macros that neither the source nor a stand-in header defines. */
bool macro_lacks_stand_in(const Draft *draft, const Token *token);
