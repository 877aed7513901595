/* Leaderboards, duplicates, exports and verification. */
#include "base/json.h"
#include "server/datasets/choice.h"
#include "server/datasets/duplicates.h"
#include "server/datasets/export.h"
#include "server/datasets/leaderboard.h"
#include "server/datasets/verify.h"
#include "server/http/routes.h"

Reply get_leaderboard(Request *request) {
    Filter filter;
    LeaderboardRequest wanted;
    Error error;
    if (!request_filter(request, &filter, &error) ||
        !leaderboard_read_request(request_parameter(request, "by"), request_parameter(request, "limit"),
                                  &wanted, &error))
        return reply_bad_parameter(&error);
    json_t *boards = leaderboards(request->service->store, &filter, &wanted, &error);
    return boards ? reply_json(MHD_HTTP_OK, boards) : reply_fault(request, &error);
}

static bool stream_duplicates(Request *request, void *duplicates, Buffer *out, Error *error) {
    (void)request;
    json_auto_t *group = duplicates_next(duplicates, error);
    if (json_is_object(group)) {
        json_append(out, group);
        buffer_append_char(out, '\n');
    }
    return group != NULL;
}

static void release_duplicates(void *duplicates) {
    duplicates_free(duplicates);
}

Reply get_duplicates(Request *request) {
    Filter filter;
    int is_normalised = true;
    Error error;
    if (!request_filter(request, &filter, &error) ||
        !choice_read("match", request_parameter(request, "match"), "exact|normalised", &is_normalised,
                     &error))
        return reply_bad_parameter(&error);
    Duplicates *duplicates =
        duplicates_find(request->service->store, &filter, is_normalised, (Progress){0}, &error);
    if (duplicates == NULL)
        return reply_fault(request, &error);
    return reply_owned_stream(request, "application/x-ndjson", stream_duplicates, duplicates,
                              release_duplicates);
}

static bool stream_export(Request *request, void *dataset, Buffer *out, Error *error) {
    (void)request;
    return export_read(dataset, out, error);
}

static void release_export(void *dataset) {
    export_free(dataset);
}

static bool read_export(const Request *request, ExportOptions *options, int *is_test, Error *error) {
    ExportWords words = {
        .as = request_parameter(request, "as"),
        .format = request_parameter(request, "format"),
        .keep = request_parameter(request, "keep"),
        .dedupe = request_parameter(request, "dedupe"),
        .exclude_by = request_parameter(request, "exclude_by"),
        .test_share = request_parameter(request, "test_share"),
        .split_by = request_parameter(request, "split_by"),
        .seed = request_parameter(request, "seed"),
    };
    const char *side = request_parameter(request, "split");
    if ((side == NULL) != (words.test_share == NULL))
        return error_set(error, "give both test_share and split=train or split=test, or neither");
    return export_read_options(&words, options, error) &&
           choice_read("split", side, "train|test", is_test, error);
}

static Reply reply_export(Request *request, RecordReader *excluded) {
    static const char *const types[] = {[FILE_JSONL] = "application/x-ndjson",
                                        [FILE_CSV] = "text/csv; charset=utf-8",
                                        [FILE_PARQUET] = "application/vnd.apache.parquet"};
    Filter filter;
    ExportOptions options;
    int is_test = false;
    Error error;
    if (!request_filter(request, &filter, &error) || !read_export(request, &options, &is_test, &error))
        return reply_bad_parameter(&error);
    options.exclusion.arena = &request->arena;
    Service *service = request->service;
    Catalogue *catalogue = validator_catalogue(service->validator);
    if (excluded && !exclusion_read(&options.exclusion, excluded, service->store, catalogue, &error))
        return reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_record", "%s", error.message);
    Export *dataset = export_new(service->store, catalogue, &filter, &options, (Progress){0}, &error);
    if (dataset == NULL || !export_start(dataset, is_test, &error)) {
        export_free(dataset);
        return reply_fault(request, &error);
    }
    return reply_with_header(
        reply_owned_stream(request, types[options.format], stream_export, dataset, release_export),
        MHD_HTTP_HEADER_CONTENT_DISPOSITION,
        arena_format(&request->arena, "attachment; filename=\"kassay-%s.%s\"", options.kind->name,
                     export_format_name(options.format)));
}

Reply get_export(Request *request) {
    return reply_export(request, NULL);
}

Reply post_export(Request *request) {
    Shaping shaping = {.is_response_optional = true};
    RecordReader *excluded = reader_of_input(body_input(&request->body, BATCH_MOST_BYTES), &shaping);
    Reply reply = reply_export(request, excluded);
    reader_free(excluded);
    return reply;
}

Reply get_verification(Request *request) {
    Filter filter;
    Error error;
    if (!request_filter(request, &filter, &error))
        return reply_bad_parameter(&error);
    json_t *report = verify_store(request->service->store, &filter, (Progress){0}, &error);
    return report ? reply_json(MHD_HTTP_OK, report) : reply_fault(request, &error);
}
