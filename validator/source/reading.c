#include "validator/source/reading.h"

#include "base/clock.h"
#include "validator/source/check/api.h"
#include "validator/source/check/syntax.h"
#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"
#include "validator/source/extract/extract.h"
#include "validator/source/outline/fingerprint.h"

Reading read_response(Arena *arena, const ReadingRequest *request, Findings *findings) {
    Reading reading = {
        .task = request->task, .task_found_by = request->task ? "record" : NULL, .pinned = request->pinned};
    double start_ms = clock_ms();
    findings->stage = STAGE_SYNTAX;
    Extraction extraction = extract(arena, request->response, findings);
    reading.language = extraction.language;
    reading.chosen = extraction.chosen;
    reading.unit.source = text_slice(extraction.source, 0, extraction.source.size);
    if (extraction.python.size > 0)
        findings_unsupported(findings, GAP_PYTHON, 0, NULL, "the response is Python");
    Outline outline = outline_of(arena, reading.unit.source);
    reading.normalised = fingerprint_of(&outline);
    check_syntax(&outline.code, extraction.ends_response, findings);
    reading.syntax_ms = clock_ms() - start_ms;
    if (findings_stop(findings))
        return reading;
    findings->stage = STAGE_API;
    check_api(&outline, request->target, findings);
    reading.unit.is_extension = code_has(&outline.code, (Span){0, outline.code.count}, "Tensor");
    if (reading.task && !findings_stop(findings)) {
        EntryRequest wanted = {arena,           &outline,        reading.task,
                               &reading.pinned, request->launch, extraction.usage};
        Entry entry = find_entry(&wanted, findings);
        reading.entry_kind = entry.kind;
        reading.entry_name = entry.name;
        reading.is_guess = entry.is_guess;
        if (entry.kind)
            reading.unit.entry = write_entry(arena, &outline.code, entry.statements);
    }
    reading.api_ms = clock_ms() - start_ms - reading.syntax_ms;
    return reading;
}

Unit read_task_source(Arena *arena, const Task *task, Text source, const char *name) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(call);
    buffer_format(&call, "::%s(", name);
    for (size_t i = 0; i < task->argument_count; i++) {
        bool is_expected = task->arguments[i].role == ARGUMENT_OUTPUT && text_is(text_of(name), "reference");
        buffer_append_string(&call, i > 0 ? ", " : "");
        if (is_expected)
            buffer_format(&call, "KASSAY_BUFFER(%zu, Expected)", i);
        else
            buffer_append_string(&call, spell_task_argument(&scratch, task, i));
    }
    buffer_append_string(&call, ");");
    Code code = code_of(&scratch, source);
    return (Unit){.source = source, .entry = write_entry(arena, &code, buffer_text(&call))};
}
