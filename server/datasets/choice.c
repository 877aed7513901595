#include "server/datasets/choice.h"

#include "base/text.h"

bool choice_read(const char *name, const char *word, const char *choices, int *index, Error *error) {
    Text list = text_of(choices);
    int place = 0;
    for (size_t start = 0, end; word && start < list.size; start = end + 1, place++) {
        end = text_find(list, start, "|");
        if (text_is(text_slice(list, start, end), word)) {
            *index = place;
            return true;
        }
    }
    return word == NULL || error_set(error, "%s: \"%.40s\" is not one of %s", name, word, choices);
}
