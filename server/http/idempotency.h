/* Idempotency-Key: a request that comes again finds what its first attempt stored. */
#pragma once

#include "server/http/request.h"

/* Of all that decides what is stored: the kind of request, the hash of its body, and its parameters. A retry
 * may wait for longer or shorter. */
Sha256 idempotency_fingerprint(const Request *request, const char *kind, Sha256 body);

/* Sets `earlier` to what a request with this key made, and leaves it empty when there was none. Gives a
 * refusal or no reply. The caller holds the key's claim. */
Reply idempotency_recall(const Request *request, const Idempotency *idempotency, Id *earlier);
