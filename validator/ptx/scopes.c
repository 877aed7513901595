/* Names, from the innermost block out to the module. */
#include "validator/ptx/parser.h"

enum {
    MOST_RANGE_DIGITS = 10
};

void ptx_open_scope(PtxBody *body) {
    if (body->scope_count == 0)
        *ARENA_PUSH(&body->scratch, body->parents, body->scope_count) = PTX_MODULE_SCOPE;
    *ARENA_PUSH(&body->scratch, body->parents, body->scope_count) = body->scope;
    body->scope = body->scope_count - 1;
}

void ptx_close_scope(PtxBody *body) {
    body->scope = body->parents[body->scope];
}

static PtxSymbol *add(Table *table, size_t scope, Text name, PtxSymbol symbol) {
    PtxSymbol *added = ARENA_NEW(table->arena, PtxSymbol);
    *added = symbol;
    table_set(table, scope, name, added);
    return added;
}

PtxSymbol *ptx_declare(PtxParser *parser, Text name, PtxSymbol symbol) {
    PtxBody *body = parser->body;
    if (body == NULL)
        return add(&parser->symbols, PTX_MODULE_SCOPE, name, symbol);
    return add(symbol.range_size ? &body->ranges : &body->symbols, body->scope, name, symbol);
}

/* A register of a range gets its symbol when first named, so a range costs the same at any size. */
static PtxSymbol *look_up_in_ranges(PtxBody *body, size_t scope, Text name) {
    uint64_t number = 0, place = 1;
    for (size_t digits = 1; digits < name.size && digits <= MOST_RANGE_DIGITS; digits++, place *= 10) {
        char digit = name.data[name.size - digits];
        if (!ptx_is_digit(digit))
            break;
        number += place * (uint64_t)(digit - '0');
        if (digit == '0' && digits > 1)
            continue;
        const PtxSymbol *range = table_get(&body->ranges, scope, (Text){name.data, name.size - digits});
        if (range && number < range->range_size)
            return add(&body->symbols, scope, name, *range);
    }
    return NULL;
}

PtxSymbol *ptx_look_up(PtxParser *parser, Text name) {
    PtxBody *body = parser->body;
    for (size_t scope = body ? body->scope : PTX_MODULE_SCOPE; scope != PTX_MODULE_SCOPE;
         scope = body->parents[scope]) {
        PtxSymbol *symbol = table_get(&body->symbols, scope, name);
        if (symbol == NULL)
            symbol = look_up_in_ranges(body, scope, name);
        if (symbol)
            return symbol;
    }
    return table_get(&parser->symbols, PTX_MODULE_SCOPE, name);
}
