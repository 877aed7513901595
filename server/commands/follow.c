#include "server/commands/follow.h"

#include <stdio.h>

#include "base/clock.h"
#include "server/store/query.h"

enum {
    REDRAW_MS = 200
};

bool follow_result(Service *service, Printer *printer, int64_t number, Error *error) {
    do {
        QueueLoad load = queue_load(service->queue);
        printer_progress(printer, load.finished, load.finished + load.running + load.waiting);
    } while (!queue_wait(service->queue, number, clock_ms() + REDRAW_MS));
    SCOPED_BUFFER(result);
    if (!store_append_part(service->store, number, PART_RESULT, &result, error))
        return false;
    printer_result(printer, buffer_text(&result));
    return !ferror(stdout) || error_set(error, "cannot write the results");
}
