/* What the parts of the PTX parser share. Each ptx_read_ function starts at the first token of its rule, and
 * reports a failure through the tokens. */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "validator/ptx/ptx.h"
#include "validator/ptx/tokens.h"

enum {
    PTX_MOST_NESTING = 64, /* Of blocks, of operands and of expressions. */
    PTX_MODULE_SCOPE = 0,
};

typedef enum {
    PTX_SYMBOL_REGISTER,
    PTX_SYMBOL_VARIABLE,
    PTX_SYMBOL_FUNCTION,
} PtxSymbolKind;

typedef struct {
    PtxSymbolKind kind;
    int bits, vector_size; /* Of a register. */
    uint64_t range_size;   /* The N of a %r<N>. */
    bool is_used;          /* A register joins its function when an instruction first names it. */
    size_t register_index; /* A vector's other elements follow. */
    size_t element_size;   /* Of a variable. */
    PtxVariable *variable;
    PtxFunction *function;
} PtxSymbol;

/* What is known only within one function. */
typedef struct {
    PtxFunction *function;
    Arena scratch;
    Table symbols, ranges, labels; /* Grouped by scope. */
    size_t *parents;               /* Of each scope. */
    size_t scope_count, scope;
    int line;
} PtxBody;

typedef struct {
    PtxTokens tokens;
    Arena *arena, *scratch;
    PtxModule *module;
    Table symbols;       /* Of the module's scope. */
    Table mnemonics;     /* Each is split once. */
    Table source_files;  /* The numbers of the .file directives that name the candidate's source. */
    Table locations;     /* From a .loc in a header to the source line that it was last inlined at. */
    PtxBody *body;       /* NULL between functions. */
    Buffer operands;     /* A stack of those whose list is still open. */
    Buffer instructions; /* Of the current function. */
    int depth;
} PtxParser;

/* Counts one level of recursion, which the caller takes back with `depth--`. Too many end the tokens. */
static inline void ptx_descend(PtxParser *parser) {
    if (++parser->depth > PTX_MOST_NESTING)
        ptx_fail(&parser->tokens, "less nesting");
}

/* constants.c */
PtxOperand ptx_read_constant(PtxParser *parser);
uint64_t ptx_read_integer(PtxParser *parser); /* One literal, with no operators. */
int64_t ptx_read_offset(PtxParser *parser);   /* 0 unless a sign follows. */

/* scopes.c */
void ptx_open_scope(PtxBody *body);
void ptx_close_scope(PtxBody *body);
PtxSymbol *ptx_declare(PtxParser *parser, Text name, PtxSymbol symbol);
PtxSymbol *ptx_look_up(PtxParser *parser, Text name);

/* declarations.c. `start` is where the declaration's text begins. */
bool ptx_at_declaration(const PtxParser *parser);
void ptx_read_declaration(PtxParser *parser, const char *start, bool is_extern);
PtxVariable *ptx_read_parameter(PtxParser *parser);

/* operands.c. A label stays a PTX_NAME, whose `index` is its scope, until its function ends. */
PtxOperand ptx_read_operand(PtxParser *parser, bool in_call);
PtxOperand ptx_read_operands(PtxParser *parser, const char *closer, bool in_call); /* As a PTX_LIST. */

/* lines.c */
void ptx_find_source_files(PtxParser *parser);
void ptx_read_location(PtxParser *parser);

/* body.c */
void ptx_read_body(PtxParser *parser);
void ptx_skip_statement(PtxParser *parser);
