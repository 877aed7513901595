#include "validator/source/reading.h"

#include <string.h>

#include "base/clock.h"
#include "validator/source/bare_extension.h"
#include "validator/source/check/api.h"
#include "validator/source/check/bulk.h"
#include "validator/source/check/syntax.h"
#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"
#include "validator/source/extract/extract.h"
#include "validator/source/outline/fingerprint.h"
#include "validator/source/problem.h"
#include "validator/source/recognise.h"

typedef struct {
    Arena *arena;
    const ReadingRequest *request;
    Findings *findings;
    Reading reading;
    Extraction extraction;
    Outline outline;
} Reader;

static bool task_is_inferred(const Reading *reading) {
    return reading->task && strcmp(reading->task_found_by, "inferred") == 0;
}

/* The record's task, else its PyTorch problem, else a task that its prompt names. */
static void find_problem(Reader *reader) {
    const ReadingRequest *request = reader->request;
    Reading *reading = &reader->reading;
    TaskGuess guess = {request->task, "record"};
    if (guess.task == NULL && request->catalogue)
        guess = guess_task(reader->arena, request->catalogue, request->prompt);
    reading->task = guess.task;
    reading->task_found_by = guess.task ? guess.found_by : NULL;
    reading->is_guess = task_is_inferred(reading);
    reading->problem = guess.task
                           ? guess.task->pytorch
                           : pytorch_problem_in(reader->arena, request->prompt, request->prompt_is_reference);
    reading->precision = precision_in(request->prompt);
}

/* Only CPython reads it, once it runs. */
static void take_python(Reader *reader) {
    Reading *reading = &reader->reading;
    const Extraction *extraction = &reader->extraction;
    reading->unit.source = reading->program = extraction->python;
    reading->companion = extraction->source;
    reading->ends_response = extraction->ends_response;
    reading->normalised = sha256_of(extraction->python);
    reading->entry_kind = "python";
    if (memchr(extraction->python.data, '\0', extraction->python.size))
        findings_error(reader->findings, "syntax_error", 0, NULL, "the Python holds a NUL");
}

static bool uses_pytorch(const Code *code) {
    for (size_t i = 0; i < code->directive_count; i++) {
        Text header = directive_header(&code->directives[i]);
        if (text_starts_with(header, "torch/") || text_starts_with(header, "ATen/") ||
            text_starts_with(header, "c10/"))
            return true;
    }
    for (size_t i = 2; i < code->count; i++)
        if (token_is(&code->tokens[i], "Tensor") && token_is_any(&code->tokens[i - 2], "torch at"))
            return true;
    return false;
}

static void run_syntax_stage(Reader *reader) {
    Reading *reading = &reader->reading;
    const Extraction *extraction = &reader->extraction;
    reader->extraction = extract_code(reader->arena, reader->request->response, reader->findings);
    reading->language = extraction->language;
    reading->chosen = extraction->chosen;
    reading->unit.source = text_slice(extraction->source, 0, extraction->source.size);
    if (extraction->python.size > 0) {
        take_python(reader);
        return;
    }
    reader->outline = outline_source(reader->arena, reading->unit.source);
    reading->unit.is_extension = uses_pytorch(&reader->outline.code);
    if (reading->unit.source.size > 0)
        reading->normalised = fingerprint_of(&reader->outline);
    if (!findings_stop(reader->findings))
        check_syntax(&reader->outline.code, extraction->ends_response, reader->findings);
    if (!findings_stop(reader->findings))
        check_bulk(&reader->outline.code, reader->findings);
}

static bool names_library(const Code *code, Span span) {
    static const char *const libraries[] = {"cublas", "cudnn", "cufft", "curand", "cusparse", "thrust"};
    for (size_t i = span.first; i < span.end; i++)
        for (size_t k = 0; k < COUNT_OF(libraries); k++)
            if (text_starts_with(code->tokens[i].text, libraries[k]))
                return true;
    return false;
}

/* A program may check its kernel against cuBLAS, which need not be installed. Its main is not run for a task,
 * so it can be emptied. */
static void empty_main_of_libraries(Reader *reader) {
    const Item *main = outline_find(&reader->outline, ITEM_HOST_FUNCTION, text_of("main"));
    if (main == NULL || reader->reading.task == NULL || outline_count(&reader->outline, ITEM_KERNEL) == 0 ||
        !names_library(&reader->outline.code, main->body))
        return;
    const Code *code = &reader->outline.code;
    char *source = arena_string(reader->arena, code->source);
    for (size_t i = main->body.first; i < main->body.end; i++)
        for (size_t at = code->tokens[i].start; at < code->tokens[i].end; at++)
            source[at] = source[at] == '\n' ? '\n' : ' ';
    Outline emptied = outline_source(reader->arena, (Text){source, code->source.size});
    reader->reading.unit.source = emptied.code.source;
    reader->reading.chosen =
        arena_format(reader->arena, "%s, without the body of main", reader->reading.chosen);
}

static void apply_rules(Reader *reader) {
    Findings found = {.arena = reader->arena, .stage = STAGE_API};
    check_api(&reader->outline, reader->request->target, &found);
    findings_add_all(reader->findings, &found);
    if (!findings_stop(&found))
        empty_main_of_libraries(reader);
}

/* A source that does not fit a task which was only inferred shows that the inference was wrong. */
static Entry entry_for_task(Reader *reader) {
    Reading *reading = &reader->reading;
    EntryRequest request = {reader->arena,           &reader->outline,
                            reading->task,           &reader->request->pinned,
                            reader->request->launch, reader->extraction.usage};
    Findings found = {.arena = reader->arena, .stage = STAGE_API};
    Entry entry = find_entry(&request, &found);
    if (entry.kind || !task_is_inferred(reading)) {
        findings_add_all(reader->findings, &found);
        return entry;
    }
    reading->task = NULL;
    reading->task_found_by = NULL;
    reading->is_guess = false;
    return entry;
}

/* The rules are applied when Python asks for its build. */
static void take_bare_extension(Reader *reader) {
    Reading *reading = &reader->reading;
    BareExtension extension = read_bare_extension(reader->arena, &reader->outline, reader->findings);
    reading->program = extension.source;
    reading->extension = extension.described;
    reading->entry_kind = extension.described ? "extension" : NULL;
    reading->entry_name = json_string_value(json_object_get(extension.described, "function"));
}

static void run_api_stage(Reader *reader) {
    Reading *reading = &reader->reading;
    if (reading->problem.size > 0) {
        take_bare_extension(reader);
        return;
    }
    apply_rules(reader);
    if (findings_stop(reader->findings))
        return;
    Entry entry = reading->task ? entry_for_task(reader) : (Entry){0};
    if (reading->task == NULL) {
        entry = entry_of_main(&reader->outline);
        if (entry.kind)
            *ARENA_PUSH(reader->arena, reading->unit.options, reading->unit.option_count) =
                rename_main_option;
    }
    if (entry.kind == NULL)
        return;
    reading->entry_kind = entry.kind;
    reading->entry_name = entry.name;
    reading->is_guess |= entry.is_guess;
    reading->unit.entry = write_entry(reader->arena, &reader->outline.code, entry.statements);
}

Reading read_response(Arena *arena, const ReadingRequest *request, Findings *findings) {
    Reader reader = {.arena = arena, .request = request, .findings = findings};
    double start_ms = clock_ms();
    findings->stage = STAGE_SYNTAX;
    find_problem(&reader);
    run_syntax_stage(&reader);
    reader.reading.syntax_ms = clock_ms() - start_ms;
    if (findings_stop(findings) || reader.reading.program.size > 0)
        return reader.reading;
    findings->stage = STAGE_API;
    run_api_stage(&reader);
    reader.reading.api_ms = clock_ms() - start_ms - reader.reading.syntax_ms;
    return reader.reading;
}

Unit read_task_source(Arena *arena, const Task *task, Text source, const char *name) {
    SCOPED_ARENA(scratch);
    Code code = code_of(&scratch, source);
    return (Unit){.source = source,
                  .entry = write_entry(arena, &code, text_of(spell_task_call(&scratch, task, name)))};
}
