#include "validator/compile/assembler.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/json.h"
#include "validator/compile/split.h"

enum {
    LARGEST_CUBIN = 64 << 20,
    LARGEST_LOG = 16 << 20,
    MOST_ERRORS = 4
};

#define PLACEHOLDER_KERNEL "__kassay_no_kernel"

/* These stand in for the log of a ptxas that met a limit. */
#define OUT_OF_TIME "its limit of CPU time"
#define OUT_OF_ROOM "its limit of 64 MiB of machine code and data"

/* ptxas gets these as its standard input, output and error. */
enum {
    FILE_PTX,
    FILE_CUBIN,
    FILE_LOG,
    FILE_COUNT
};

/* What ptxas says, and what it means. The first row whose words are all in the message applies. */
static const struct {
    const char *words[2], *code, *hint;
} refusals[] = {
    {{"without '.sync'"}, "removed_api", "Use the _sync form, with a mask of the lanes that take part."},
    {{"too much shared data"},
     "arch_unsupported",
     "Use smaller tiles, or dynamic shared memory with cudaFuncAttributeMaxDynamicSharedMemorySize."},
    {{"too much", "constant"},
     "arch_unsupported",
     "Constant memory holds 64 KiB. Keep larger tables in global memory."},
    {{"too much"}, "arch_unsupported", "Pass or keep less data by value, and put it in global memory."},
    {{"wgmma", ".target"}, "arch_unsupported", "Only sm_90a has wgmma. Use mma.sync or the WMMA API."},
    {{"tcgen05", ".target"},
     "arch_unsupported",
     "Only the sm_100 family has tcgen05. Use mma.sync or the WMMA API."},
    {{"not supported on .target"}, "arch_unsupported", "Use an instruction that this target has."},
    {{"requires .target"}, "arch_unsupported", "Use an instruction that this target has."},
    {{"cannot be compiled for architecture"}, "arch_unsupported", "Use an instruction that this target has."},
    {{"Unresolved extern"}, "compile_error", "Define every function and variable that device code uses."},
    {{"egister allocation failed"},
     "compile_error",
     "Loosen __launch_bounds__, or keep fewer values in registers."},
    {{""}, "compile_error", "Check the inline PTX against the PTX ISA."},
};

/* The PTX for this target, with its lines where they were. Line data would only slow ptxas down. */
static void retarget(Buffer *output, Text ptx, const Target *target) {
    Text line;
    while (text_next_line(&ptx, &line)) {
        if (text_starts_with(line, ".target "))
            buffer_format(output, ".target %s", target->name);
        else if (!text_starts_with(line, "\t.loc\t") && !text_starts_with(line, "\t.file\t"))
            buffer_append(output, line);
        buffer_append_char(output, '\n');
    }
    /* Without a kernel, ptxas makes one up in a temporary file. */
    if (text_find(ptx, 0, ".entry ") == ptx.size)
        buffer_append_string(output, ".entry " PLACEHOLDER_KERNEL "() { ret; }\n");
}

static bool spawn_and_wait(const char *const *arguments, const int files[FILE_COUNT], int *status,
                           Error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < FILE_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, files[i], i);
    pid_t child = 0;
    char *const no_environment[] = {NULL};
    int failure = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return error_set(error, "cannot start ptxas: %s", strerror(failure));
    while (waitpid(child, status, 0) < 0)
        if (errno != EINTR)
            return error_set_errno(error, "cannot wait for ptxas");
    return true;
}

static bool read_from_start(Arena *arena, int file, size_t limit, Text *contents, Error *error) {
    if (lseek(file, 0, SEEK_SET) < 0)
        return error_set_errno(error, "cannot rewind the output of ptxas");
    return file_read_descriptor(arena, file, limit, contents, error);
}

/* Leaves `cubin` empty when ptxas refuses the PTX. */
static bool run_with_files(Arena *arena, const Toolkit *toolkit, Text ptx, const Target *target,
                           const int files[FILE_COUNT], Text *cubin, Text *log, Error *error) {
    const char *arguments[] = {toolkit->ptxas,    "-v", "-arch", target->name, "-o", "/proc/self/fd/1",
                               "/proc/self/fd/0", NULL, NULL};
    if (text_starts_with(ptx, PTX_REGISTER_LIMIT_COMMENT))
        arguments[COUNT_OF(arguments) - 2] = arena_format(
            arena, "-maxrregcount=%ld", strtol(ptx.data + strlen(PTX_REGISTER_LIMIT_COMMENT), NULL, 10));
    SCOPED_BUFFER(retargeted);
    retarget(&retargeted, ptx, target);

    int status = 0;
    if (!file_write_descriptor(files[FILE_PTX], buffer_text(&retargeted), error) ||
        !spawn_and_wait(arguments, files, &status, error) ||
        !read_from_start(arena, files[FILE_LOG], LARGEST_LOG, log, error))
        return false;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU) {
        *log = text_of(OUT_OF_TIME);
        return true;
    }
    if (WEXITSTATUS(status) == 0 && lseek(files[FILE_CUBIN], 0, SEEK_END) > LARGEST_CUBIN) {
        *log = text_of(OUT_OF_ROOM);
        return true;
    }
    if (WIFSIGNALED(status))
        return error_set(error, "ptxas was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) != 0 || read_from_start(arena, files[FILE_CUBIN], LARGEST_CUBIN, cubin, error);
}

static bool run_ptxas(Arena *arena, const Toolkit *toolkit, Text ptx, const Target *target, Text *cubin,
                      Text *log, Error *error) {
    int files[FILE_COUNT], opened = 0;
    while (opened < FILE_COUNT && (files[opened] = memfd_create("ptxas", MFD_CLOEXEC)) >= 0)
        opened++;
    bool ran = opened == FILE_COUNT ? run_with_files(arena, toolkit, ptx, target, files, cubin, log, error)
                                    : error_set_errno(error, "cannot make a file in memory for ptxas");
    while (opened > 0)
        close(files[--opened]);
    return ran;
}

static Text after(Text line, const char *words) {
    return text_slice(line, text_find(line, 0, words) + strlen(words), line.size);
}

/* The number in "12 bytes smem" or "Used 40 registers", by the words after it; 0 when they are absent. */
static json_t *number_before(Text line, const char *words) {
    size_t end = text_find(line, 0, words), start = end;
    while (start > 0 && line.data[start - 1] != ' ')
        start--;
    return json_integer(end < line.size ? strtol(line.data + start, NULL, 10) : 0);
}

/*     ptxas info    : Compiling entry function 'NAME' for 'sm_120a'
 *     ptxas info    : Function properties for NAME
 *         0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
 *     ptxas info    : Used 12 registers, used 1 barriers, 128 bytes smem */
static json_t *read_kernels(Arena *arena, Text log) {
    json_t *kernels = json_array(), *kernel = NULL;
    Text line;
    while (text_next_line(&log, &line)) {
        Text entry = after(line, "Compiling entry function '");
        if (entry.size > 0 && !text_starts_with(entry, PLACEHOLDER_KERNEL)) {
            const char *symbol = arena_string(arena, text_slice(entry, 0, text_find(entry, 0, "'")));
            kernel = json_object();
            json_object_set_new(kernel, "symbol", json_from_string(symbol));
            json_object_set_new(kernel, "name", json_from_string(ptx_plain_name(arena, symbol)));
            json_array_append_new(kernels, kernel);
        } else if (kernel && after(line, "stack frame").size > 0) {
            json_object_set_new(kernel, "stack_bytes", number_before(line, " bytes stack frame"));
            json_object_set_new(kernel, "spill_store_bytes", number_before(line, " bytes spill stores"));
            json_object_set_new(kernel, "spill_load_bytes", number_before(line, " bytes spill loads"));
        } else if (kernel && after(line, ": Used ").size > 0) {
            json_object_set_new(kernel, "registers", number_before(line, " registers"));
            json_object_set_new(kernel, "shared_bytes", number_before(line, " bytes smem"));
            kernel = NULL;
        }
    }
    return kernels;
}

/* "... function 'SYMBOL' ..." as the source would say it, and that function's first line. */
static const char *name_function(Arena *arena, Text ptx, Text message, int *line) {
    Text rest = after(message, "function '");
    const char *symbol = arena_string(arena, text_slice(rest, 0, text_find(rest, 0, "'")));
    if (rest.size == 0)
        return arena_string(arena, message);
    Text definition = after(ptx, arena_format(arena, "%s(", symbol));
    if (*line == 0 && definition.size > 0)
        *line = (int)strtol(arena_string(arena, text_cut(after(definition, "\t.loc\t1 "), 12)), NULL, 10);
    return arena_format(arena, "%.*s%s%.*s", (int)(rest.data - message.data), message.data,
                        ptx_plain_name(arena, symbol),
                        TEXT_ARGS(text_slice(rest, strlen(symbol), rest.size)));
}

/* "(0x20000 bytes, 0x18c00 max)" in decimal. */
static const char *with_decimal_sizes(Arena *arena, const char *message) {
    const char *sizes = strstr(message, "(0x"), *limit = strstr(message, "bytes, 0x");
    if (!sizes || !limit)
        return message;
    return arena_format(arena, "%.*s(%lu bytes; the limit is %lu)", (int)(sizes - message), message,
                        strtoul(sizes + 1, NULL, 16), strtoul(limit + strlen("bytes, "), NULL, 16));
}

static void report_refusal(Arena *arena, Text ptx, Text log_line, Text message, Findings *findings) {
    Text place = after(log_line, ", line ");
    int line = place.size > 0 ? ptx_source_line(ptx, strtol(place.data, NULL, 10)) : 0;
    const char *text = with_decimal_sizes(arena, name_function(arena, ptx, message, &line));
    size_t row = 0;
    while (!strstr(text, refusals[row].words[0]) ||
           (refusals[row].words[1] && !strstr(text, refusals[row].words[1])))
        row++;
    findings_error(findings, refusals[row].code, line, refusals[row].hint, "%s", text);
}

/* Whether the message is about ptxas or its machine, and so no fault of the PTX. */
static bool is_failure_of_ptxas(Text message) {
    static const char *const phrases[] = {
        "Memory allocation",         "Could not open", "/proc/self", "nternal error", "Unsupported .version",
        "is not defined for option", "Unknown option"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (text_find(message, 0, phrases[i]) < message.size)
            return true;
    return false;
}

/* "ptxas FILE, line 12; error   : MESSAGE", or the same without a place, or with "fatal". */
static bool report_refusals(Arena *arena, Text ptx, Text log, Findings *findings, Error *error) {
    bool lacks_memory = after(log, " fatal   : Memory allocation").size > 0;
    if (lacks_memory || text_is(log, OUT_OF_TIME) || text_is(log, OUT_OF_ROOM)) {
        findings_unsupported(
            findings, GAP_LIMIT, 0, "Unroll less, and keep large arrays in allocated memory.",
            "assembling needs more than %s", lacks_memory ? "its limit of memory" : log.data);
        return true;
    }
    int reported = 0;
    Text rest = log, line;
    while (reported < MOST_ERRORS && text_next_line(&rest, &line)) {
        Text message = after(line, " error   : ");
        if (message.size == 0 && reported == 0)
            message = after(line, " fatal   : ");
        if (is_failure_of_ptxas(message))
            break;
        if (message.size > 0) {
            report_refusal(arena, ptx, line, message, findings);
            reported++;
        }
    }
    return reported > 0 || error_set(error, "ptxas failed: %.*s", TEXT_ARGS(log));
}

bool assemble(Arena *arena, const Toolkit *toolkit, Text device_ptx, const Target *target, Assembly *assembly,
              Findings *findings, Error *error) {
    *assembly = (Assembly){0};
    Text log;
    if (!run_ptxas(arena, toolkit, device_ptx, target, &assembly->cubin, &log, error))
        return false;
    if (text_starts_with(device_ptx, PTX_UNREAD_COMMENT) &&
        (assembly->cubin.size > 0 || after(log, "Unresolved extern").size > 0)) {
        findings_unsupported(findings, GAP_FEATURE, 0, NULL,
                             "kassay cannot read the inline PTX, though ptxas can");
        *assembly = (Assembly){.kernels = json_array()};
        return true;
    }
    /* Dynamic parallelism needs a library that nvcc would link. Translation has reported it as unsupported.
     */
    bool lacks_device_runtime = after(log, "Unresolved extern function '__cudaCDP").size > 0;
    if (assembly->cubin.size == 0 && !lacks_device_runtime &&
        !report_refusals(arena, device_ptx, log, findings, error))
        return false;
    assembly->kernels = assembly->cubin.size > 0 ? read_kernels(arena, log) : json_array();
    return true;
}
