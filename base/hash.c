#include "base/hash.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

Sha256 sha256_finish(struct sha256_ctx *context) {
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof digest, digest);
    Sha256 hash = {0};
    base16_encode_update(hash.hex, sizeof digest, digest);
    return hash;
}

Sha256 sha256_of(Text text) {
    struct sha256_ctx context;
    sha256_init(&context);
    if (text.size > 0)
        sha256_update(&context, text.size, (const uint8_t *)text.data);
    return sha256_finish(&context);
}
