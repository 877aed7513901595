#include "validator/task/task.h"

static const struct {
    const char *name, *cuda_name, *synonym;
    size_t size;
} ELEMENTS[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_F32] = {"f32", "float", "float32", 4},
    [ELEMENT_F64] = {"f64", "double", "float64", 8},
    [ELEMENT_F16] = {"f16", "half", "__half", 2},
    [ELEMENT_BF16] = {"bf16", "__nv_bfloat16", "nv_bfloat16", 2},
    [ELEMENT_E4M3] = {"e4m3", "__nv_fp8_e4m3", "float8_e4m3fn", 1},
    [ELEMENT_E5M2] = {"e5m2", "__nv_fp8_e5m2", "float8_e5m2", 1},
    [ELEMENT_I8] = {"i8", "signed char", "int8_t", 1},
    [ELEMENT_U8] = {"u8", "unsigned char", "uint8_t", 1},
    [ELEMENT_I32] = {"i32", "int", "int32_t", 4},
    [ELEMENT_U32] = {"u32", "unsigned", "uint32_t", 4},
    [ELEMENT_I64] = {"i64", "long long", "int64_t", 8},
};

size_t element_size(ElementType type) {
    return ELEMENTS[type].size;
}

const char *element_name(ElementType type) {
    return ELEMENTS[type].name;
}

const char *element_cuda_name(ElementType type) {
    return ELEMENTS[type].cuda_name;
}

bool element_find(Text name, ElementType *type) {
    for (ElementType each = 0; each < ELEMENT_TYPE_COUNT; each++) {
        if (text_is(name, ELEMENTS[each].cuda_name) || text_is(name, ELEMENTS[each].name) ||
            text_is(name, ELEMENTS[each].synonym)) {
            *type = each;
            return true;
        }
    }
    return false;
}
