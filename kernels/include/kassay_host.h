/* What the launcher's runtime (validator/launcher/) does for the stand-in headers. Only host code may call
 * these. It also serves NVRTC's own malloc, free, new, delete, printf and assert. */
#pragma once

extern "C" {

void *__kassay_calloc(size_t count, size_t size);
void *__kassay_realloc(void *block, size_t size);

/* Each ends the call. Only a whole program that exits with status 0 ends well; the others are a
 * `refused_size`, which quotes `what` or the last line that was printed. */
[[noreturn]] void __kassay_exit(int status);
[[noreturn]] void __kassay_abort();
[[noreturn]] void __kassay_throw(const char *what);

/* Each ends the call as `unsupported`: for something that kassay lacks, or for work left to a library. */
[[noreturn]] void __kassay_unsupported(const char *what);
[[noreturn]] void __kassay_library(const char *what);

/* Nanoseconds on a made-up clock, which every reading and every operation on the device advances. */
unsigned long long __kassay_clock();

/* Writes to the program's output, of which only the end is kept. */
void __kassay_print(const char *text, size_t size);

/* Like vsnprintf. The arguments are packed as for vprintf: promoted, and each aligned to its size. */
int __kassay_format(char *text, size_t capacity, const char *format, const void *arguments);
}
