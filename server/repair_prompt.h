/* The next prompt of a repair loop. It stands alone: the problem, the last attempt, and what was wrong with
 * it. */
#pragma once

#include "base/buffer.h"
#include "server/store/store.h"
#include "validator/task/catalogue.h"

/* Appends nothing for a candidate without a verdict. */
bool repair_prompt(Store *store, Catalogue *catalogue, int64_t number, Buffer *prompt, Error *error);
