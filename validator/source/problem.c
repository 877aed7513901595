#include "validator/source/problem.h"

#include "validator/source/extract/blocks.h"

enum {
    LONGEST_PROMPT = 1 << 20
};

static bool has(Text text, const char *words) {
    return text_find(text, 0, words) < text.size;
}

bool poses_pytorch_problem(Text text) {
    return has(text, "class Model(") || has(text, "def ref_kernel(");
}

static bool can_be_run(Text text) {
    if (has(text, "class Model("))
        return has(text, "def get_inputs(");
    return has(text, "def ref_kernel(") && has(text, "def generate_input(");
}

static Text last_posed(Blocks blocks) {
    for (size_t i = blocks.count; i-- > 0;)
        if (poses_pytorch_problem(blocks.items[i].text))
            return blocks.items[i].text;
    return text_of("");
}

Text pytorch_problem_in(Arena *arena, Text prompt, bool is_bare) {
    if (prompt.size > LONGEST_PROMPT || !can_be_run(prompt))
        return text_of("");
    Text found = last_posed(fenced_blocks(arena, prompt));
    if (is_bare && !can_be_run(found))
        found = prompt;
    else if (found.size == 0)
        found = last_posed(plain_blocks(arena, prompt));
    return can_be_run(found) ? found : text_of("");
}

const char *precision_in(Text prompt) {
    if (has(prompt, "optimized for FP16"))
        return "fp16";
    if (has(prompt, "optimized for TF32"))
        return "tf32";
    if (has(prompt, "optimized for BF16"))
        return "bf16";
    return has(prompt, "optimized for FP32") ? "fp32" : NULL;
}
