#include "server/commands/printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/json.h"
#include "server/list.h"

enum {
    REDRAW_MS = 100,
    BAR_WIDTH = 24,
    ID_WIDTH = 24,
    TASK_WIDTH = 14,
    TIER_WIDTH = 10,
    SCORE_WIDTH = 5,
    TIME_WIDTH = 10,
    FIXED_WIDTH = ID_WIDTH + TASK_WIDTH + TIER_WIDTH + SCORE_WIDTH + TIME_WIDTH + 5 * 2,
    LEAST_NOTE_WIDTH = 26
};

static const struct {
    const char *name, *colour;
} tiers[] = {{"gold", "32"}, {"repair", "33"}, {"reject", "31"}, {"unverified", "36"}};

Printer printer_start(const char *format) {
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    bool is_terminal = isatty(STDOUT_FILENO);
    bool is_plain = text_is(text_of(getenv("TERM")), "dumb");
    return (Printer){
        .is_table = text_is(text_of(format), "table") ||
                    (is_terminal && !list_has("jsonl|feedback", '|', text_of(format).data)),
        .is_feedback = text_is(text_of(format), "feedback"),
        .has_bar = isatty(STDERR_FILENO) && !is_plain,
        .has_colour = is_terminal && !is_plain && getenv("NO_COLOR") == NULL,
        .columns = window.ws_col ? window.ws_col : 160,
        .started_ms = clock_ms(),
    };
}

void printer_erase_bar(Printer *printer) {
    if (printer->is_bar_drawn)
        fputs("\r\033[K", stderr);
    fflush(stderr);
    printer->is_bar_drawn = false;
}

int printer_put_safely(FILE *out, Text text, int width) {
    int count = 0;
    for (; text.size > 0 && count < width; count++) {
        size_t size = text_character_size(text);
        unsigned char lead = (unsigned char)text.data[0];
        bool is_control =
            size == 0 || lead < ' ' || lead == 0x7F || (lead == 0xC2 && (unsigned char)text.data[1] < 0xA0);
        size = size ? size : 1;
        Text shown = count + 1 == width && size < text.size ? text_of("…")
                     : is_control                           ? text_of(" ")
                                                            : text_slice(text, 0, size);
        fwrite(shown.data, 1, shown.size, out);
        text = text_slice(text, size, text.size);
    }
    return count;
}

static void put_cell(const char *text, int width) {
    printf("%*s", width + 2 - printer_put_safely(stdout, text_of(text), width), "");
}

typedef struct {
    const char *id, *task, *tier, *colour, *score, *time, *note;
} Row;

static void put_row(const Printer *printer, Row row) {
    put_cell(row.id, ID_WIDTH);
    put_cell(row.task, TASK_WIDTH);
    if (printer->has_colour && row.colour)
        printf("\033[%sm", row.colour);
    put_cell(row.tier, TIER_WIDTH);
    if (printer->has_colour && row.colour)
        fputs("\033[0m", stdout);
    printf("%*s  %*s  ", SCORE_WIDTH, row.score ? row.score : "", TIME_WIDTH, row.time ? row.time : "");
    int room = printer->columns - FIXED_WIDTH - 1;
    printer_put_safely(stdout, text_of(row.note), room > LEAST_NOTE_WIDTH ? room : LEAST_NOTE_WIDTH);
    putchar('\n');
}

static void start_row(Printer *printer) {
    printer_erase_bar(printer);
    if (printer->printed++ == 0 && printer->is_table)
        put_row(printer, (Row){"RECORD", "TASK", "TIER", "1", "SCORE", "TIME", "FINDING"});
}

/* The first error, or else the first warning. */
static const char *main_finding(Arena *arena, const json_t *result) {
    const json_t *findings = json_object_get(result, "findings"), *chosen = NULL;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        Text severity = json_get_text(finding, "severity");
        if (text_is(severity, "error") || (chosen == NULL && text_is(severity, "warning")))
            chosen = finding;
        if (text_is(severity, "error"))
            break;
    }
    const char *provisional = json_get_string(json_object_get(result, "provisional"), "tier", NULL);
    if (provisional)
        return arena_format(arena, "%s at reduced sizes%s%s", provisional, chosen ? ": " : "",
                            json_get_string(chosen, "code", ""));
    if (chosen == NULL)
        return json_get_string(result, "error", json_get_string(result, "unverified_reason", ""));
    return arena_format(arena, "%s: %s", json_get_string(chosen, "code", ""),
                        json_get_string(chosen, "message", ""));
}

static void put_result(const Printer *printer, const json_t *result, const char *colour) {
    SCOPED_ARENA(arena);
    const json_t *id = json_object_get(result, "record_id");
    double score = json_get_double(json_object_get(result, "scores"), "total", NAN);
    double ms = json_get_double(json_object_get(result, "benchmark"), "median_ms", NAN);
    put_row(printer, (Row){
                         .id = json_is_string(id)   ? json_string_value(id)
                               : json_is_number(id) ? arena_format(&arena, "%.15g", json_number_value(id))
                                                    : arena_format(&arena, "#%" PRId64, printer->printed),
                         .task = json_get_string(result, "task", json_get_string(result, "problem", "-")),
                         .tier = json_get_string(result, "tier", json_get_string(result, "status", "")),
                         .colour = colour,
                         .score = isnan(score) ? "-" : arena_format(&arena, "%.2f", score),
                         .time = isnan(ms) ? "-" : arena_format(&arena, "%.3f ms", ms),
                         .note = main_finding(&arena, result),
                     });
}

/* The feedback quotes the response, so its control characters stay out too. */
static void put_feedback(const Printer *printer, const json_t *result) {
    printf("%s%s\n", printer->printed > 1 ? "\n" : "", json_get_string(result, "tier", "error"));
    Text rest = json_get_text(result, json_is_string(json_object_get(result, "tier")) ? "feedback" : "error");
    for (Text line; text_next_line(&rest, &line); putchar('\n'))
        printer_put_safely(stdout, line, (int)line.size + 1);
}

void printer_result(Printer *printer, Text text) {
    json_auto_t *result = json_parse(text, &(Error){0});
    size_t tier = 0;
    while (tier < COUNT_OF(tiers) && !text_is(json_get_text(result, "tier"), tiers[tier].name))
        tier++;
    ++*(tier < COUNT_OF(tiers) ? &printer->tiers[tier] : &printer->errors);
    printer->correct += json_get_bool(result, "correct", false);
    printer->without_pytorch += text_is(json_get_text(result, "unverified_reason"), "needs_python");
    printer->provisional += json_is_object(json_object_get(result, "provisional"));
    start_row(printer);
    if (printer->is_feedback)
        put_feedback(printer, result);
    else if (printer->is_table)
        put_result(printer, result, tier < COUNT_OF(tiers) ? tiers[tier].colour : "35");
    else
        printf("%.*s\n", TEXT_ARGS(text));
    fflush(stdout);
}

void printer_invalid(Printer *printer, const char *file, int64_t line, const char *message) {
    SCOPED_BUFFER(text);
    printer->invalid++;
    start_row(printer);
    buffer_format(&text, "%s%sline %" PRId64 ": %s", file ? file : "", file ? ", " : "", line, message);
    printer_put_safely(stderr, buffer_text(&text), (int)text.size + 1);
    fputc('\n', stderr);
    if (printer->is_table || printer->is_feedback)
        return;
    json_auto_t *stand_in =
        json_pack("{ss so sI so sn sn}", "status", "invalid", "file", json_from_string(file), "line",
                  (json_int_t)line, "error", json_from_string(message), "tier", "correct");
    buffer_truncate(&text, 0);
    json_append(&text, stand_in);
    puts(text.data);
    fflush(stdout);
}

void printer_progress(Printer *printer, int64_t done, int64_t total) {
    double now_ms = clock_ms();
    if (!printer->has_bar || total <= 0 || (printer->is_bar_drawn && now_ms - printer->drawn_ms < REDRAW_MS))
        return;
    SCOPED_BUFFER(bar);
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_append_string(&bar, i < done * BAR_WIDTH / total ? "█" : "░");
    buffer_format(&bar, " %" PRId64 "/%" PRId64, done, total);
    if (done > 0) {
        double rate = (double)done * 1000 / fmax(1, now_ms - printer->started_ms);
        int seconds_left = (int)((double)(total - done) / rate);
        buffer_format(&bar, "  %.1f/s  %d:%02d left", rate, seconds_left / 60, seconds_left % 60);
    }
    fprintf(stderr, "\r%s\033[K", bar.data);
    fflush(stderr);
    printer->is_bar_drawn = true;
    printer->drawn_ms = now_ms;
}

int64_t printer_count_below(const Printer *printer, const char *bar) {
    return printer->printed - (text_is(text_of(bar), "gold") ? printer->tiers[0] : printer->correct);
}

static void explain_unverified(const Printer *printer) {
    if (printer->without_pytorch > 0)
        fprintf(stderr,
                "%" PRId64
                " unverified for lack of PyTorch. Run `kassay setup`, or name a Python with --python.\n",
                printer->without_pytorch);
    if (printer->provisional > 0)
        fprintf(stderr,
                "%" PRId64
                " too large for this machine, and judged at reduced sizes: see `provisional`. A GPU decides "
                "them, and a policy with gold.sizes \"any\" makes those verdicts final.\n",
                printer->provisional);
}

bool printer_finish(Printer *printer, Error *error) {
    printer_erase_bar(printer);
    if (printer->is_table) {
        printf("\n%" PRId64 " in %.1f s:", printer->printed, (clock_ms() - printer->started_ms) / 1000);
        for (size_t i = 0; i < COUNT_OF(tiers); i++)
            printf("%s %" PRId64 " %s", i ? "," : "", printer->tiers[i], tiers[i].name);
        putchar('\n');
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return error_set(error, "cannot write the results");
    explain_unverified(printer);
    if (printer->invalid + printer->errors == 0)
        return true;
    return error_set(error,
                     "%" PRId64 " of %" PRId64 " records got no verdict (%" PRId64 " invalid, %" PRId64
                     " failed or cancelled in the service)",
                     printer->invalid + printer->errors, printer->printed, printer->invalid, printer->errors);
}
