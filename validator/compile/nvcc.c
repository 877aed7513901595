#include "validator/compile/nvcc.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/assets.h"
#include "base/buffer.h"
#include "base/file.h"
#include "validator/compile/assembler.h"
#include "validator/compile/diagnostics.h"
#include "validator/compile/program.h"
#include "validator/compile/rewrite.h"
#include "validator/compile/split.h"

#define LOG_FILE "log.txt"

enum {
    LARGEST_LOG = 16 << 20,
    LARGEST_OUTPUT = 48 << 20,
};

typedef struct {
    Arena *arena;
    const Toolkit *toolkit;
    const Unit *unit;
    const Target *target;
    Draft draft;
    Text log; /* Of the last command. */
    Error *error;
} Job;

static bool write_file(Job *job, const char *path, Text contents) {
    file_make_folders(path);
    return file_write(path, contents, job->error);
}

static bool unpack(Job *job, const char *prefix, const char *folder) {
    for (const Asset *asset = asset_table; asset < asset_table + asset_count; asset++)
        if (text_starts_with(text_of(asset->path), prefix) &&
            !write_file(job, arena_format(job->arena, "%s/%s", folder, asset->path + strlen(prefix)),
                        asset_contents(asset)))
            return false;
    return true;
}

static bool names_torch_header(const Job *job) {
    for (size_t i = 0; i < job->draft.includes.count; i++)
        if (headers_is_torch(job->draft.includes.items[i]))
            return true;
    return false;
}

static bool names_cublas(const Job *job) {
    const Tokens *tokens = &job->draft.tokens;
    for (const Token *token = tokens->items; token < tokens->items + tokens->count; token++)
        if (token->kind == TOKEN_IDENTIFIER && strcasestr(arena_string(job->arena, token->text), "cublas"))
            return true;
    return false;
}

static bool write_torch_aliases(Job *job) {
    for (size_t i = 0; i < job->draft.includes.count; i++) {
        const char *name = job->draft.includes.items[i];
        const char *stand_in = headers_is_torch(name) ? headers_stand_in(job->arena, name) : NULL;
        if (stand_in && !header_name_escapes(name) &&
            !write_file(job, arena_format(job->arena, "aliases/%s", name),
                        text_of(arena_format(job->arena, "#include <extension.h>\n#include <../%s/%s>\n",
                                             STAND_IN_FOLDER, stand_in))))
            return false;
    }
    return true;
}

/* A file that includes PyTorch's headers itself may set macros before them. */
static Text main_file(const Job *job) {
    const Unit *unit = job->unit;
    SCOPED_BUFFER(text);
    buffer_append_string(&text, "#include <prelude.h>\n");
    if (names_cublas(job))
        buffer_append_string(&text, "#define KASSAY_NAMES_CUBLAS\n");
    if (unit->is_inline || (unit->is_extension && !names_torch_header(job)))
        buffer_append_string(&text, "#include <extension.h>\n");
    if (unit->is_extension)
        program_write_implied_headers(&text, unit, &job->draft);
    buffer_append_string(&text, "#include \"" PTX_SOURCE_FILE "\"\n#include \"" ENTRY_FILE "\"\n");
    return arena_text(job->arena, buffer_text(&text));
}

static bool write_sources(Job *job) {
    rewrite_drop_line_marks(&job->draft);
    return unpack(job, "kernels/include/", STAND_IN_FOLDER) && unpack(job, "kernels/native/", "native") &&
           write_torch_aliases(job) && write_file(job, PTX_SOURCE_FILE, text_of(draft_render(&job->draft))) &&
           write_file(job, ENTRY_FILE, job->unit->entry) && write_file(job, "unit.cu", main_file(job));
}

static void add_words(Arena *arena, Strings *command, Text words) {
    char *rest = arena_string(arena, words);
    for (const char *word; (word = strsep(&rest, " \n")) != NULL;)
        if (word[0])
            strings_add(arena, command, word);
}

/* False when the command fails, and `error` then says so. */
static bool run(Job *job, Strings command) {
    char *const environment[] = {"PATH=" COMPILER_PATH, "TMPDIR=.", "LC_ALL=C", NULL};
    strings_add(job->arena, &command, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, LOG_FILE, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t child = 0;
    int status = 0;
    errno = posix_spawn(&child, command.items[0], &actions, NULL, (char *const *)command.items, environment);
    posix_spawn_file_actions_destroy(&actions);
    job->log = (Text){0};
    if (errno != 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return error_set_errno(job->error, "cannot run %s", command.items[0]);
    if (!file_read(job->arena, LOG_FILE, LARGEST_LOG, &job->log, job->error))
        job->log = text_of("error: the compiler says too much\n");
    return status == 0 || error_set(job->error, "%s failed: %.*s", command.items[0], TEXT_ARGS(job->log));
}

static Strings command_of(Job *job, const char *program, const char *words) {
    Strings command = {0};
    strings_add(job->arena, &command, program);
    add_words(job->arena, &command, text_of(words));
    return command;
}

/* The stand-ins come after the real headers, so only those that have no real one are found. */
static bool compile(Job *job) {
    Arena *arena = job->arena;
    Strings command = command_of(job, job->toolkit->nvcc,
                                 "-c unit.cu --keep -lineinfo -w --expt-relaxed-constexpr --extended-lambda "
                                 "-Ialiases -Inative -Xcompiler=-fsigned-char,-idirafter," STAND_IN_FOLDER);
    const char *architecture = job->target->name + strlen("sm_");
    strings_add(arena, &command,
                arena_format(arena, "-gencode=arch=compute_%s,code=compute_%s", architecture, architecture));
    if (job->toolkit->cutlass[0]) {
        strings_add(arena, &command, arena_format(arena, "-I%s/include", job->toolkit->cutlass));
        strings_add(arena, &command, arena_format(arena, "-I%s/tools/util/include", job->toolkit->cutlass));
    }
    Strings options = program_nvcc_options(arena, job->unit);
    for (size_t i = 0; i < options.count; i++)
        strings_add(arena, &command, options.items[i]);
    return run(job, command);
}

static bool is_forwarded(Text symbol) {
    static const char *const prefixes[] = {"cu", "__cuda", "__kassay_", "nccl", "npp", "nvrtc"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(symbol, prefixes[i]))
            return strspn(symbol.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
                   symbol.size;
    return false;
}

static bool write_stubs(Job *job) {
    if (!run(job,
             command_of(job, job->toolkit->symbol_lister, "--undefined-only --format=just-symbols unit.o")))
        return false;
    SCOPED_BUFFER(stubs);
    for (Text rest = job->log, symbol; text_next_line(&rest, &symbol);)
        if (is_forwarded(symbol))
            buffer_format(&stubs, "KASSAY_STUB(%.*s)\n", TEXT_ARGS(symbol));
    return write_file(job, "native/undefined.inc", buffer_text(&stubs));
}

static bool link_program(Job *job) {
    Strings command = command_of(job, job->toolkit->host_compiler,
                                 "native/host.cpp native/local.cpp native/stubs.cpp unit.o -o program "
                                 "-idirafter " STAND_IN_FOLDER);
    add_words(job->arena, &command, asset_text("kernels/native/link.txt"));
    strings_add(job->arena, &command, arena_format(job->arena, "-I%s", job->toolkit->include));
    return run(job, command);
}

/* A __managed__ variable becomes plain device memory, which the launcher lends to host code. */
static Text without_managed_memory(Arena *arena, Text ptx) {
    static const char attribute[] = ".attribute(.managed)";
    char *text = arena_string(arena, ptx);
    for (char *found = text; (found = strstr(found, attribute)) != NULL;)
        memset(found, ' ', strlen(attribute));
    return (Text){text, ptx.size};
}

static bool read_kernels(Job *job, NativeBuild *build) {
    Text ptx;
    if (!file_read(job->arena, "unit.ptx", LARGEST_OUTPUT, &ptx, job->error))
        return false;
    ptx = ptx_with_source_lines(job->arena, without_managed_memory(job->arena, ptx));
    int limit = program_register_limit(job->unit);
    build->device_ptx =
        limit ? text_of(arena_format(job->arena, PTX_REGISTER_LIMIT_COMMENT "%d\n%s", limit, ptx.data)) : ptx;
    const PtxModule *module = ptx_parse(job->arena, ptx, job->error);
    if (module)
        build->outline_ptx = split_outline_ptx(job->arena, ptx, module);
    return module != NULL;
}

/* What a source makes the tools do is no fault of the service's, and is not worth another try. */
static bool report_unexplained(const Job *job, Findings *findings) {
    findings_unsupported(findings, GAP_FEATURE, 0, NULL, "kassay cannot use what nvcc made of this: %.300s",
                         job->error->message);
    return true;
}

/* nvcc has ptxas read the PTX, and the assembler knows what to make of its complaints. */
static bool report_failure(Job *job, NativeBuild *build, Findings *findings) {
    if (text_find(job->log, 0, "ptxas ") < job->log.size && access("unit.ptx", R_OK) == 0) {
        Assembly assembly;
        read_kernels(job, build);
        if (!assemble(job->arena, job->toolkit, build->device_ptx, job->target, &assembly, findings,
                      job->error))
            return false;
        json_decref(assembly.kernels);
    }
    if (!findings_stop(findings))
        build->doubt = report_refusal(&job->draft, job->unit, job->toolkit, job->log, findings);
    return findings_stop(findings) || report_unexplained(job, findings);
}

static bool report_link_failure(Job *job, Findings *findings) {
    Text rest = text_slice(job->log, text_find(job->log, 0, "undefined reference to "), job->log.size), line;
    if (!text_next_line(&rest, &line))
        return report_unexplained(job, findings);
    findings_error(findings, "compile_error", 0, "Define every function that the source calls.",
                   "it does not link: %.*s", TEXT_ARGS(text_cut(line, 300)));
    return true;
}

bool nvcc_build(Arena *arena, const Toolkit *toolkit, const Unit *unit, const Target *target,
                NativeBuild *build, Findings *findings, Error *error) {
    Job job = {arena, toolkit, unit, target, draft_of(arena, unit->source), .error = error};
    *build = (NativeBuild){0};
    if (!write_sources(&job))
        return false;
    if (!compile(&job))
        return job.log.data && report_failure(&job, build, findings);
    if (!read_kernels(&job, build) || !write_stubs(&job))
        return report_unexplained(&job, findings);
    if (unit->entry.size == 0)
        return true;
    if (!link_program(&job))
        return report_link_failure(&job, findings);
    return file_read(arena, "program", LARGEST_OUTPUT, &build->program, error) ||
           report_unexplained(&job, findings);
}
