/* The socket to a process that runs native host code. The process is hostile: each message has a fixed size,
 * any number in it may be anything, and it is waited for only so long. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "kernels/native/kassay_native.h"

enum {
    NATIVE_PAGE_BYTES = 4096
};

typedef struct {
    int socket;
    bool is_broken;     /* The process has gone, or has used up its patience. All then fails. */
    double patience_ms; /* What is left to wait for it. */
    /* The page that was read last, since a launch reads many small things from one stack. */
    bool has_page;
    uint64_t page_address;
    char page[NATIVE_PAGE_BYTES];
} NativeLink;

/* Asks the server to start the program of this name. */
bool link_open(NativeLink *link, int server_socket, const char *program, Error *error);

/* The name ends within the call, and no size is larger than its argument. */
bool link_await_call(NativeLink *link, KassayCall *call);

/* For the orders that let host code go on, and have no answer. */
void link_resume(NativeLink *link, KassayVerb verb, uint64_t address, uint64_t size);

/* For those with an answer and no bytes. */
uint64_t link_ask(NativeLink *link, KassayVerb verb, uint64_t address, uint64_t size);

bool link_read(NativeLink *link, uint64_t address, void *bytes, size_t size);
bool link_write(NativeLink *link, uint64_t address, const void *bytes, size_t size);
