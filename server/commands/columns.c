#include "server/commands/columns.h"

#include "base/arena.h"
#include "server/commands/printer.h"

static void print_cell(const Heading *heading, const char *text) {
    if (heading->width > 0) {
        printf("%*s", heading->width, text);
    } else {
        int used = printer_put_safely(stdout, text_of(text), -heading->width);
        printf("%*s", heading[1].title ? -heading->width - used : 0, "");
    }
    fputs(heading[1].title ? "  " : "\n", stdout);
}

void columns_print_titles(const Heading *headings) {
    for (const Heading *heading = headings; heading->title; heading++)
        print_cell(heading, heading->title);
}

void columns_print_row(const Heading *headings, const json_t *object) {
    SCOPED_ARENA(arena);
    for (const Heading *heading = headings; heading->title; heading++) {
        const json_t *value = json_object_get(object, heading->member);
        if (json_is_number(value))
            print_cell(heading, arena_format(&arena, "%.*f", heading->decimals, json_number_value(value)));
        else
            print_cell(heading, json_is_string(value) ? json_string_value(value) : "-");
    }
}
