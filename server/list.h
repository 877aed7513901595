/* Lists that are written as text, such as "a|b|c". */
#pragma once

#include "base/text.h"

/* Moves the first item of `rest`, without the spaces around it, to `item`. False when nothing is left. */
bool list_next(Text *rest, char separator, Text *item);

bool list_has(const char *list, char separator, const char *item);
