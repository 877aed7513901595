#include "server/list.h"

bool list_next(Text *rest, char separator, Text *item) {
    if (rest->size == 0)
        return false;
    size_t end = text_find(*rest, 0, (char[]){separator, '\0'});
    *item = text_trim(text_slice(*rest, 0, end));
    *rest = text_slice(*rest, end + 1, rest->size);
    return true;
}

bool list_has(const char *list, char separator, const char *item) {
    for (Text rest = text_of(list), candidate; list_next(&rest, separator, &candidate);)
        if (text_is(candidate, item))
            return true;
    return false;
}
