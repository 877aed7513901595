#include "sandbox/message.h"

#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/json.h"

typedef struct {
    uint32_t json_bytes;
    uint32_t blob_bytes[MESSAGE_BLOBS];
} Header;

static MessageStatus failed(Error *error, const char *cause) {
    error_format(error, "%s", cause);
    return MESSAGE_FAILED;
}

static MessageStatus await(int socket, short event, double deadline_ms, Error *error) {
    double left_ms = deadline_ms - clock_ms();
    if (left_ms <= 0) {
        error_format(error, "it did not answer in time");
        return MESSAGE_LATE;
    }
    struct pollfd watched = {.fd = socket, .events = event};
    if (poll(&watched, 1, (int)fmin(left_ms + 1, 60000)) < 0 && errno != EINTR)
        return failed(error, "its socket cannot be watched");
    return MESSAGE_OK;
}

static bool should_retry(ssize_t result) {
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static MessageStatus send_all(int socket, Text bytes, double deadline_ms, Error *error) {
    MessageStatus status = MESSAGE_OK;
    while (bytes.size > 0 && status == MESSAGE_OK) {
        ssize_t sent = send(socket, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            bytes = text_slice(bytes, (size_t)sent, bytes.size);
        else
            status =
                should_retry(sent) ? await(socket, POLLOUT, deadline_ms, error) : failed(error, "it ended");
    }
    return status;
}

static MessageStatus receive_all(int socket, void *bytes, size_t size, double deadline_ms, Error *error) {
    MessageStatus status = MESSAGE_OK;
    for (size_t done = 0; done < size && status == MESSAGE_OK;) {
        ssize_t got = recv(socket, (char *)bytes + done, size - done, MSG_DONTWAIT);
        if (got > 0)
            done += (size_t)got;
        else
            status =
                should_retry(got) ? await(socket, POLLIN, deadline_ms, error) : failed(error, "it ended");
    }
    return status;
}

static bool is_within_limits(const Header *header) {
    uint64_t total = header->json_bytes;
    for (size_t i = 0; i < MESSAGE_BLOBS; i++)
        total += header->blob_bytes[i];
    return header->json_bytes <= MESSAGE_MOST_JSON_BYTES && total <= MESSAGE_MOST_BYTES;
}

static uint32_t saturated(size_t size) {
    return size > UINT32_MAX ? UINT32_MAX : (uint32_t)size;
}

size_t message_size(const Message *message) {
    size_t size = sizeof(Header) + json_dumpb(message->body, NULL, 0, JSON_COMPACT);
    for (size_t i = 0; i < MESSAGE_BLOBS; i++)
        size += message->blobs[i].size;
    return size;
}

MessageStatus message_send(int socket, const Message *message, double deadline_ms, Error *error) {
    SCOPED_BUFFER(json);
    json_append(&json, message->body);
    Header header = {.json_bytes = saturated(json.size)};
    for (size_t i = 0; i < MESSAGE_BLOBS; i++)
        header.blob_bytes[i] = saturated(message->blobs[i].size);
    if (!is_within_limits(&header))
        return failed(error, "the message is too large");

    MessageStatus status = send_all(socket, (Text){(const char *)&header, sizeof header}, deadline_ms, error);
    if (status == MESSAGE_OK)
        status = send_all(socket, buffer_text(&json), deadline_ms, error);
    for (size_t i = 0; i < MESSAGE_BLOBS && status == MESSAGE_OK; i++)
        status = send_all(socket, message->blobs[i], deadline_ms, error);
    return status;
}

void message_frame(Buffer *frame, const json_t *body) {
    SCOPED_BUFFER(json);
    json_append(&json, body);
    Header header = {.json_bytes = saturated(json.size)};
    buffer_append(frame, (Text){(const char *)&header, sizeof header});
    buffer_append(frame, buffer_text(&json));
}

static MessageStatus receive_part(int socket, Arena *arena, size_t size, Text *part, double deadline_ms,
                                  Error *error) {
    char *bytes = arena_new(arena, size + 1, 1);
    *part = (Text){bytes, size};
    return receive_all(socket, bytes, size, deadline_ms, error);
}

MessageStatus message_receive(int socket, Arena *arena, Message *message, double deadline_ms, Error *error) {
    *message = (Message){0};
    Header header = {0};
    MessageStatus status = receive_all(socket, &header, sizeof header, deadline_ms, error);
    if (status != MESSAGE_OK)
        return status;
    if (!is_within_limits(&header))
        return failed(error, "its message is too large");

    SCOPED_ARENA(scratch);
    Text json;
    status = receive_part(socket, &scratch, header.json_bytes, &json, deadline_ms, error);
    for (size_t i = 0; i < MESSAGE_BLOBS && status == MESSAGE_OK; i++)
        status = receive_part(socket, arena, header.blob_bytes[i], &message->blobs[i], deadline_ms, error);
    if (status != MESSAGE_OK)
        return status;

    json_t *body = json_parse(json, error);
    if (!json_is_object(body)) {
        json_decref(body);
        return failed(error, "its message is not a JSON object");
    }
    message->body = body;
    return MESSAGE_OK;
}

bool message_ask(int socket, Message ask, Arena *arena, Message *reply, Error *error) {
    json_auto_t *body = ask.body;
    *reply = (Message){0};
    return message_send(socket, &ask, NO_DEADLINE, error) == MESSAGE_OK &&
           message_receive(socket, arena, reply, NO_DEADLINE, error) == MESSAGE_OK;
}
