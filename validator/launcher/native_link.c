#include "validator/launcher/native_link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/json.h"
#include "sandbox/descriptor.h"
#include "sandbox/message.h"

bool link_open(NativeLink *link, int server_socket, const char *program, Error *error) {
    json_auto_t *ask = json_pack("{s:s, s:s}", "ask", "host", "details", program);
    bool is_asked = message_send(server_socket, &(Message){.body = ask}, NO_DEADLINE, error) == MESSAGE_OK;
    *link = (NativeLink){.socket = is_asked ? descriptor_receive(server_socket, error) : -1};
    link->is_broken = link->socket < 0;
    return !link->is_broken;
}

static void await_socket(NativeLink *link, short event) {
    double start_ms = clock_ms();
    poll(&(struct pollfd){link->socket, event, 0}, 1, (int)link->patience_ms + 1);
    link->patience_ms -= clock_ms() - start_ms;
    link->is_broken |= link->patience_ms <= 0;
}

static bool transfer(NativeLink *link, char *bytes, size_t size, bool is_sent) {
    while (size > 0 && !link->is_broken) {
        ssize_t done = is_sent ? send(link->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                               : recv(link->socket, bytes, size, MSG_DONTWAIT);
        if (done > 0) {
            bytes += done;
            size -= (size_t)done;
        } else if (done < 0 && (errno == EAGAIN || errno == EINTR)) {
            await_socket(link, is_sent ? POLLOUT : POLLIN);
        } else {
            link->is_broken = true;
        }
    }
    return !link->is_broken;
}

bool link_await_call(NativeLink *link, KassayCall *call) {
    if (!transfer(link, (char *)call, sizeof *call, false))
        return false;
    call->name[sizeof call->name - 1] = '\0';
    for (size_t i = 0; i < KASSAY_CALL_ARGUMENTS; i++)
        if (call->sizes[i] > KASSAY_ARGUMENT_BYTES)
            call->sizes[i] = 0;
    return true;
}

void link_resume(NativeLink *link, KassayVerb verb, uint64_t address, uint64_t size) {
    link->has_page &= verb == KASSAY_READ;
    transfer(link, (char *)&(KassayOrder){verb, address, size}, sizeof(KassayOrder), true);
}

static uint64_t await_answer(NativeLink *link) {
    uint64_t answer = 0;
    return transfer(link, (char *)&answer, sizeof answer, false) ? answer : 0;
}

uint64_t link_ask(NativeLink *link, KassayVerb verb, uint64_t address, uint64_t size) {
    link_resume(link, verb, address, size);
    return await_answer(link);
}

static size_t piece_of(size_t size) {
    return size < KASSAY_PIECE_BYTES ? size : KASSAY_PIECE_BYTES;
}

static bool read_pieces(NativeLink *link, uint64_t address, char *bytes, size_t size) {
    for (size_t done = 0; done < size; done += KASSAY_PIECE_BYTES)
        if (!link_ask(link, KASSAY_READ, address + done, piece_of(size - done)) ||
            !transfer(link, bytes + done, piece_of(size - done), false))
            return false;
    return true;
}

bool link_read(NativeLink *link, uint64_t address, void *bytes, size_t size) {
    uint64_t offset = address % NATIVE_PAGE_BYTES;
    if (address < NATIVE_PAGE_BYTES)
        return false;
    if (size > NATIVE_PAGE_BYTES - offset)
        return read_pieces(link, address, bytes, size);
    if (!link->has_page || link->page_address != address - offset) {
        if (!read_pieces(link, address - offset, link->page, NATIVE_PAGE_BYTES))
            return false;
        link->page_address = address - offset;
        link->has_page = true;
    }
    memcpy(bytes, link->page + offset, size);
    return true;
}

bool link_write(NativeLink *link, uint64_t address, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += KASSAY_PIECE_BYTES) {
        link_resume(link, KASSAY_WRITE, address + done, piece_of(size - done));
        if (!transfer(link, (char *)bytes + done, piece_of(size - done), true) || !await_answer(link))
            return false;
    }
    return true;
}
