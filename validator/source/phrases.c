#include "validator/source/phrases.h"

#include <ctype.h>
#include <stdio.h>

Text phrase_words(Arena *arena, Text text) {
    char *words = arena_new(arena, 2 * text.size + 3, 1);
    size_t size = 0;
    words[size++] = ' ';
    for (size_t i = 0; i <= text.size; i++) {
        unsigned char byte = i < text.size ? text.data[i] : ' ';
        bool starts_word = i > 0 && i + 1 < text.size && isupper(byte) &&
                           islower((unsigned char)text.data[i - 1]) &&
                           islower((unsigned char)text.data[i + 1]);
        if ((!isalnum(byte) || starts_word) && words[size - 1] != ' ')
            words[size++] = ' ';
        if (isalnum(byte))
            words[size++] = (char)tolower(byte);
    }
    return (Text){words, size};
}

size_t phrase_find(Text words, const char *phrase) {
    char padded[128];
    int size = snprintf(padded, sizeof padded, " %s ", phrase);
    return size > 2 && (size_t)size < sizeof padded ? text_find(words, 0, padded) : words.size;
}
