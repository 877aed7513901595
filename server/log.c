#include "server/log.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"
#include "server/timestamp.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};
static LogLevel least_level = LOG_LEVEL_WARNING;

void log_set_level(const char *name) {
    for (size_t level = 0; level < COUNT_OF(level_names); level++)
        if (strcmp(level_names[level], name) == 0)
            least_level = (LogLevel)level;
}

void log_event(LogLevel level, const char *event, json_t *members) {
    if (level >= least_level) {
        json_auto_t *entry = json_pack("{ss ss ss}", "time", timestamp_of(timestamp_now_ms()).text, "level",
                                       level_names[level], "event", event);
        json_object_update(entry, members);
        SCOPED_BUFFER(line);
        json_append(&line, entry);
        buffer_append_char(&line, '\n');
        fwrite(line.data, 1, line.size, stderr);
    }
    json_decref(members);
}

void log_message(LogLevel level, const char *event, const char *message) {
    log_event(level, event, json_pack("{so}", "message", json_from_string(message)));
}
