/* Both output streams go to the launcher's runtime, which keeps their end for messages. There is no input. */
#pragma once

typedef struct _IO_FILE FILE;

#define stdin ((FILE *)8)
#define stdout ((FILE *)16)
#define stderr ((FILE *)24)
#define EOF (-1)

template <class... Values>
int fprintf(FILE *, const char *format, Values... values) {
    return printf(format, values...);
}

namespace kassay {
/* Appends a value as printf's arguments are laid out: promoted, and aligned to its size. */
template <class T>
void pack_argument(char *packed, size_t &used, T value) {
    std::conditional_t<std::is_floating_point_v<T>, double, decltype(+value)> promoted = value;
    used += -used % sizeof promoted;
    memcpy(packed + used, &promoted, sizeof promoted);
    used += sizeof promoted;
}
} // namespace kassay

template <class... Values>
int snprintf(char *text, size_t capacity, const char *format, Values... values) {
    alignas(8) char packed[8 * sizeof...(Values) + 1];
    size_t used = 0;
    (kassay::pack_argument(packed, used, values), ...);
    return __kassay_format(text, capacity, format, packed);
}

extern "C" {
inline int puts(const char *line) {
    return printf("%s\n", line);
}
inline int fputs(const char *text, FILE *) {
    return printf("%s", text);
}
inline int putchar(int character) {
    return printf("%c", character);
}
inline int fputc(int character, FILE *) {
    return putchar(character);
}
inline int fflush(FILE *) {
    return 0;
}
inline void perror(const char *cause) {
    puts(cause);
}
}

template <class... Values>
int sprintf(char *text, const char *format, Values... values) {
    return snprintf(text, INT_MAX, format, values...);
}

namespace std {
using ::fflush, ::FILE, ::fprintf, ::fputc, ::fputs, ::perror, ::printf, ::putchar, ::puts, ::snprintf,
    ::sprintf;
}
