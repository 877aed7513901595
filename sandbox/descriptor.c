#include "sandbox/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    char byte;
    struct iovec bytes;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
} Envelope;

static struct msghdr *address(Envelope *envelope) {
    *envelope = (Envelope){.bytes = {&envelope->byte, 1}};
    envelope->header = (struct msghdr){.msg_iov = &envelope->bytes,
                                       .msg_iovlen = 1,
                                       .msg_control = envelope->control,
                                       .msg_controllen = sizeof envelope->control};
    return &envelope->header;
}

bool descriptor_send(int socket, int descriptor, Error *error) {
    Envelope envelope;
    struct msghdr *header = address(&envelope);
    struct cmsghdr *rights = CMSG_FIRSTHDR(header);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(socket, header, MSG_NOSIGNAL)) == 1 ||
           error_set_errno(error, "cannot hand over a descriptor");
}

int descriptor_receive(int socket, Error *error) {
    Envelope envelope;
    struct msghdr *header = address(&envelope);
    bool has_come = TEMP_FAILURE_RETRY(recvmsg(socket, header, MSG_CMSG_CLOEXEC)) == 1;
    const struct cmsghdr *rights = has_come ? CMSG_FIRSTHDR(header) : NULL;
    int descriptor = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    else
        error_format(error, "a descriptor was due, and none came");
    return descriptor;
}
