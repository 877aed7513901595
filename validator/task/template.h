/* Text with {{slots}}, kept as files under validator/data/tasks. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name, *value;
} TemplateSlot;

/* The file validator/data/tasks/NAME with its slots filled. `slots` ends with a zeroed one, or is NULL. */
Text template_fill(Arena *arena, const char *name, const TemplateSlot *slots);
