/* To use a precompiled header, NVRTC makes a file in /tmp, fills it with zeros and maps it privately as its
 * heap. A confined worker may make no file. So NVRTC's own reference to fopen is pointed at a function that
 * answers that one request with /dev/zero, opened beforehand, which is the same memory without the disk. */
#pragma once

#include "base/error.h"

/* `library` is NVRTC's handle from dlopen. */
bool nvrtc_scratch_redirect(void *library, Error *error);
