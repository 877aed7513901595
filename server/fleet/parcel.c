#include "server/fleet/parcel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/random.h"

Ticket ticket_new(void) {
    uint64_t halves[2];
    random_secret(halves, sizeof halves);
    Ticket ticket;
    snprintf(ticket.hex, sizeof ticket.hex, "%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
    return ticket;
}

static Ticket ticket_from(const char *word) {
    Ticket ticket = {0};
    size_t size = sizeof ticket.hex - 1;
    if (strlen(word) == size && strspn(word, "0123456789abcdef") == size)
        memcpy(ticket.hex, word, size);
    return ticket;
}

Ticket ticket_of(const natsMsg *message) {
    const char *dot = strrchr(natsMsg_GetSubject(message), '.');
    return ticket_from(dot ? dot + 1 : "");
}

static const char *subject_of_part(Arena *arena, const Ticket *ticket, const Ticket *name, int64_t index) {
    return arena_format(arena, SUBJECT_PARTS ".%s.%s.%" PRId64, ticket->hex, name->hex, index);
}

static bool publish(Broker *broker, const char *subject, Text bytes, Error *error) {
    return broker_check(js_Publish(NULL, broker->streams, subject, bytes.data, (int)bytes.size, NULL, NULL),
                        "publishing", error);
}

ParcelStatus parcel_send(Broker *broker, const char *subject, const Ticket *ticket, const json_t *contents,
                         bool *has_parts, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(buffer);
    json_append(&buffer, contents);
    Text bytes = buffer_text(&buffer);
    if (bytes.size > PARCEL_MOST_BYTES) {
        error_format(error, "it is larger than the fleet's limit of %d bytes", PARCEL_MOST_BYTES);
        return PARCEL_BROKEN;
    }
    /* The broker hands a part back in Base64, which must fit a message too. */
    size_t part_size = (size_t)natsConnection_GetMaxPayload(broker->connection) / 2 + 1;
    if (bytes.size > part_size) {
        *has_parts = true;
        Ticket name = ticket_new(); /* Two workers may answer one order at once. */
        int64_t count = 0;
        for (size_t at = 0; at < bytes.size; at += part_size)
            if (!publish(broker, subject_of_part(&arena, ticket, &name, count++),
                         text_slice(bytes, at, at + part_size), error))
                return PARCEL_DELAYED;
        bytes = text_of(arena_format(&arena, "{\"parts\":%" PRId64 ",\"name\":\"%s\"}", count, name.hex));
    }
    return publish(broker, subject, bytes, error) ? PARCEL_OK : PARCEL_DELAYED;
}

static ParcelStatus gather(Broker *broker, const Ticket *ticket, const json_t *label, Buffer *whole,
                           Error *error) {
    Ticket name = ticket_from(json_get_string(label, "name", ""));
    for (int64_t i = 0; i < json_get_integer(label, "parts", 0); i++) {
        SCOPED_ARENA(arena);
        natsMsg *part = NULL;
        natsStatus status = name.hex[0] ? js_GetLastMsg(&part, broker->streams, STREAM_PARTS,
                                                        subject_of_part(&arena, ticket, &name, i), NULL, NULL)
                                        : NATS_NOT_FOUND;
        if (!broker_check(status, "fetching a part", error))
            return status == NATS_NOT_FOUND ? PARCEL_BROKEN : PARCEL_DELAYED;
        buffer_append(whole, broker_bytes(part));
        natsMsg_Destroy(part);
        if (whole->size > PARCEL_MOST_BYTES) {
            error_format(error, "its parts exceed %d bytes", PARCEL_MOST_BYTES);
            return PARCEL_BROKEN;
        }
    }
    return PARCEL_OK;
}

ParcelStatus parcel_open(Broker *broker, const natsMsg *message, json_t **contents, bool *has_parts,
                         Error *error) {
    *contents = json_parse(broker_bytes(message), error);
    if (json_object_get(*contents, "parts")) {
        *has_parts = true;
        json_auto_t *label = *contents;
        *contents = NULL;
        Ticket ticket = ticket_of(message);
        SCOPED_BUFFER(whole);
        ParcelStatus status = gather(broker, &ticket, label, &whole, error);
        if (status != PARCEL_OK)
            return status;
        *contents = json_parse(buffer_text(&whole), error);
    }
    return *contents ? PARCEL_OK : PARCEL_BROKEN;
}

void parcel_drop_parts(Broker *broker, const Ticket *ticket) {
    SCOPED_ARENA(arena);
    jsOptions options = {.Stream.Purge.Subject = arena_format(&arena, SUBJECT_PARTS ".%s.>", ticket->hex)};
    js_PurgeStream(broker->streams, STREAM_PARTS, &options, NULL);
}
