/* Words that users choose among, on the command line and in queries alike. */
#pragma once

#include "base/error.h"

/* Sets `index` to the place of `word` among `choices`, which "|" separates. A NULL word leaves it alone. */
bool choice_read(const char *name, const char *word, const char *choices, int *index, Error *error);
