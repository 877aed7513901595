/* A server without tokens trusts whoever reaches it on loopback, and that includes every page in the user's
 * browser. Such a page gives itself away by its Origin, or by its Host if it has pointed its own name at
 * 127.0.0.1. */
#include "server/http/guard.h"

#include <string.h>

#include "server/http/listener.h"
#include "server/list.h"

static bool is_allowed_host(Request *request, const char *address) {
    const char *port;
    const char *host = host_of(&request->arena, address, &port);
    for (Text rest = text_of(request->options->allowed_hosts), item; list_next(&rest, ',', &item);) {
        const char *name = arena_string(&request->arena, item);
        if (strcasecmp(name, host) == 0 || strcasecmp(name, address) == 0)
            return true;
    }
    return false;
}

static bool is_our_origin(Request *request, const char *origin, const char *host) {
    const char *scheme_end = strstr(origin, "://");
    return scheme_end &&
           ((host && strcasecmp(scheme_end + 3, host) == 0) || is_allowed_host(request, scheme_end + 3));
}

static Access access_of_token(const Request *request, Tokens *tokens) {
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (header == NULL || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return ACCESS_NONE;
    return tokens_access(tokens, text_trim(text_of(header + strlen(scheme))));
}

Reply guard_request(Request *request, Tokens *tokens, Access needed) {
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    const char *origin = request_header(request, "Origin");
    const char *port;
    if (tokens == NULL && host && !host_is_loopback(host_of(&request->arena, host, &port)) &&
        !is_allowed_host(request, host))
        return reply_problem(
            MHD_HTTP_FORBIDDEN, "host_refused",
            "the Host \"%.100s\" is not this machine; if a proxy sends it, name it in --allow-host", host);
    if (origin && !is_our_origin(request, origin, host))
        return reply_problem(MHD_HTTP_FORBIDDEN, "origin_refused",
                             "pages from the Origin \"%.100s\" may not use this server", origin);
    request->access = tokens ? access_of_token(request, tokens) : ACCESS_ADMIN;
    if (request->access >= needed)
        return (Reply){0};
    if (request->access > ACCESS_NONE)
        return reply_problem(MHD_HTTP_FORBIDDEN, "scope_too_narrow",
                             "this needs a token with the scope %s, and yours has %s", access_name(needed),
                             access_name(request->access));
    return reply_with_header(reply_problem(MHD_HTTP_UNAUTHORIZED, "token_needed",
                                           "send a valid token as `Authorization: Bearer TOKEN`"),
                             MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
}
