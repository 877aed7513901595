/* Finds phrases in prose and in identifiers, as whole words, whatever their case and punctuation. */
#pragma once

#include "base/arena.h"

/* " layer norm kernel " for "LayerNorm_kernel(": lower-case words, each between single spaces. */
Text phrase_words(Arena *arena, Text text);

/* The offset in `words` of a lower-case phrase with single spaces, or words.size. */
size_t phrase_find(Text words, const char *phrase);
