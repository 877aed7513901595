#include "server/http/idempotency.h"

#include <string.h>

enum {
    MOST_KEY_BYTES = 255
};

Sha256 idempotency_fingerprint(const Request *request, const char *kind, Sha256 body) {
    SCOPED_BUFFER(asked);
    buffer_format(&asked, "%s %s", kind, body.hex);
    for (size_t i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, "wait") != 0)
            buffer_format(&asked, "\n%s=%s", request->parameters[i].name, request->parameters[i].value);
    return sha256_of(buffer_text(&asked));
}

Reply idempotency_recall(const Request *request, const Idempotency *idempotency, Id *earlier) {
    *earlier = (Id){0};
    if (idempotency->key == NULL)
        return (Reply){0};
    if (*idempotency->key == '\0' || strlen(idempotency->key) > MOST_KEY_BYTES)
        return reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                             "an Idempotency-Key has 1 to %d bytes", MOST_KEY_BYTES);
    Sha256 fingerprint;
    Error error;
    if (!store_recall(request->service->store, idempotency->key, earlier, &fingerprint, &error))
        return reply_fault(request, &error);
    if (earlier->text[0] && strcmp(fingerprint.hex, idempotency->fingerprint.hex) != 0)
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "key_reused",
                             "this Idempotency-Key was used for another request");
    return (Reply){0};
}
