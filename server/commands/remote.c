#include "server/commands/remote.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json.h"

enum {
    CONNECT_SECONDS = 10,
    MOST_LINE_BYTES = 256 << 20
};

typedef struct {
    CURL *curl;
    struct curl_slist *headers;
    Buffer received; /* What has not been given to `take`. */
    RemoteTake *take;
    void *context;
} Exchange;

void remote_add_parameter(Buffer *path, const char *name, const char *value) {
    if (value == NULL)
        return;
    char *escaped = curl_easy_escape(NULL, value, 0);
    buffer_format(path, "%c%s=%s", strchr(buffer_text(path).data, '?') ? '&' : '?', name, escaped);
    curl_free(escaped);
}

static long status_of(const Exchange *exchange) {
    long status = 0;
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static void take_line(Exchange *exchange) {
    Text line = text_trim(buffer_text(&exchange->received));
    if (line.size > 0)
        exchange->take(exchange->context, line);
    buffer_truncate(&exchange->received, 0);
}

/* libcurl's write callback. Any count but the one given stops the transfer. */
static size_t receive(char *bytes, size_t one, size_t count, void *context) {
    (void)one;
    Exchange *exchange = context;
    Text rest = {bytes, count};
    if (exchange->received.size > MOST_LINE_BYTES)
        return 0;
    bool is_streamed = exchange->take && status_of(exchange) == 200;
    for (size_t end; is_streamed && (end = text_find(rest, 0, "\n")) < rest.size;) {
        buffer_append(&exchange->received, text_slice(rest, 0, end));
        rest = text_slice(rest, end + 1, rest.size);
        take_line(exchange);
    }
    buffer_append(&exchange->received, rest);
    return count;
}

static void exchange_start(Exchange *exchange, const Remote *remote, const char *path) {
    Text base = text_of(remote->url);
    while (text_ends_with(base, "/"))
        base.size--;
    SCOPED_BUFFER(url);
    buffer_format(&url, "%.*s%s", TEXT_ARGS(base), path);

    CURL *curl = exchange->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url.data);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kassay/" KASSAY_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    /* A cluster's http_proxy cannot reach a server on this machine. */
    if (!getenv("no_proxy") && !getenv("NO_PROXY"))
        curl_easy_setopt(curl, CURLOPT_NOPROXY, "localhost,127.0.0.1,::1");
    if (remote->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, remote->token);
    }
}

static void exchange_end(Exchange *exchange) {
    curl_easy_cleanup(exchange->curl);
    curl_slist_free_all(exchange->headers);
    buffer_free(&exchange->received);
}

static bool exchange_run(Exchange *exchange, const Remote *remote, Error *error) {
    CURLcode outcome = curl_easy_perform(exchange->curl);
    long status = status_of(exchange);
    if (status >= 300) {
        json_auto_t *problem = json_parse(buffer_text(&exchange->received), error);
        return error_set(error, "%s answered %ld: %s%s", remote->url, status,
                         json_get_string(problem, "detail", "it may not be a kassay server"),
                         status == 401 && !remote->token ? " (set KASSAY_TOKEN)" : "");
    }
    if (outcome == CURLE_COULDNT_CONNECT)
        return error_set(error, "nothing answers at %s. Start `kassay serve`, or give --url", remote->url);
    return outcome == CURLE_OK || error_set(error, "%s: %s", remote->url, curl_easy_strerror(outcome));
}

static json_t *exchange_json(Exchange *exchange, const Remote *remote, Error *error) {
    if (!exchange_run(exchange, remote, error))
        return NULL;
    json_t *answer = json_parse(buffer_text(&exchange->received), error);
    if (answer == NULL)
        error_format(error, "%s did not answer in JSON, so it may not be a kassay server", remote->url);
    return answer;
}

json_t *remote_get(const Remote *remote, const char *path, Error *error) {
    Exchange exchange __attribute__((cleanup(exchange_end))) = {0};
    exchange_start(&exchange, remote, path);
    return exchange_json(&exchange, remote, error);
}

/* -1 for a pipe. With a size, the server can refuse too large a file before it is sent. */
static curl_off_t size_of(FILE *file) {
    struct stat facts;
    return fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size - ftello(file) : -1;
}

json_t *remote_post(const Remote *remote, const char *path, FILE *body, Error *error) {
    Exchange exchange __attribute__((cleanup(exchange_end))) = {0};
    exchange_start(&exchange, remote, path);
    exchange.headers = curl_slist_append(NULL, "Content-Type: application/octet-stream");
    curl_easy_setopt(exchange.curl, CURLOPT_HTTPHEADER, exchange.headers);
    if (body) {
        curl_easy_setopt(exchange.curl, CURLOPT_POST, 1L);
        curl_easy_setopt(exchange.curl, CURLOPT_READDATA, body);
        curl_easy_setopt(exchange.curl, CURLOPT_POSTFIELDSIZE_LARGE, size_of(body));
    } else {
        curl_easy_setopt(exchange.curl, CURLOPT_POSTFIELDS, "");
    }
    return exchange_json(&exchange, remote, error);
}

bool remote_follow(const Remote *remote, const char *path, RemoteTake *take, void *context, Error *error) {
    Exchange exchange __attribute__((cleanup(exchange_end))) = {.take = take, .context = context};
    exchange_start(&exchange, remote, path);
    return exchange_run(&exchange, remote, error);
}
