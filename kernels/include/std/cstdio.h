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

extern "C" {
inline int vsnprintf(char *text, size_t capacity, const char *format, va_list values) {
    return __kassay_format(text, capacity, format, values);
}

inline int snprintf(char *text, size_t capacity, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int size = vsnprintf(text, capacity, format, values);
    va_end(values);
    return size;
}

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
    ::sprintf, ::vsnprintf;
}
