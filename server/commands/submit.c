/* `kassay submit`: a file of records to a running server as one batch, and their results as they finish. */
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/printer.h"
#include "server/commands/remote.h"
#include "server/commands/settings.h"
#include "server/records/folder.h"
#include "server/records/parquet.h"
#include "server/records/reader.h"

static const Option submit_options[] = {
    {"url", OPTION_STRING, "URL", "http://127.0.0.1:8080", "The server", .is_setting = true},
    {"token", OPTION_STRING, "TOKEN", NULL,
     "Its bearer token; other users can see a flag, so prefer KASSAY_TOKEN", .is_setting = true},
    {"map", OPTION_STRING, "FIELD=COLUMN", .help = "Read a field from another column; repeatable"},
    {"encoding", OPTION_STRING, "NAME", .help = "Of files that are not UTF-8, such as windows-1252"},
    {"task", OPTION_STRING, "NAME", .help = "The task of records that name none"},
    {"model", OPTION_STRING, "NAME", .help = "Likewise their model"},
    {"author", OPTION_STRING, "NAME", .help = "Likewise their author"},
    {"run", OPTION_STRING, "NAME", .help = "Likewise their run"},
    {"target", OPTION_STRING, "ARCH", .help = "Likewise the GPU to judge them for"},
    {"no-wait", OPTION_SWITCH, .help = "Print the batch as soon as it is stored, and not its results"},
    {"follow", OPTION_STRING, "BATCH", .help = "Send nothing, and print the results of this batch"},
    {"cancel", OPTION_STRING, "BATCH", .help = "Send nothing, and cancel what is left of this batch"},
    {0},
};

/* The options that POST /v1/batches takes under the same names. */
static const char *const passed_on[] = {"map", "task", "model", "author", "run", "target"};

/* Gives a temporary file of JSON Lines. */
static FILE *convert(RecordReader *reader, Error *error) {
    int descriptor = file_temporary(error);
    FILE *lines = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    bool is_converted = lines != NULL;
    json_t *object;
    for (Entry entry = {0}; is_converted && reader_next_object(reader, &entry, &object); entry_free(&entry)) {
        if (object == NULL)
            is_converted =
                error_set(error, "%s, line %" PRId64 ": %s", entry.file, entry.line, entry.problem.message);
        else if (json_dumpf(object, lines, JSON_COMPACT | JSON_ENCODE_ANY) != 0 || fputc('\n', lines) == EOF)
            is_converted = error_set_errno(error, "cannot write a temporary file");
        json_decref(object);
    }
    if (is_converted &&
        (fseek(lines, 0, SEEK_SET) == 0 || error_set_errno(error, "cannot write a temporary file")))
        return lines;
    if (lines)
        fclose(lines);
    return NULL;
}

/* The server takes any file as it is, but not a folder, a source file, or what needs pyarrow. */
static FILE *open_records(const Arguments *arguments, const char *name, bool *is_converted, Error *error) {
    FILE *file = fopen(name, "rb");
    if (file == NULL) {
        error_format_errno(error, "%s", name);
        return NULL;
    }
    char start[8];
    ssize_t size = pread(fileno(file), start, sizeof start, 0);
    *is_converted =
        size < 0 ? errno == EISDIR : path_is_source(name) || parquet_recognises((Text){start, (size_t)size});
    if (!*is_converted)
        return file;
    fclose(file);
    Shaping shaping;
    RecordReader *reader =
        settings_shaping(arguments, &shaping, error) ? reader_of_paths(&name, 1, &shaping, error) : NULL;
    file = reader ? convert(reader, error) : NULL;
    reader_free(reader);
    shaping_free(&shaping);
    return file;
}

static json_t *send_records(const Remote *remote, const Arguments *arguments, Error *error) {
    const char *source = arguments->operand_count > 0 ? arguments->operands[0] : "-";
    bool is_converted = false;
    FILE *file = strcmp(source, "-") == 0 ? stdin : open_records(arguments, source, &is_converted, error);
    if (file == NULL)
        return NULL;
    SCOPED_BUFFER(path);
    buffer_append_string(&path, "/v1/batches");
    for (size_t name = 0; name < COUNT_OF(passed_on); name++)
        for (size_t i = 0; argument_at(arguments, passed_on[name], i); i++)
            remote_add_parameter(&path, passed_on[name], argument_at(arguments, passed_on[name], i));
    remote_add_parameter(&path, "encoding", is_converted ? NULL : argument_string(arguments, "encoding"));
    json_t *batch = remote_post(remote, path.data, file, error);
    if (file != stdin)
        fclose(file);
    return batch;
}

static const char *batch_path(Arena *arena, const char *id, const char *part) {
    char *escaped = curl_easy_escape(NULL, id, 0);
    const char *path = arena_format(arena, "/v1/batches/%s%s", escaped, part);
    curl_free(escaped);
    return path;
}

typedef struct {
    Printer printer;
    int64_t received, total;
} Following;

static void take_result(void *context, Text result) {
    Following *following = context;
    printer_result(&following->printer, result);
    printer_progress(&following->printer, ++following->received, following->total);
}

static bool print_results(const Remote *remote, const Arguments *arguments, const json_t *batch,
                          Error *error) {
    const char *id = json_get_string(batch, "id", "");
    Following following = {
        .printer = printer_start(argument_string(arguments, "format")),
        .total = json_get_integer(batch, "total", 0),
    };
    if (following.printer.has_bar)
        fprintf(stderr, "The server has stored these as batch %s.\n", id);
    printer_progress(&following.printer, 0, following.total);

    const char *path = batch_path(arguments->arena, id, "/results");
    bool is_whole = remote_follow(remote, path, take_result, &following, error) &&
                    (following.received >= following.total || error_set(error, "the server stopped early"));
    if (!is_whole) {
        printer_finish(&following.printer, &(Error){0});
        return error_prefix(error, "the batch is stored, and `kassay submit --follow %s` takes it up again",
                            id);
    }

    const json_t *invalid = json_object_get(batch, "invalid");
    for (size_t i = 0; i < json_array_size(invalid); i++) {
        const json_t *line = json_array_get(invalid, i);
        printer_invalid(&following.printer, NULL, json_get_integer(line, "line", 0),
                        json_get_string(line, "message", ""));
    }
    return printer_finish(&following.printer, error);
}

static bool print_batch(const json_t *batch, Error *error) {
    SCOPED_BUFFER(line);
    json_append(&line, batch);
    return (puts(line.data) >= 0 && fflush(stdout) == 0) || error_set_errno(error, "cannot write the batch");
}

static int run(const Arguments *arguments, Error *error) {
    const Remote remote = {argument_string(arguments, "url"), argument_string(arguments, "token")};
    const char *followed = argument_string(arguments, "follow");
    const char *cancelled = argument_string(arguments, "cancel");
    if (arguments->operand_count + (followed != NULL) + (cancelled != NULL) > 1) {
        error_format(error, "give just one file, or --follow, or --cancel");
        return EXIT_USAGE;
    }

    json_auto_t *batch = NULL;
    if (cancelled)
        batch = remote_post(&remote, batch_path(arguments->arena, cancelled, "/cancel"), NULL, error);
    else if (followed)
        batch = remote_get(&remote, batch_path(arguments->arena, followed, ""), error);
    else
        batch = send_records(&remote, arguments, error);
    if (batch == NULL)
        return EXIT_FAILURE;

    bool is_printed = cancelled || argument_switch(arguments, "no-wait")
                          ? print_batch(batch, error)
                          : print_results(&remote, arguments, batch, error);
    return is_printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command submit_command = {
    .name = "submit",
    .summary = "Send records to a server, and print their results",
    .operands = "[FILE]",
    .examples = "kassay submit responses.jsonl --url http://gpu-box:8080 > results.jsonl\n"
                "kassay submit responses.csv.gz --map response=completion --task matmul --no-wait\n"
                "kassay submit --follow BATCH\n",
    .options = {submit_options, printer_options},
    .run = run,
};
