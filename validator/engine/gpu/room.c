#include "validator/engine/gpu/room.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

#define KEPT_FOR_HOST (4ULL << 30)

/* The driver's own figure takes the page cache for used. */
static uint64_t available_bytes(void) {
    SCOPED_ARENA(arena);
    const char *key = "MemAvailable:";
    Text figures;
    Error ignored;
    const char *line =
        file_read(&arena, "/proc/meminfo", 1 << 16, &figures, &ignored) ? strstr(figures.data, key) : NULL;
    return line ? strtoull(line + strlen(key), NULL, 10) << 10 : 0;
}

/* Half, because another worker may be taking its share at the same moment. */
uint64_t room_left(const Driver *driver, CUdevice device) {
    if (!driver_attribute(driver, device, CU_DEVICE_ATTRIBUTE_INTEGRATED))
        return UINT64_MAX;
    uint64_t available = available_bytes();
    return available > KEPT_FOR_HOST ? (available - KEPT_FOR_HOST) / 2 : 0;
}
