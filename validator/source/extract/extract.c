#include "validator/source/extract/extract.h"

#include "base/buffer.h"
#include "validator/source/check/syntax.h"
#include "validator/source/extract/answer.h"
#include "validator/source/extract/join.h"
#include "validator/source/extract/language.h"

enum {
    MOST_BLOCKS = 4096, /* Counted from the end, as are those of C++. */
    MOST_PIECES = 64,
    MOST_CODE_BYTES = 1 << 20 /* Of the blocks that are read together. */
};

/* A response's blocks, sorted by language. */
typedef struct {
    Blocks blocks;
    Piece *pieces;
    size_t piece_count;
    Joined joined;
    /* The number of the last Python block with CUDA, with Triton or CuTe DSL, and with a model; or 0. */
    size_t kernel_python, dialect_python, model_python;
    const char *other_language;
    bool is_too_large;
} Survey;

static bool mentions(const Block *block, const char *word) {
    return text_find(block->text, 0, word) < block->text.size;
}

static bool has_triton(const Block *block) {
    return mentions(block, "triton.jit") ||
           (mentions(block, "from triton import") && mentions(block, "@jit"));
}

static bool has_model(const Block *block) {
    return mentions(block, "class ModelNew") || mentions(block, "def custom_kernel");
}

static void survey_python(Survey *survey, const Block *block, size_t number) {
    if (survey->kernel_python > 0)
        return;
    if (mentions(block, "__global__") || mentions(block, "load_inline("))
        survey->kernel_python = number;
    if (survey->dialect_python == 0 && (has_triton(block) || mentions(block, "cute.kernel")))
        survey->dialect_python = number;
    if (survey->model_python == 0 && has_model(block))
        survey->model_python = number;
}

/* Goes backwards, since the final version is what counts when there is too much to read. */
static Survey survey_blocks(Arena *arena, Blocks blocks) {
    Survey survey = {.blocks = blocks};
    Piece *end = ARENA_ARRAY(arena, Piece, MOST_PIECES) + MOST_PIECES;
    survey.pieces = end;
    size_t bytes = 0;
    size_t unread = blocks.count > MOST_BLOCKS ? blocks.count - MOST_BLOCKS : 0;
    for (size_t number = blocks.count; number > unread && survey.piece_count < MOST_PIECES; number--) {
        const Block *block = &blocks.items[number - 1];
        Family family = family_of(block);
        if (family == FAMILY_OTHER && survey.other_language == NULL)
            survey.other_language = language_of_label(block->label);
        if (family == FAMILY_OTHER)
            continue;
        bytes += block->text.size;
        survey.is_too_large = bytes > MOST_CODE_BYTES;
        if (survey.is_too_large)
            break;
        const char *language = foreign_language_of(block->text, family);
        if (survey.other_language == NULL)
            survey.other_language = language;
        if (family == FAMILY_PYTHON) {
            survey_python(&survey, block, number);
        } else if (language == NULL) {
            Piece piece = piece_of(arena, *block, number);
            if (piece.holding == HOLDS_NOTHING)
                continue;
            *--survey.pieces = piece;
            survey.piece_count++;
        }
    }
    survey.joined = join_pieces(arena, survey.pieces, survey.piece_count);
    return survey;
}

static bool has_kernel(const Survey *survey) {
    return survey->joined.holding >= HOLDS_KERNEL || survey->kernel_python > 0 || survey->other_language ||
           survey->is_too_large;
}

/* A fence that was never closed may have prose after its code. */
static Blocks without_trailing_prose(Arena *arena, Blocks fenced) {
    Blocks blocks = {0};
    for (size_t i = 0; i < fenced.count; i++) {
        Block block = fenced.items[i];
        Blocks runs = {0};
        if (block.is_unclosed && family_of(&block) == FAMILY_CPP)
            runs = plain_blocks(arena, block.text);
        if (runs.count == 0)
            *ARENA_PUSH(arena, blocks.items, blocks.count) = block;
        for (size_t run = 0; run < runs.count; run++) {
            runs.items[run].ends_response &= block.ends_response;
            runs.items[run].lead_in = run == 0 ? block.lead_in : runs.items[run].lead_in;
            *ARENA_PUSH(arena, blocks.items, blocks.count) = runs.items[run];
        }
    }
    return blocks;
}

/* The last launch outside the source's functions: in a block, or on a line of prose or of a comment. */
static Text find_usage(const Survey *survey, Text answer) {
    for (size_t i = survey->piece_count; i-- > 0;)
        if (survey->pieces[i].usage.size > 0)
            return survey->pieces[i].usage;
    Text usage = text_of("");
    Text line;
    while (survey->joined.holding == HOLDS_KERNEL && text_next_line(&answer, &line)) {
        size_t start = text_find(line, 0, "<<<");
        if (start == line.size)
            continue;
        while (start > 0 && line.data[start - 1] != ' ' && line.data[start - 1] != '`' &&
               line.data[start - 1] != '/')
            start--;
        usage = text_slice(line, start, text_find(line, start + 1, "`"));
    }
    return usage;
}

static const char *describe(Arena *arena, const Survey *survey, const Answer *answer, const char *numbers,
                            bool several) {
    const char *which =
        survey->blocks.count == 1
            ? "the only block of code"
            : arena_format(arena, "block%s %s of %zu", several ? "s" : "", numbers, survey->blocks.count);
    return arena_format(arena, "%s%s%s", which, answer->follows_reasoning ? " after the reasoning" : "",
                        answer->was_escaped ? ", unescaped" : "");
}

/* A program may leave its imports, or the CUDA that it builds, to earlier blocks. A block with a model is
 * another version, or the problem. */
static size_t first_of_program(const Survey *survey, size_t kernel) {
    bool has_imports = false, has_kernel_text = kernel != survey->kernel_python;
    for (size_t number = kernel; number > 0; number--) {
        const Block *block = &survey->blocks.items[number - 1];
        if (family_of(block) != FAMILY_PYTHON)
            continue;
        if (number < kernel && (has_model(block) || mentions(block, "class Model(")))
            break;
        has_imports |= mentions(block, "import ");
        has_kernel_text |= mentions(block, "__global__");
        if (has_imports && has_kernel_text)
            return number;
    }
    return kernel;
}

/* The block with the kernel, those before it that it needs, and those after it up to the model. */
static Extraction take_python(Arena *arena, const Survey *survey, const Answer *answer, size_t kernel) {
    size_t first = first_of_program(survey, kernel);
    size_t last = survey->model_python > kernel ? survey->model_python : kernel;
    SCOPED_BUFFER(python);
    for (size_t number = first; number <= last; number++) {
        const Block *block = &survey->blocks.items[number - 1];
        if (family_of(block) == FAMILY_PYTHON)
            buffer_format(&python, "%.*s\n", TEXT_ARGS(block->text));
    }
    const char *numbers = arena_format(arena, "%zu", first);
    if (last > first)
        numbers = arena_format(arena, "%s to %zu", numbers, last);
    return (Extraction){
        .python = arena_text(arena, buffer_text(&python)),
        .language = kernel == survey->kernel_python                 ? "cuda"
                    : has_triton(&survey->blocks.items[kernel - 1]) ? "triton"
                                                                    : "cute_dsl",
        .chosen = arena_format(arena, "%sthe Python of %s",
                               kernel == survey->kernel_python ? "the CUDA strings in " : "",
                               describe(arena, survey, answer, numbers, last > first)),
        .ends_response = survey->blocks.items[last - 1].ends_response,
    };
}

static Extraction take_source(Arena *arena, const Survey *survey, const Answer *answer) {
    const Joined *joined = &survey->joined;
    Extraction extraction = {
        .source = joined->source,
        .usage = find_usage(survey, answer->text),
        .language = "cuda",
        .chosen = describe(arena, survey, answer, joined->numbers, joined->count > 1),
        .ends_response = joined->ends_response,
    };
    if (survey->model_python > 0 && joined->holding != HOLDS_SOLVE)
        extraction.python = survey->blocks.items[survey->model_python - 1].text;
    return extraction;
}

static Extraction report_absence(const Survey *survey, Findings *findings) {
    const Piece *last = survey->piece_count > 0 ? &survey->pieces[survey->piece_count - 1] : NULL;
    if (survey->is_too_large)
        findings_unsupported(findings, GAP_LIMIT, 0, "Write a shorter source.",
                             "the code is longer than %d bytes", MOST_CODE_BYTES);
    else if (survey->other_language)
        findings_unsupported(findings, GAP_LANGUAGE, 0, "Write the kernel in CUDA C++.",
                             "the kernel is written in %s, and not in CUDA", survey->other_language);
    else if (last && last->block.ends_response && last->outline.code.directive_count > 0)
        report_truncated(findings, 0, "its source");
    else
        findings_error(findings, "no_code", 0,
                       "Give the whole source, with a __global__ kernel and the code that launches it, in "
                       "one ```cuda block.",
                       "the response has no CUDA source");
    return (Extraction){.language = survey->other_language};
}

Extraction extract_code(Arena *arena, Text response, Findings *findings) {
    Answer answer = answer_of(arena, response);
    if (answer.stops_in_reasoning) {
        report_truncated(findings, 0, "its reasoning, before any answer");
        return (Extraction){0};
    }
    Survey survey = survey_blocks(arena, without_trailing_prose(arena, fenced_blocks(arena, answer.text)));
    if (!has_kernel(&survey)) {
        Survey plain = survey_blocks(arena, plain_blocks(arena, answer.text));
        if (has_kernel(&plain) || survey.blocks.count == 0)
            survey = plain;
    }
    /* Blocks of CUDA beside Python that has its own copy only explain it. */
    if (survey.kernel_python > 0 && survey.joined.holding != HOLDS_SOLVE)
        return take_python(arena, &survey, &answer, survey.kernel_python);
    if (survey.joined.holding >= HOLDS_KERNEL || (survey.joined.source.size > 0 && !has_kernel(&survey)))
        return take_source(arena, &survey, &answer);
    if (survey.dialect_python > 0)
        return take_python(arena, &survey, &answer, survey.dialect_python);
    return report_absence(&survey, findings);
}
