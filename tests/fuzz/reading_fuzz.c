/* A libFuzzer target for the reading of responses and prompts. tests/data/responses holds seeds. */
#include <assert.h>
#include <stdint.h>

#include "validator/source/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The length chooses the task, so that one text is tried with each. Without a task, it is also the prompt. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const tasks[] = {"relu", "matmul", "layer_norm", "none"};
    static Catalogue *catalogue;
    Error error;
    if (catalogue == NULL)
        catalogue = catalogue_new(NULL, &error);
    SCOPED_ARENA(arena);
    Text text = {(const char *)data, size};
    const Task *task = catalogue_find(catalogue, tasks[size % COUNT_OF(tasks)]);
    ReadingRequest request = {
        .prompt = task ? text_of("") : text,
        .response = text,
        .task = task,
        .catalogue = catalogue,
        .target = target_find("sm_120a"),
    };
    Findings findings = {.arena = &arena};
    Reading reading = read_response(&arena, &request, &findings);
    assert(findings_stop(&findings) || reading.task == NULL || reading.unit.entry.size > 0);
    return 0;
}
