#include "validator/task/template.h"

#include "base/assets.h"
#include "base/buffer.h"

static const TemplateSlot *find_slot(const TemplateSlot *slots, Text name) {
    for (; slots && slots->name; slots++)
        if (text_is(name, slots->name))
            return slots;
    return NULL;
}

Text template_fill(Arena *arena, const char *name, const TemplateSlot *slots) {
    Text form = asset_text(arena_format(arena, "validator/data/tasks/%s", name));
    SCOPED_BUFFER(filled);
    size_t copied = 0;
    for (size_t open = text_find(form, 0, "{{"); open < form.size; open = text_find(form, open + 1, "{{")) {
        size_t close = text_find(form, open, "}}");
        const TemplateSlot *slot = find_slot(slots, text_slice(form, open + 2, close));
        if (!slot)
            continue;
        buffer_append(&filled, text_slice(form, copied, open));
        buffer_append_string(&filled, slot->value);
        copied = close + 2;
    }
    buffer_append(&filled, text_slice(form, copied, form.size));
    return arena_text(arena, buffer_text(&filled));
}
