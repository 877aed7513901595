/* source → draft → rewrite → NVRTC ⇄ repair → PTX → split
 *                               └→ a gap, which nvcc settles */
#include "validator/compile/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/assets.h"
#include "validator/compile/program.h"
#include "validator/compile/rewrite.h"
#include "validator/compile/spaces.h"
#include "validator/compile/split.h"

enum {
    MOST_BUNDLES = 16, /* Each is a file of 10 to 200 MB. */
    MOST_ATTEMPTS = 5  /* NVRTC reports some kinds of error only once the others are gone. */
};

struct Compiler {
    Arena arena;
    ToolkitHeaders headers;
    NvrtcLibrary *nvrtc;
    const Target *usual_target;
    char *folder;
    struct {
        unsigned bundle;
        bool is_usable;
    } precompiled[MOST_BUNDLES];
    size_t precompiled_count;
};

/* One unit on its way through a compiler. */
typedef struct {
    Compiler *compiler;
    Arena *arena;
    const Unit *unit;
    const Target *target;
    Draft draft;
} Job;

static const char *precompiled_path(const Compiler *compiler, Arena *arena, unsigned bundle) {
    return arena_format(arena, "%s/%x.pch", compiler->folder, bundle);
}

static bool is_precompiled(const Compiler *compiler, unsigned bundle) {
    for (size_t i = 0; i < compiler->precompiled_count; i++)
        if (compiler->precompiled[i].bundle == bundle)
            return compiler->precompiled[i].is_usable;
    return false;
}

/* The largest precompiled part of a bundle, or 0. Slower headers have higher bits. */
static unsigned best_precompiled(const Compiler *compiler, unsigned wanted, const Target *target) {
    unsigned best = 0;
    for (size_t i = 0; target == compiler->usual_target && i < compiler->precompiled_count; i++) {
        unsigned bundle = compiler->precompiled[i].bundle;
        bool fits = (bundle & BUNDLE_BASICS) == (wanted & BUNDLE_BASICS) && (bundle & ~wanted) == 0;
        if (fits && compiler->precompiled[i].is_usable && bundle > best)
            best = bundle;
    }
    return best;
}

static bool precompile(Compiler *compiler, unsigned bundle, Error *error) {
    SCOPED_ARENA(arena);
    const char *options[] = {"--use_fast_math"};
    Unit unit = {.is_extension = bundle & BUNDLE_EXTENSION,
                 .options = options,
                 .option_count = (bundle & BUNDLE_FAST_MATH) != 0};
    /* Some code, so that the optimiser and the code generator are warm too. */
    Draft draft = draft_of(&arena, asset_text("validator/data/warm_up.cu"));
    NvrtcInput input = program_input(&compiler->headers, &unit, &draft, compiler->usual_target, bundle);
    const char *path = precompiled_path(compiler, &arena, bundle);
    strings_add(&arena, &input.options, arena_format(&arena, "--create-pch=%s", path));

    NvrtcOutput output;
    bool compiled = nvrtc_library_compile(compiler->nvrtc, &arena, &input, &output, error);
    if (compiled && output.ptx.size == 0)
        compiled = error_set(error, "the stand-in headers do not compile: %.*s", TEXT_ARGS(output.log));
    compiler->precompiled[compiler->precompiled_count].bundle = bundle;
    compiler->precompiled[compiler->precompiled_count++].is_usable = compiled && access(path, R_OK) == 0;
    return compiled;
}

void compiler_precompile(Compiler *compiler, unsigned bundle) {
    for (size_t i = 0; i < compiler->precompiled_count; i++)
        if (compiler->precompiled[i].bundle == bundle)
            return;
    Error error; /* A bundle that fails is compiled with each source, which then reports why. */
    if (program_is_bundle(bundle) && compiler->precompiled_count < MOST_BUNDLES)
        precompile(compiler, bundle, &error);
}

unsigned compiler_bundle_of(const Unit *unit) {
    SCOPED_ARENA(arena);
    Draft draft = draft_of(&arena, unit->source);
    return program_bundle(unit, &draft);
}

Compiler *compiler_new(const Toolkit *toolkit, const Target *usual_target, const char *folder, Error *error) {
    NvrtcLibrary *nvrtc = nvrtc_library_new(toolkit, error);
    if (!nvrtc)
        return NULL;
    Compiler *compiler = memory_new(1, sizeof *compiler);
    compiler->headers = headers_of_toolkit(&compiler->arena, toolkit);
    compiler->nvrtc = nvrtc;
    compiler->usual_target = usual_target;
    compiler->folder = arena_string(&compiler->arena, text_of(folder));
    if (!precompile(compiler, BUNDLE_PRELUDE, error)) {
        compiler_free(compiler);
        return NULL;
    }
    compiler_precompile(compiler, BUNDLE_PRELUDE | BUNDLE_EXTENSION);
    return compiler;
}

void compiler_free(Compiler *compiler) {
    if (!compiler)
        return;
    nvrtc_library_free(compiler->nvrtc);
    arena_free(&compiler->arena);
    free(compiler);
}

const char *compiler_version(const Compiler *compiler) {
    return nvrtc_library_version(compiler->nvrtc);
}

static bool compile_draft(Job *job, NvrtcOutput *output, Error *error) {
    Compiler *compiler = job->compiler;
    unsigned bundle = best_precompiled(compiler, program_bundle(job->unit, &job->draft), job->target);
    NvrtcInput input = program_input(&compiler->headers, job->unit, &job->draft, job->target, bundle);
    if (bundle)
        strings_add(job->arena, &input.options,
                    arena_format(job->arena, "--use-pch=%s", precompiled_path(compiler, job->arena, bundle)));
    return nvrtc_library_compile(compiler->nvrtc, job->arena, &input, output, error);
}

/* NVRTC words this like any other error, but with more memory the source might compile. */
static bool report_lack_of_memory(const Diagnostics *diagnostics, Findings *findings) {
    for (const Diagnostic *item = diagnostics->items; item < diagnostics->items + diagnostics->count;
         item++) {
        Text message = text_of(item->message);
        if (item->is_error && (text_starts_with(message, "out of memory") ||
                               text_starts_with(message, "unable to obtain mapped memory"))) {
            findings_unsupported(findings, GAP_LIMIT, item->line, "Use fewer templates and macros.",
                                 "compiling needs more than its limit of memory");
            return true;
        }
    }
    return false;
}

/* Whose fault an error is, only nvcc can tell. */
static bool report_failure(const Job *job, const Diagnostics *diagnostics, Findings *findings) {
    const Diagnostic *first = diagnostics_first_error(diagnostics);
    const char *include = first ? computed_include_of(job->arena, first) : NULL;
    if (include && header_name_escapes(include))
        report_escaping_include(findings, first->line);
    else
        findings_unsupported(findings, GAP_FEATURE, first ? first->line : 0, NULL, "NVRTC refuses it: %s",
                             first ? first->message : "it gives no reason");
    return true;
}

/* Leaves `ptx` empty when a finding says why. */
static bool compile_to_ptx(Job *job, Text *ptx, Findings *findings, Error *error) {
    for (int attempt = 1;; attempt++) {
        NvrtcOutput output;
        if (!compile_draft(job, &output, error))
            return false;
        *ptx = output.ptx.size > 0 ? ptx_with_source_lines(job->arena, output.ptx) : output.ptx;
        if (ptx->size > 0)
            return true;
        Diagnostics diagnostics = diagnostics_parse(job->arena, output.log);
        if (report_lack_of_memory(&diagnostics, findings))
            return true;
        if (attempt == MOST_ATTEMPTS || !repair_source(&job->draft, &diagnostics))
            return report_failure(job, &diagnostics, findings);
    }
}

/* Makes the parts for `spaces` from one pass over the draft. Leaves them empty when a finding says why. */
static bool translate_pass(Job *job, Space spaces, Translation *translation, Findings *findings,
                           Error *error) {
    Text ptx;
    if (!compile_to_ptx(job, &ptx, findings, error))
        return false;
    if (ptx.size == 0)
        return true;

    Error cause;
    const PtxModule *module = ptx_parse(job->arena, ptx, &cause);
    if (!module) {
        /* Only ptxas can say whether inline PTX is wrong or just beyond our parser. */
        translation->device_ptx =
            text_of(arena_format(job->arena, PTX_UNREAD_COMMENT "\n%.*s", TEXT_ARGS(ptx)));
        translation->host_ptx = translation->device_ptx;
        return true;
    }
    if (spaces & SPACE_DEVICE)
        translation->device_ptx =
            split_device_ptx(job->arena, ptx, module, program_register_limit(job->unit), findings);
    if (spaces & SPACE_HOST)
        translation->host_ptx = split_host_ptx(job->arena, ptx, module);
    return true;
}

bool compiler_translate(Compiler *compiler, Arena *arena, const Unit *unit, const Target *target,
                        Translation *translation, Findings *findings, Error *error) {
    Job job = {compiler, arena, unit, target, draft_of(arena, unit->source)};
    *translation = (Translation){0};
    if (!rewrite_source(&job.draft, findings))
        return true;
    const char *option = program_unknown_option(unit);
    if (option) {
        findings_unsupported(findings, GAP_FEATURE, 0, NULL, "only nvcc knows the option %s", option);
        return true;
    }
    unsigned bundle = program_bundle(unit, &job.draft);
    if (target == compiler->usual_target && !is_precompiled(compiler, bundle))
        translation->wanted_bundle = bundle;

    if (!rewrite_needs_host_pass(&job.draft)) {
        rewrite_hide_arch(&job.draft, false);
        return translate_pass(&job, SPACE_BOTH, translation, findings, error);
    }
    if (!translate_pass(&job, SPACE_DEVICE, translation, findings, error))
        return false;
    rewrite_hide_arch(&job.draft, true);
    return translation->device_ptx.size == 0 ||
           translate_pass(&job, SPACE_HOST, translation, findings, error);
}

bool compiler_check_spaces(Compiler *compiler, Arena *arena, const Unit *unit, const Target *target,
                           Findings *findings, Error *error) {
    /* A false assertion in place of the entry stops the compile after the front end. */
    Unit stopping = *unit;
    stopping.entry = text_of("static_assert(false);");
    Job job = {compiler, arena, &stopping, target, draft_of(arena, unit->source)};
    Findings left_to_translation = {.arena = arena};
    if (!rewrite_source(&job.draft, &left_to_translation))
        return true;
    rewrite_hide_arch(&job.draft, false);
    if (!spaces_mark_suspects(&job.draft))
        return true;

    NvrtcOutput output;
    if (!compile_draft(&job, &output, error))
        return false;
    Diagnostics diagnostics = diagnostics_parse(arena, output.log);
    spaces_report(&job.draft, &diagnostics, findings);
    return true;
}
