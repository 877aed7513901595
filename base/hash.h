/* SHA-256, as 64 lower-case hexadecimal digits. */
#pragma once

#include "base/text.h"

typedef struct {
    char hex[65];
} Sha256;

Sha256 sha256_of(Text text);

/* For bytes that were hashed piece by piece with Nettle. */
struct sha256_ctx;
Sha256 sha256_finish(struct sha256_ctx *context);
