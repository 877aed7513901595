/* Reads just enough of the Itanium C++ mangling to find a symbol's last name. */
#include <stdlib.h>
#include <string.h>

#include "validator/ptx/ptx.h"
#include "validator/ptx/tokens.h"

/* length identifier. Empty, and at the end of the symbol, when the length is false. */
static Text read_source_name(const char **at) {
    char *start;
    size_t size = strtoul(*at, &start, 10);
    size_t available = strnlen(start, size);
    *at = start + available;
    return (Text){start, available == size ? size : 0};
}

static const char *skip_past(const char *at, char closer) {
    at = strchrnul(at, closer);
    return at + (*at != '\0');
}

/* Moves over one name, substitution or letter, and counts the groups that an E must close. */
static const char *skip_part(const char *at, int *depth) {
    if (ptx_is_digit(*at)) {
        read_source_name(&at);
        return at;
    }
    char letter = *at++;
    bool lower_case_follows = *at >= 'a' && *at <= 'z';
    if (letter == 'L' && lower_case_follows) /* A literal, such as Li32E. */
        return skip_past(at, 'E');
    if (letter == 'S' && lower_case_follows)
        return at + 1;
    if (letter == 'S' || letter == 'T' || (letter == 'A' && ptx_is_digit(*at)) ||
        (letter == 'D' && *at == 'v'))
        return skip_past(at, '_');
    if (letter == 'L' && *at == '_') { /* The address of another symbol: L_Z name E. */
        ++*depth;
        return at + 1 + (at[1] == 'Z');
    }
    if (letter == 'L' && ptx_is_digit(*at)) { /* An enumerator, whose value is no length. */
        read_source_name(&at);
        return ptx_is_digit(*at) ? skip_past(at, 'E') : at;
    }
    bool opens_pair = (letter == 'U' && *at == 'l') || (letter == 'D' && (*at | 0x20) == 't');
    *depth += (opens_pair || strchr("INJXFZL", letter)) - (letter == 'E');
    at += opens_pair;
    /* Digits that end a literal or number a lambda are no length either. */
    size_t digits = strspn(at, "0123456789");
    return at[digits] == 'E' && (at[digits + 1] == 'E' || at[digits + 1] == 'L') ? at + digits : at;
}

/* Moves past the E that closes a group which is already open. */
static const char *skip_group(const char *at) {
    for (int depth = 1; *at && depth > 0;)
        at = skip_part(at, &depth);
    return at;
}

/* The last name of N ... E. A constructor or a destructor gives its class. */
static Text read_nested_name(const char *at) {
    Text name = {0};
    while (*at && *at != 'E') {
        int ignored = 0;
        char letter = *at;
        if (ptx_is_digit(letter)) {
            name = read_source_name(&at);
        } else if (letter == 'B') { /* An ABI tag. */
            at++;
            read_source_name(&at);
        } else if (letter == 'I') {
            at = skip_group(at + 1);
        } else if (letter == 'U') { /* An unnamed type, or a lambda with its parameters. */
            at = skip_past(at[1] == 'l' ? skip_group(at + 2) : at, '_');
        } else if (letter == 'C' || letter == 'D') {
            at += 1 + (at[1] != '\0');
        } else if (letter >= 'a' && letter <= 'z' && letter != 'r') {
            return text_of(letter == 'c' && at[1] == 'l' ? "operator()" : "operator");
        } else {
            at = letter == 'S' || letter == 'T' ? skip_part(at, &ignored) : at + 1;
        }
    }
    return name;
}

static Text read_name(const char *at) {
    size_t enclosing_functions = strspn(at, "Z");
    at += enclosing_functions;
    for (size_t i = 0; i < enclosing_functions; i++)
        at = skip_group(at + (*at == 'L'));
    if (*at == 'N')
        return read_nested_name(at + 1);
    at += strncmp(at, "St", 2) == 0 ? 2 : 0;
    at += *at == 'L';
    if (*at >= 'a' && *at <= 'z')
        return text_of("operator");
    return ptx_is_digit(*at) ? read_source_name(&at) : (Text){0};
}

/* With relocatable code, a static symbol is __nv_static_ LENGTH _ FILE _ SYMBOL. */
static const char *without_static_prefix(const char *symbol) {
    static const char prefix[] = "__nv_static_";
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return symbol;
    char *file;
    size_t size = strtoul(symbol + sizeof prefix - 1, &file, 10);
    size_t available = strlen(file);
    return available > 2 && size < available - 2 ? file + size + 2 : symbol;
}

const char *ptx_plain_name(Arena *arena, const char *symbol) {
    symbol = without_static_prefix(symbol);
    Text name = strncmp(symbol, "_Z", 2) == 0 ? read_name(symbol + 2) : (Text){0};
    return arena_string(arena, name.size > 0 ? name : text_of(symbol));
}
