/* Spells out every form of the table and of probes.ptx, and writes the kernels around them. */
#include "tests/differential/probe.h"

#include <stdlib.h>

#include "base/file.h"

enum {
    MOST_MODIFIERS = 16,
    MATRIX_CASES = 4 * WARP_LANES,
    MOST_FILE_BYTES = 1 << 20,
};

/* A row on its way to becoming probes. */
typedef struct {
    Arena *arena;
    Probes *probes;
    const AluForm *form;
    const char *title, *body; /* NULL for a row of the table. */
    size_t cases;
    size_t first_of_opcode; /* An earlier probe of this opcode may have spelled the same form. */
    const char *modifiers[MOST_MODIFIERS];
    size_t modifier_count;
} Speller;

static const char *replaced(Arena *arena, Text text, const char *placeholder, const char *value) {
    SCOPED_BUFFER(result);
    for (size_t at; (at = text_find(text, 0, placeholder)) < text.size;) {
        buffer_format(&result, "%.*s%s", (int)at, text.data, value);
        text = text_slice(text, at + strlen(placeholder), text.size);
    }
    buffer_append(&result, text);
    return arena_string(arena, buffer_text(&result));
}

/* A register of a matrix operand is a word of packed elements. */
static AluType matrix_word(const AluMode *mode, const PtxInstruction *instruction, size_t operand) {
    bool names_factors = mode->type_count > 2, is_factor = operand == 1 || operand == 2;
    const AluType *type = names_factors ? mode->types[operand]
                          : is_factor   ? alu_type_named(text_of("f16"))
                                        : mode->types[operand != 0];
    if (type->format == NULL || ptx_has_modifier(instruction, "block_scale"))
        return *alu_type_named(text_of("b32"));
    int bits = type->bits == 64 ? 64 : 32;
    const FloatFormat *format = type->format == &FLOAT_TF32 ? &FLOAT_F32 : type->format;
    return (AluType){type->name, ALU_TYPE_FLOAT, bits, bits / (type->bits < 8 ? 8 : type->bits), format};
}

/* Adds a slot's registers to the probe, and appends their names as an operand. */
static void add_registers(Probe *probe, const AluSlot *slot, AluType type, Buffer *written) {
    size_t *count = slot->is_output ? &probe->output_count : &probe->input_count;
    size_t size = slot->is_pair ? 2 : slot->vector_size ? slot->vector_size : 1;
    buffer_append_string(written, slot->vector_size ? "{" : "");
    for (size_t i = 0; i < size; i++) {
        const char *separator = i == 0 ? "" : slot->is_pair ? "|" : ", ";
        buffer_format(written, "%s%s%zu", separator, slot->is_output ? "out" : "in", *count);
        (slot->is_output ? probe->outputs : probe->inputs)[(*count)++] = type;
    }
    buffer_append_string(written, slot->vector_size ? "}" : "");
}

/* The fewer lanes a product's metadata takes, the more selectors there are. */
static int last_selector(const Probe *probe, const AluMode *mode) {
    int holders = (int)probe->first_c / 4 * (mode->types[1]->bits >= 16 ? 1 : 2);
    return 4 / holders - 1;
}

static void write_body(const Speller *speller, const PtxInstruction *instruction, Probe *probe) {
    Arena *arena = speller->arena;
    AluMode mode = {0};
    alu_read_modifiers(instruction, &mode);
    SCOPED_BUFFER(operands);
    const char *before = "", *after = "", *first_operand = NULL;
    AluSlot slot;
    size_t index = 0;
    for (const char *at = speller->form->operands; alu_next_slot(&mode, &at, &slot); index++) {
        SCOPED_BUFFER(written);
        bool is_matrix = speller->form->cost == COST_TENSOR && index < 4;
        if (is_matrix && index == 3)
            probe->first_c = probe->input_count;
        if (slot.letter == 'm')
            probe->metadata = probe->input_count;
        if (slot.letter == 's')
            buffer_format(&written, "%d", last_selector(probe, &mode));
        else if (slot.letter == 'i' || slot.letter == 'h')
            buffer_append_string(&written, slot.letter == 'i' ? "0xCA" : "{0, 0}");
        else
            add_registers(probe, &slot, is_matrix ? matrix_word(&mode, instruction, index) : *slot.type,
                          &written);
        if (slot.letter != 'c')
            buffer_format(&operands, "%s%s", index ? ", " : "", written.data);
        else if (slot.is_output)
            after = arena_format(arena, "addc.u32 word, 0, 0;\nsetp.ne.u32 %s, word, 0;\n", written.data);
        else
            before =
                arena_format(arena, "selp.u32 word, 1, 0, %s;\nadd.cc.u32 word, word, -1;\n", written.data);
        if (index == 0)
            first_operand = arena_string(arena, buffer_text(&written));
    }
    if (speller->body == NULL) {
        probe->body = arena_format(arena, "%s%s %s;\n%s", before, probe->mnemonic, operands.data, after);
        return;
    }
    const char *bits = arena_format(arena, "b%d", mode.type_count ? mode.types[0]->bits : 32);
    probe->body = replaced(arena, text_of(speller->body), "$OP", probe->mnemonic);
    probe->body = replaced(arena, text_of(probe->body), "$BITS", bits);
    probe->body = replaced(arena, text_of(probe->body), "$RESULT", first_operand);
}

static bool is_spelled_already(const Speller *speller, const char *name) {
    for (size_t i = speller->first_of_opcode; i < speller->probes->count; i++)
        if (strcmp(speller->probes->items[i]->name, name) == 0)
            return true;
    return false;
}

/* Hopper runs an mma of fp8 as several of f16, and so rounds otherwise than SM12x. */
static bool has_fp8(const PtxInstruction *instruction) {
    return ptx_has_modifier(instruction, "e4m3") || ptx_has_modifier(instruction, "e5m2");
}

static void add_probe(Speller *speller, const PtxInstruction *instruction, OperandStyle style) {
    Arena *arena = speller->arena;
    const char *shape = replaced(arena, text_of(speller->form->operands), " ", "");
    const char *const titles[] = {shape, shape, [OPERANDS_NEAR_ONE] = "rounded", [OPERANDS_MIXED] = "mixed"};
    const char *title = speller->title ? speller->title : titles[style];
    const char *name = arena_format(arena, "%s:%s", instruction->mnemonic, title);
    if (is_spelled_already(speller, name))
        return;
    Probe *probe = ARENA_NEW(arena, Probe);
    *probe = (Probe){name,
                     instruction->mnemonic,
                     speller->form->target,
                     .is_from_table = !speller->body,
                     .cases = speller->cases,
                     .style = style};
    if (style == OPERANDS_MIXED && probe->target == NULL) {
        probe->cases = PROBE_MIXES * WARP_LANES;
        probe->target = has_fp8(instruction) ? "sm_120a" : NULL;
    }
    write_body(speller, instruction, probe);
    *ARENA_PUSH(arena, speller->probes->items, speller->probes->count) = probe;
}

static void add_spelling(Speller *speller) {
    SCOPED_BUFFER(mnemonic);
    buffer_append_string(&mnemonic, speller->form->opcode);
    for (size_t i = 0; i < speller->modifier_count; i++)
        buffer_format(&mnemonic, ".%s", speller->modifiers[i]);
    PtxInstruction instruction = {.mnemonic = arena_string(speller->arena, buffer_text(&mnemonic)),
                                  .modifiers = speller->modifiers,
                                  .modifier_count = speller->modifier_count};
    bool is_float_product = speller->form->cost == COST_TENSOR && !ptx_has_modifier(&instruction, "s32");
    add_probe(speller, &instruction, is_float_product ? OPERANDS_SMALL_WHOLE : OPERANDS_EDGES);
    if (!is_float_product)
        return;
    bool is_f64 = ptx_has_modifier(&instruction, "f64");
    if (is_f64 || (has_fp8(&instruction) && speller->form->target == NULL))
        add_probe(speller, &instruction, OPERANDS_NEAR_ONE);
    if (!is_f64)
        add_probe(speller, &instruction, OPERANDS_MIXED);
}

static void spell(Speller *speller, Text groups) {
    Text group, word;
    if (!alu_next_part(&groups, ' ', &group)) {
        add_spelling(speller);
        return;
    }
    if (text_ends_with(group, "?")) {
        group.size--;
        spell(speller, groups);
    }
    while (alu_next_part(&group, '|', &word)) {
        speller->modifiers[speller->modifier_count++] = arena_string(speller->arena, word);
        spell(speller, groups);
        speller->modifier_count--;
    }
}

/* Comparisons are most of the forms and share a few functions, so they get only the pairs of edge values. */
static size_t cases_of(const AluForm *form) {
    if (form->cost == COST_TENSOR)
        return MATRIX_CASES;
    return text_starts_with(text_of(form->opcode), "set") ? 18 * WARP_LANES : PROBE_MOST_CASES;
}

static void add_table(Arena *arena, Probes *probes) {
    for (const AluForm *const *section = alu_sections; *section; section++) {
        size_t first = probes->count;
        for (const AluForm *form = *section; form->opcode; form++) {
            bool rows_overlap = *section != alu_comparison_forms;
            Speller speller = {arena, probes, form, .cases = cases_of(form),
                               .first_of_opcode = rows_overlap ? first : SIZE_MAX};
            spell(&speller, text_of(form->modifiers));
        }
    }
}

static char *next_field(Arena *arena, Text *rest) {
    Text field = {0};
    alu_next_part(rest, ';', &field);
    return arena_string(arena, text_trim(field));
}

static void add_written(Arena *arena, Probes *probes, Text file) {
    static const char marker[] = "\n//> ";
    for (size_t at = text_find(file, 0, marker); at < file.size;) {
        size_t start = at + strlen(marker);
        at = text_find(file, start, marker);
        Text rest = text_slice(file, start, at), header;
        text_next_line(&rest, &header);
        AluForm form = {0};
        Speller speller = {arena, probes, &form, .first_of_opcode = SIZE_MAX};
        speller.title = next_field(arena, &header);
        speller.cases = strtoul(next_field(arena, &header), NULL, 10) * WARP_LANES;
        form.opcode = next_field(arena, &header);
        form.modifiers = next_field(arena, &header);
        form.operands = next_field(arena, &header);
        speller.body = arena_format(arena, "%.*s\n", TEXT_ARGS(rest));
        spell(&speller, text_of(form.modifiers));
    }
}

bool probes_load(Arena *arena, const char *folder, Probes *probes, Error *error) {
    Text written, fill;
    *probes = (Probes){0};
    if (!file_read(arena, arena_format(arena, "%s/kernel.ptx", folder), MOST_FILE_BYTES, &probes->skeleton,
                   error) ||
        !file_read(arena, arena_format(arena, "%s/fill_tile.ptx", folder), MOST_FILE_BYTES, &fill, error) ||
        !file_read(arena, arena_format(arena, "%s/probes.ptx", folder), MOST_FILE_BYTES, &written, error))
        return false;
    add_table(arena, probes);
    add_written(arena, probes, text_of(replaced(arena, written, "$FILL_TILE", fill.data)));
    return true;
}

void probes_select(Probes *probes, const char *word) {
    size_t kept = 0;
    for (size_t i = 0; i < probes->count; i++)
        if (strstr(probes->items[i]->name, word))
            probes->items[kept++] = probes->items[i];
    probes->count = kept;
}

/* Integers of 8 bits live in registers of 16, as a compiler keeps them. */
static int register_bits(const AluType *type) {
    return type->bits == 8 && (type->name[0] == 's' || type->name[0] == 'u') ? 16 : type->bits;
}

static void declare(Buffer *code, const AluType *type, const char *prefix, size_t index) {
    if (type->bits == 1)
        buffer_format(code, ".reg .pred %s%zu;\n", prefix, index);
    else
        buffer_format(code, ".reg .b%d %s%zu;\n", register_bits(type), prefix, index);
}

/* A 16-bit operand is cut from a word, so that the interpreter has bits above it to ignore. */
static void write_loads(Buffer *code, const Probe *probe) {
    for (size_t i = 0; i < probe->input_count; i++) {
        int bits = register_bits(&probe->inputs[i]);
        size_t offset = i * probe->cases * sizeof(uint64_t);
        declare(code, &probe->inputs[i], "in", i);
        if (bits == 1 || bits == 16)
            buffer_format(code, "ld.global.b32 word, [operands + %zu];\n", offset);
        if (bits == 1)
            buffer_format(code, "setp.ne.u32 in%zu, word, 0;\n", i);
        else if (bits == 16)
            buffer_format(code, "mov.b32 {in%zu, _}, word;\n", i);
        else
            buffer_format(code, "ld.global.b%d in%zu, [operands + %zu];\n", bits, i, offset);
    }
    for (size_t i = 0; i < probe->output_count; i++)
        declare(code, &probe->outputs[i], "out", i);
}

static void write_stores(Buffer *code, const Probe *probe) {
    for (size_t i = 0; i < probe->output_count; i++) {
        int bits = register_bits(&probe->outputs[i]);
        size_t offset = i * probe->cases * sizeof(uint64_t);
        if (bits == 1)
            buffer_format(code, "selp.u32 word, 1, 0, out%zu;\nst.global.b32 [results + %zu], word;\n", i,
                          offset);
        else
            buffer_format(code, "st.global.b%d [results + %zu], out%zu;\n", bits, offset, i);
    }
}

Text probes_module(Arena *arena, const Probes *probes, Probe *const *chosen, size_t count,
                   const char *target) {
    SCOPED_BUFFER(module);
    const char *version = strcmp(target, "sm_90a") == 0 ? "8.7" : "8.8";
    buffer_format(&module, ".version %s\n.target %s\n.address_size 64\n", version, target);
    for (size_t i = 0; i < count; i++) {
        SCOPED_BUFFER(code);
        write_loads(&code, chosen[i]);
        buffer_append_string(&code, chosen[i]->body);
        write_stores(&code, chosen[i]);
        const char *named = replaced(arena, probes->skeleton, "$NAME", arena_format(arena, "probe%zu", i));
        buffer_append_string(&module, replaced(arena, text_of(named), "$CODE", code.data));
    }
    return arena_text(arena, buffer_text(&module));
}
