/* What native host code and the launcher say to each other over their socket. This file is both C and C++.
 *
 * Host code sends a KassayCall, and obeys orders until one is KASSAY_RETURN or KASSAY_ENTER. It answers each
 * other order with one 64-bit number, which is 0 for a failure. */
#pragma once

#include <stdint.h>

enum {
    KASSAY_SOCKET = 3,
    KASSAY_CALL_ARGUMENTS = 24,
    KASSAY_ARGUMENT_BYTES = 32,
    KASSAY_PIECE_BYTES = 1 << 16, /* The most that one order reads or writes. */
};

typedef struct {
    char name[80];
    uint8_t sizes[KASSAY_CALL_ARGUMENTS];
    char arguments[KASSAY_CALL_ARGUMENTS][KASSAY_ARGUMENT_BYTES];
} KassayCall;

/* Host code makes these calls when it is between two calls of its entry, and when that has run too long. The
 * first gives where its variables and its heap start and end. */
#define KASSAY_IDLE "__kassay_idle"
#define KASSAY_OVERRUN "__kassay_overrun"

typedef enum {
    KASSAY_RETURN,   /* `address` is the call's result. */
    KASSAY_ENTER,    /* Drops any call, and calls the entry on `address` for at most `size` s of CPU time. */
    KASSAY_READ,     /* The bytes follow the answer. */
    KASSAY_WRITE,    /* The bytes follow the order. */
    KASSAY_ALLOCATE, /* Answers with the address. */
    KASSAY_RELEASE,
    KASSAY_RESERVE, /* Answers with the address of pages that are closed. */
    KASSAY_UNRESERVE,
    KASSAY_OPEN,
    KASSAY_CLOSE,
} KassayVerb;

typedef struct {
    uint64_t verb, address, size;
} KassayOrder;
