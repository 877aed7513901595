/* A result as text for the model that wrote the response: the first real cause, then what else there is room
 * for. It is made of findings and reasons alone, which hold no seed and no path, and it leaves out what only
 * the operator can mend. */
#pragma once

#include <jansson.h>

enum {
    FEEDBACK_MOST_BYTES = 1900
};

/* `shortfall` says why a correct result is not gold, and is otherwise NULL. */
json_t *feedback_of(const json_t *result, const char *shortfall);
