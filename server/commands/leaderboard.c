/* `kassay leaderboard` and `kassay submissions`: GET /v1/leaderboard. */
#include "server/datasets/leaderboard.h"

#include <stdio.h>

#include "base/json.h"
#include "server/commands/columns.h"
#include "server/commands/printer.h"
#include "server/commands/stored.h"

static const Heading headings[] = {
    {"RANK", "rank", 4, 0},        {"TIME/us", "median_us", 11, 2},
    {"SPEED-UP", "speedup", 8, 2}, {"AUTHOR", "author", -16, 0},
    {"MODEL", "model", -20, 0},    {"RECORD", "record_id", -18, 0},
    {"ID", "id", -25, 0},          {0},
};

static void print_board(const json_t *board) {
    SCOPED_BUFFER(title);
    buffer_format(&title, "%s on %s at", json_get_string(board, "problem", "-"),
                  json_get_string(board, "device", "-"));
    const char *name;
    json_t *size;
    json_object_foreach(json_object_get(board, "sizes"), name, size) {
        buffer_format(&title, " %s=%.0f", name, json_number_value(size));
    }
    printer_put_safely(stdout, buffer_text(&title), (int)title.size + 1);
    printf("\n%.0f timed, fastest %.2f µs, slowest %.2f µs\n", json_get_double(board, "submissions", 0),
           json_get_double(board, "fastest_us", 0), json_get_double(board, "slowest_us", 0));
    columns_print_titles(headings);
    const json_t *entries = json_object_get(board, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        columns_print_row(headings, json_array_get(entries, i));
}

/* The operands of `submissions` are filters. */
static bool print_boards(Stored *stored, Error *error) {
    const Arguments *arguments = stored->arguments;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!filter_add(&stored->filter, i == 0 ? "author" : "task", arguments->operands[i], error))
            return false;
    json_auto_t *answer = leaderboards(stored->store, &stored->filter, stored->context, error);
    if (answer == NULL)
        return false;
    const json_t *boards = json_object_get(answer, "boards");
    if (!stored->is_table)
        stored_print_json(answer);
    else if (json_array_size(boards) == 0)
        puts("No match has a time that may be ranked. Only a GPU times kernels; `kassay list` shows the "
             "rest.");
    for (size_t i = 0; stored->is_table && i < json_array_size(boards); i++) {
        fputs(i ? "\n" : "", stdout);
        print_board(json_array_get(boards, i));
    }
    return true;
}

static int run_leaderboard(const Arguments *arguments, Error *error) {
    LeaderboardRequest request;
    if (!leaderboard_read_request(argument_string(arguments, "by"), argument_string(arguments, "limit"),
                                  &request, error))
        return EXIT_USAGE;
    return stored_run(arguments, print_boards, &request, error);
}

static const Option leaderboard_options[] = {
    {"by", OPTION_CHOICE, LEADERBOARD_ENTRANTS, "submission", .help = "What has a place on the board"},
    {"limit", OPTION_INTEGER, "N", "10", .help = "Places on each board"},
    {0},
};

const Command leaderboard_command = {
    .name = "leaderboard",
    .summary = "Rank the fastest correct kernels for each task, device and sizes",
    .examples = "kassay leaderboard --db results.db --by model --where task=matmul\n",
    .options = {leaderboard_options, filter_options, stored_format_options, database_settings},
    .run = run_leaderboard,
};

static int run_submissions(const Arguments *arguments, Error *error) {
    if (arguments->operand_count > 0)
        return run_leaderboard(arguments, error);
    error_format(error, "give an author");
    return EXIT_USAGE;
}

static const Option submissions_options[] = {
    {"limit", OPTION_INTEGER, "N", "10000", .help = "At most this many for each task, device and sizes"},
    {0},
};

const Command submissions_command = {
    .name = "submissions",
    .summary = "List an author's timed submissions, fastest first",
    .operands = "AUTHOR [TASK...]",
    .examples = "kassay submissions --db results.db team-a matmul\n",
    .options = {submissions_options, filter_options, stored_format_options, database_settings},
    .run = run_submissions,
};
