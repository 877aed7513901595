/* `kassay list` and `kassay show`: GET /v1/candidates, and what is under it. */
#include <stdio.h>
#include <unistd.h>

#include "server/commands/columns.h"
#include "server/commands/printer.h"
#include "server/commands/stored.h"
#include "server/datasets/choice.h"
#include "server/datasets/roster.h"

static const Heading headings[] = {
    {"ID", "id", -25, 0},
    {"RECORD", "record_id", -18, 0},
    {"PROBLEM", "problem", -20, 0},
    {"MODEL", "model", -14, 0},
    {"TIER", "tier", -10, 0},
    {"SCORE", "total_score", 5, 2},
    {"TIME/us", "median_us", 10, 1},
    {"FINDINGS", "findings", -40, 0},
    {0},
};

static bool print_match(const Stored *stored, int64_t number, Error *error) {
    if (stored->is_table) {
        json_auto_t *facts = candidate_facts(stored->store, number, error);
        if (facts)
            columns_print_row(headings, facts);
        return facts != NULL;
    }
    SCOPED_BUFFER(result);
    if (!store_append_part(stored->store, number, PART_RESULT, &result, error))
        return false;
    puts(buffer_text(&result).data);
    return true;
}

static bool list(Stored *stored, Error *error) {
    int64_t limit = argument_integer(stored->arguments, "limit"), count = 0;
    Selection selection = {
        .store = stored->store,
        .filter = &stored->filter,
        .is_newest_first = text_is(text_of(argument_string(stored->arguments, "order")), "newest"),
        .wanted = (size_t)limit,
    };
    if (stored->is_table)
        columns_print_titles(headings);
    for (int64_t number; (limit == 0 || count < limit) && selection_next(&selection, &number, error); count++)
        if (!print_match(stored, number, error))
            return false;
    return !selection.failed;
}

static int run_list(const Arguments *arguments, Error *error) {
    return stored_run(arguments, list, NULL, error);
}

static const Option list_options[] = {
    {"order", OPTION_CHOICE, "newest|oldest", "newest", .help = "Which come first"},
    {"limit", OPTION_INTEGER, "N", .help = "At most this many (default: all)"},
    {0},
};

const Command list_command = {
    .name = "list",
    .summary = "Print the stored results that match a filter",
    .examples = "kassay list --db results.db --where tier=gold --where task=matmul --limit 20\n"
                "kassay list --db results.db --where finding=race > races.jsonl\n",
    .options = {list_options, filter_options, stored_format_options, database_settings},
    .run = run_list,
};

/* By our id, or else by a record's own. */
static bool find_shown(Stored *stored, const char *id, int64_t *number, Error *error) {
    if (!store_find(stored->store, id, number, error))
        return false;
    if (*number != 0)
        return true;
    Selection selection = {.store = stored->store, .filter = &stored->filter, .wanted = 2};
    if (!filter_add(&stored->filter, "record_id", id, error))
        return false;
    if (!selection_next(&selection, number, error))
        return !selection.failed && error_set(error, "no result or record has the id \"%.100s\"", id);
    if (selection_next(&selection, &(int64_t){0}, error))
        return error_set(error, "several records have the id \"%.100s\"; add --where run=NAME", id);
    return !selection.failed;
}

/* A response's control characters never reach a terminal. */
static void print_for_terminal(Text text) {
    for (Text line; text_next_line(&text, &line); putchar('\n')) {
        for (size_t start = 0, end; start < line.size; start = end + 1) {
            end = text_find(line, start, "\t");
            printer_put_safely(stdout, text_slice(line, start, end), (int)line.size + 1);
            fputs(end < line.size ? "\t" : "", stdout);
        }
    }
}

#define SHOWN_PARTS "source|ptx|result|record|received"

static bool show(Stored *stored, Error *error) {
    static const CandidatePart parts[] = {PART_SOURCE, PART_PTX, PART_RESULT, PART_RECORD, PART_RECEIVED};
    const char *id = stored->arguments->operands[0], *name = argument_string(stored->arguments, "part");
    int part = 0;
    int64_t number;
    SCOPED_BUFFER(text);
    if (!choice_read("--part", name, SHOWN_PARTS, &part, error) || !find_shown(stored, id, &number, error) ||
        !store_append_part(stored->store, number, parts[part], &text, error))
        return false;
    if (text.size == 0)
        return error_set(error, "%.100s has no %s; --part record shows its response", id, name);
    if (isatty(STDOUT_FILENO))
        print_for_terminal(buffer_text(&text));
    else
        fwrite(text.data, 1, text.size, stdout);
    return true;
}

static int run_show(const Arguments *arguments, Error *error) {
    if (arguments->operand_count == 1)
        return stored_run(arguments, show, NULL, error);
    error_format(error, "give the id of one result or record");
    return EXIT_USAGE;
}

static const Option show_options[] = {
    {"part", OPTION_CHOICE, SHOWN_PARTS, "source", .help = "What to print"},
    {0},
};

const Command show_command = {
    .name = "show",
    .summary = "Print one submission's code, PTX, result or record",
    .operands = "ID",
    .examples = "kassay show --db results.db r17 > kernel.cu\n"
                "kassay show --db results.db --part ptx --where run=monday r17\n",
    .options = {show_options, filter_options, database_settings},
    .run = run_show,
};
