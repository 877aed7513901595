#include "server/http/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LOOPBACK_NETWORK = 127,
    HIGHEST_PORT = 65535
};

bool host_is_loopback(const char *host) {
    struct in_addr version4;
    struct in6_addr version6;
    if (inet_pton(AF_INET, host, &version4) == 1)
        return ntohl(version4.s_addr) >> 24 == LOOPBACK_NETWORK;
    if (inet_pton(AF_INET6, host, &version6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&version6);
    return strcasecmp(host, "localhost") == 0;
}

const char *host_of(Arena *arena, const char *address, const char **port) {
    const char *colon = strrchr(address, ':');
    if (colon && strchr(colon, ']'))
        colon = NULL;
    *port = colon ? colon + 1 : NULL;
    Text host = colon ? (Text){address, (size_t)(colon - address)} : text_of(address);
    bool is_bracketed = text_starts_with(host, "[") && text_ends_with(host, "]");
    return arena_string(arena, is_bracketed ? text_slice(host, 1, host.size - 1) : host);
}

static bool bind_to(Listener *listener, Arena *arena, const struct addrinfo *address, const char *lacking,
                    Error *error) {
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    if (lacking && !host_is_loopback(host))
        return error_set(error, "other machines could reach it, so it needs %s", lacking);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    listener->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 ||
        setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener->socket, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0 ||
        getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0)
        return error_set_errno(error, "cannot listen");
    getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    listener->address = arena_format(arena, address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

bool listener_open(Listener *listener, Arena *arena, const char *address, const char *lacking, Error *error) {
    *listener = (Listener){.socket = -1};
    const char *port;
    const char *host = host_of(arena, address, &port);
    if (port == NULL || *host == '\0' || strcasecmp(host, "localhost") == 0) {
        port = port ? port : host;
        host = "127.0.0.1";
    }
    char *end;
    if (strtoul(port, &end, 10) > HIGHEST_PORT || end == port || *end)
        return error_set(error, "--listen %s: expected HOST:PORT, as in 127.0.0.1:8080", address);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0)
        return error_set(error, "--listen %s: %s", address, gai_strerror(status));
    bool is_bound = bind_to(listener, arena, found, lacking, error);
    freeaddrinfo(found);
    if (!is_bound && listener->socket >= 0) {
        close(listener->socket);
        listener->socket = -1;
    }
    return is_bound || error_prefix(error, "--listen %s", address);
}
