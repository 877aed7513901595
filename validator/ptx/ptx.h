/* PTX as a tree. Names are resolved, scopes included; what an instruction means is left to its readers. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    PTX_GENERIC,
    PTX_GLOBAL,
    PTX_CONST,
    PTX_SHARED,
    PTX_LOCAL,
    PTX_PARAM,
} PtxSpace;

typedef struct PtxFunction PtxFunction;
typedef struct PtxVariable PtxVariable;

/* Eight bytes of an initial value that hold the address of a variable or a function, plus `addend`. */
typedef struct {
    size_t offset;
    const PtxVariable *variable;
    const PtxFunction *function;
    int64_t addend;
    bool generic; /* Written as generic(name). */
} PtxRelocation;

struct PtxVariable {
    const char *name;
    PtxSpace space;
    size_t size, alignment;
    bool is_extern; /* Dynamic shared memory is extern, with size 0. */
    bool is_managed;
    const PtxFunction *owner; /* NULL at module scope. */
    size_t index;             /* In the owner's or the module's `variables`. */
    Text initial;             /* The first bytes of its value; the rest is zero. */
    PtxRelocation *relocations;
    size_t relocation_count;
    Text text; /* Its declaration. */
};

typedef struct {
    const char *name;
    int bits; /* 1 for a predicate. */
} PtxRegister;

typedef enum {
    PTX_REGISTER, /* `index` into the function's registers; `negated` for !p. */
    PTX_SPECIAL,  /* `name`, such as "%tid.x". WARP_SZ is an integer instead. */
    PTX_INTEGER,  /* `bits` */
    PTX_FLOAT32,  /* `bits`, from 0f... */
    PTX_FLOAT64,  /* `bits`, from 0d... or a decimal number. */
    PTX_VARIABLE, /* The address of `variable`, plus `offset`. */
    PTX_FUNCTION, /* `function` */
    PTX_LABEL,    /* `index` of the instruction after it. */
    PTX_ADDRESS,  /* [items[0] + offset]; a tensor's coordinates are further items. */
    PTX_VECTOR,   /* {items} */
    PTX_LIST,     /* (items) of a call, or the labels of a .branchtargets. */
    PTX_PAIR,     /* items[0]|items[1] */
    PTX_SINK,     /* _ */
    PTX_NAME,     /* Any other `name`, such as a call prototype. */
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated;
    size_t index;
    uint64_t bits;
    int64_t offset;
    const char *name;
    const PtxVariable *variable;
    const PtxFunction *function;
    struct PtxOperand *items;
    size_t item_count;
} PtxOperand;

typedef struct {
    const char *mnemonic;   /* "ld.global.nc.f32" */
    const char *opcode;     /* "ld" */
    const char **modifiers; /* "global", "nc", "f32"; "shared::cta" is one. */
    size_t modifier_count;
    const PtxOperand *guard; /* The predicate register of an @p, or NULL. */
    PtxOperand *operands;
    size_t operand_count;
    /* In the candidate's source, which is the file PTX_SOURCE_FILE: for code inlined from a header, the line
     * that called it. 0 when unknown. */
    int line;
} PtxInstruction;

#define PTX_SOURCE_FILE "solution.cu"

struct PtxFunction {
    const char *name;
    size_t index; /* In the module's `functions`. */
    bool is_kernel, is_defined;
    PtxVariable **results, **parameters;
    size_t result_count, parameter_count;
    PtxVariable **variables; /* All that it owns: results, parameters, and those of its body, calls' too. */
    size_t variable_count;
    PtxRegister *registers; /* Those that its instructions name. */
    size_t register_count;
    PtxInstruction *instructions;
    size_t instruction_count;
    uint32_t max_threads[3], required_threads[3], required_cluster[3]; /* Zeros when not given. */
    Text text;                                                         /* Its definition. */
    Text header; /* The start of `text`, from its linkage to the end of its parameters. */
    const PtxFunction
        *aliased; /* What an .alias made it a name of. No operand or relocation names an alias. */
};

typedef struct {
    const char *target;
    PtxFunction **functions; /* One for each name, however often it is declared. */
    size_t function_count;
    PtxVariable **variables;
    size_t variable_count;
} PtxModule;

/* The module borrows from `text`. Any text is safe to parse, in time and memory linear in its size. */
const PtxModule *ptx_parse(Arena *arena, Text text, Error *error);

const PtxFunction *ptx_find_function(const PtxModule *module, const char *name);
bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier);
bool ptx_has_opcode(const PtxFunction *function, const char *opcode);

/* Whether any function updates memory atomically, which lets the order of its threads show. */
bool ptx_has_atomics(const PtxModule *module);

/* Where a kernel's parameter lies in the launch's parameter bytes. `parameter_count` gives their total. */
size_t ptx_parameter_offset(const PtxFunction *kernel, size_t parameter);

/* A constant's bits as an operand of this type: a double is narrowed, and an integer becomes a float. A
 * single is not widened: ptxas takes its bits for a double's lower word. */
uint64_t ptx_constant_bits(const PtxOperand *constant, bool is_float, int bits);

/* A function's or a variable's name as its source spelled it, without namespaces and parameters. */
const char *ptx_plain_name(Arena *arena, const char *symbol);

/* Whether its outermost namespace is CUB's or Thrust's. Such a kernel earns a response nothing. */
bool ptx_is_library_kernel(const char *symbol);
