#include "base/random.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

void random_secret(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t added = getrandom((char *)bytes + done, size - done, 0);
        if (added < 0 && errno != EINTR)
            abort();
        done += added > 0 ? (size_t)added : 0;
    }
}

uint64_t random_next(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}
