/* What modifiers mean, and how they are matched with a row of the table. */
#include "validator/simt/alu/forms.h"

static const AluType types[] = {
    {"f32", ALU_TYPE_FLOAT, 32, 1, &FLOAT_F32},
    {"s32", ALU_TYPE_SIGNED, 32, 1, NULL},
    {"u32", ALU_TYPE_UNSIGNED, 32, 1, NULL},
    {"b32", ALU_TYPE_UNSIGNED, 32, 1, NULL},
    {"s64", ALU_TYPE_SIGNED, 64, 1, NULL},
    {"u64", ALU_TYPE_UNSIGNED, 64, 1, NULL},
    {"b64", ALU_TYPE_UNSIGNED, 64, 1, NULL},
    {"pred", ALU_TYPE_UNSIGNED, 1, 1, NULL},
    {"f64", ALU_TYPE_FLOAT, 64, 1, &FLOAT_F64},
    {"s16", ALU_TYPE_SIGNED, 16, 1, NULL},
    {"u16", ALU_TYPE_UNSIGNED, 16, 1, NULL},
    {"b16", ALU_TYPE_UNSIGNED, 16, 1, NULL},
    {"s8", ALU_TYPE_SIGNED, 8, 1, NULL},
    {"u8", ALU_TYPE_UNSIGNED, 8, 1, NULL},
    {"b8", ALU_TYPE_UNSIGNED, 8, 1, NULL},
    {"s4", ALU_TYPE_SIGNED, 4, 1, NULL},
    {"u4", ALU_TYPE_UNSIGNED, 4, 1, NULL},
    {"s2", ALU_TYPE_SIGNED, 2, 1, NULL},
    {"u2", ALU_TYPE_UNSIGNED, 2, 1, NULL},
    {"b1", ALU_TYPE_UNSIGNED, 1, 1, NULL},
    {"s16x2", ALU_TYPE_SIGNED, 32, 2, NULL},
    {"u16x2", ALU_TYPE_UNSIGNED, 32, 2, NULL},
    {"f16", ALU_TYPE_FLOAT, 16, 1, &FLOAT_F16},
    {"f16x2", ALU_TYPE_FLOAT, 32, 2, &FLOAT_F16},
    {"bf16", ALU_TYPE_FLOAT, 16, 1, &FLOAT_BF16},
    {"bf16x2", ALU_TYPE_FLOAT, 32, 2, &FLOAT_BF16},
    {"f32x2", ALU_TYPE_FLOAT, 64, 2, &FLOAT_F32},
    {"tf32", ALU_TYPE_FLOAT, 32, 1, &FLOAT_TF32},
    {"e4m3", ALU_TYPE_FLOAT, 8, 1, &FLOAT_E4M3},
    {"e5m2", ALU_TYPE_FLOAT, 8, 1, &FLOAT_E5M2},
    {"e3m2", ALU_TYPE_FLOAT, 8, 1, &FLOAT_E3M2},
    {"e2m3", ALU_TYPE_FLOAT, 8, 1, &FLOAT_E2M3},
    {"e2m1", ALU_TYPE_FLOAT, 4, 1, &FLOAT_E2M1},
    {"ue8m0", ALU_TYPE_FLOAT, 8, 1, &FLOAT_UE8M0},
    {"ue4m3", ALU_TYPE_FLOAT, 8, 1, &FLOAT_E4M3},
    {"e4m3x2", ALU_TYPE_FLOAT, 16, 2, &FLOAT_E4M3},
    {"e5m2x2", ALU_TYPE_FLOAT, 16, 2, &FLOAT_E5M2},
    {"e3m2x2", ALU_TYPE_FLOAT, 16, 2, &FLOAT_E3M2},
    {"e2m3x2", ALU_TYPE_FLOAT, 16, 2, &FLOAT_E2M3},
    {"e2m1x2", ALU_TYPE_FLOAT, 8, 2, &FLOAT_E2M1},
    {"ue8m0x2", ALU_TYPE_FLOAT, 16, 2, &FLOAT_UE8M0},
};

#define CLASS(class) (1U << (class))
#define FINITE_CLASSES (CLASS(FP_ZERO) | CLASS(FP_SUBNORMAL) | CLASS(FP_NORMAL))

/* Any other modifier only helps to pick the row. */
static const struct {
    const char *name;
    uint32_t flags, choice;
    Rounding rounding;
} keywords[] = {
    {"rz", .rounding = ROUND_TO_ZERO},
    {"rm", .rounding = ROUND_DOWN},
    {"rp", .rounding = ROUND_UP},
    {"rna", .rounding = ROUND_NEAREST_AWAY},
    {"rni", ALU_INTEGRAL, .rounding = ROUND_NEAREST_EVEN},
    {"rzi", ALU_INTEGRAL, .rounding = ROUND_TO_ZERO},
    {"rmi", ALU_INTEGRAL, .rounding = ROUND_DOWN},
    {"rpi", ALU_INTEGRAL, .rounding = ROUND_UP},

    {"ftz", .flags = ALU_FTZ},
    {"sat", .flags = ALU_SAT},
    {"satfinite", .flags = ALU_SATFINITE},
    {"relu", .flags = ALU_RELU},
    {"NaN", .flags = ALU_NAN},
    {"xorsign", .flags = ALU_XORSIGN},
    {"abs", .flags = ALU_ABS},
    {"wide", .flags = ALU_WIDE},
    {"clamp", .flags = ALU_CLAMP},
    {"shiftamt", .flags = ALU_SHIFTAMT},
    {"add", .flags = ALU_ADD},
    {"and", .flags = ALU_AND},
    {"or", .flags = ALU_OR},
    {"xor", .flags = ALU_XOR},

    {"eq", .choice = ALU_EQUAL},
    {"ne", .choice = ALU_LESS | ALU_GREATER},
    {"lt", .choice = ALU_LESS},
    {"le", .choice = ALU_LESS | ALU_EQUAL},
    {"gt", .choice = ALU_GREATER},
    {"ge", .choice = ALU_GREATER | ALU_EQUAL},
    {"lo", .choice = ALU_LESS},
    {"ls", .choice = ALU_LESS | ALU_EQUAL},
    {"hi", ALU_HI, .choice = ALU_GREATER}, /* A product's high half, or "higher". */
    {"hs", .choice = ALU_GREATER | ALU_EQUAL},
    {"equ", .choice = ALU_UNORDERED | ALU_EQUAL},
    {"neu", .choice = ALU_UNORDERED | ALU_LESS | ALU_GREATER},
    {"ltu", .choice = ALU_UNORDERED | ALU_LESS},
    {"leu", .choice = ALU_UNORDERED | ALU_LESS | ALU_EQUAL},
    {"gtu", .choice = ALU_UNORDERED | ALU_GREATER},
    {"geu", .choice = ALU_UNORDERED | ALU_GREATER | ALU_EQUAL},
    {"num", .choice = ALU_LESS | ALU_EQUAL | ALU_GREATER},
    {"nan", .choice = ALU_UNORDERED},

    {"finite", .choice = FINITE_CLASSES},
    {"infinite", .choice = CLASS(FP_INFINITE)},
    {"number", .choice = FINITE_CLASSES | CLASS(FP_INFINITE)},
    {"notanumber", .choice = CLASS(FP_NAN)},
    {"normal", .choice = CLASS(FP_NORMAL) | CLASS(FP_ZERO)},
    {"subnormal", .choice = CLASS(FP_SUBNORMAL)},
};

const AluType *alu_type_named(Text name) {
    for (size_t i = 0; name.size > 0 && i < COUNT_OF(types); i++)
        if (types[i].name[0] == name.data[0] && text_is(name, types[i].name))
            return &types[i];
    return NULL;
}

void alu_read_modifiers(const PtxInstruction *instruction, AluMode *mode) {
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        const AluType *type = alu_type_named(text_of(modifier));
        if (type && mode->type_count < ALU_MOST_TYPES)
            mode->types[mode->type_count++] = type;
        for (size_t j = 0; type == NULL && j < COUNT_OF(keywords); j++) {
            if (keywords[j].name[0] != modifier[0] || strcmp(keywords[j].name, modifier) != 0)
                continue;
            mode->flags |= keywords[j].flags;
            mode->choice |= keywords[j].choice;
            mode->rounding |= keywords[j].rounding;
        }
    }
}

bool alu_next_part(Text *rest, char separator, Text *part) {
    if (rest->size == 0)
        return false;
    size_t size = 0;
    while (size < rest->size && rest->data[size] != separator)
        size++;
    *part = (Text){rest->data, size};
    *rest = text_slice(*rest, size + 1, rest->size);
    return true;
}

static bool group_has(Text group, Text modifier) {
    for (Text word; alu_next_part(&group, '|', &word);)
        if (text_equals(word, modifier))
            return true;
    return false;
}

/* The first modifier of the group that is not yet taken, or the count of them. */
static size_t find_modifier(const PtxInstruction *instruction, uint32_t taken, Text group) {
    size_t at = 0;
    while (at < instruction->modifier_count &&
           (taken >> at & 1 || !group_has(group, text_of(instruction->modifiers[at]))))
        at++;
    return at;
}

static bool has_fixed_place(const char *modifier) {
    return alu_type_named(text_of(modifier)) || strcmp(modifier, "row") == 0 || strcmp(modifier, "col") == 0;
}

bool alu_modifiers_fit(const AluForm *form, const PtxInstruction *instruction) {
    size_t count = instruction->modifier_count, last_fixed = 0;
    if (count >= 32)
        return false;
    uint32_t taken = 0;
    for (Text rest = text_of(form->modifiers), group; alu_next_part(&rest, ' ', &group);) {
        bool is_optional = group.data[group.size - 1] == '?';
        group.size -= is_optional;
        size_t at = find_modifier(instruction, taken, group);
        if (at == count && is_optional)
            continue;
        if (at == count)
            return false;
        if (has_fixed_place(instruction->modifiers[at])) {
            if (at < last_fixed)
                return false;
            last_fixed = at;
        }
        taken |= 1U << at;
    }
    return taken == (1U << count) - 1;
}
