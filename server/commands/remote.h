/* Calls of a running kassay server, through libcurl. A refusal becomes an Error with the server's own reason.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    const char *url;
    const char *token; /* Or NULL. */
} Remote;

/* Adds NAME=VALUE to the query of `path`, unless the value is NULL. */
void remote_add_parameter(Buffer *path, const char *name, const char *value);

/* Each gives the JSON answer, which the caller owns. `body` is read to its end, and may be NULL. */
json_t *remote_get(const Remote *remote, const char *path, Error *error);
json_t *remote_post(const Remote *remote, const char *path, FILE *body, Error *error);

/* Calls `take` with each line of an answer in JSON Lines, as it arrives. */
typedef void RemoteTake(void *context, Text line);
bool remote_follow(const Remote *remote, const char *path, RemoteTake *take, void *context, Error *error);
