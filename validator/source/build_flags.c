#include "validator/source/build_flags.h"

#include <stdlib.h>
#include <string.h>

#include "validator/source/lexer.h"

enum {
    MOST_OPTIONS = 64,
    OLDEST_CAPABILITY = 75, /* That nvcc still knows. */
};

/* The architectures that the flags name. */
typedef struct {
    const Target *target;
    bool is_any_named, runs;
    const char *suffix; /* Of the most specific one that runs on the target. */
} Architectures;

static void add_option(Arena *arena, Unit *unit, const char *option) {
    if (unit->option_count < MOST_OPTIONS)
        *ARENA_PUSH(arena, unit->options, unit->option_count) = option;
}

/* A shell splits each flag at its spaces. An option and its value are then joined by "=". */
static Unit split_words(Arena *arena, const char **flags, size_t count) {
    static const char with_value[] = "-Xcompiler -Xptxas --compiler-options --ptxas-options -gencode "
                                     "--generate-code -arch --gpu-architecture -code --gpu-code -std --std "
                                     "-maxrregcount --maxrregcount";
    Unit words = {0};
    for (size_t i = 0; i < count; i++) {
        char *rest = arena_string(arena, text_of(flags[i]));
        for (const char *word; (word = strsep(&rest, " \t\n")) != NULL;) {
            const char **last = words.option_count ? &words.options[words.option_count - 1] : NULL;
            if (word[0] && last && word_is_any(text_of(*last), with_value))
                *last = arena_format(arena, "%s=%s", *last, word);
            else if (word[0])
                add_option(arena, &words, word);
        }
    }
    return words;
}

/* Machine code runs on later cards of its generation, and PTX on any later card, unless a suffix ties it. */
static bool note_architecture(Architectures *named, const char *digits, bool has_ptx) {
    char *suffix;
    long capability = strtol(digits, &suffix, 10), own = 10 * named->target->major + named->target->minor;
    bool is_same_generation = capability / 10 == own / 10 && capability <= own;
    bool is_plain = *suffix != 'a' && *suffix != 'f';
    bool runs =
        *suffix == 'a' ? capability == own : is_same_generation || (has_ptx && is_plain && capability <= own);
    named->runs |= runs;
    if (runs && !is_plain && named->suffix[0] != 'a')
        named->suffix = *suffix == 'a' ? "a" : "f";
    return capability >= OLDEST_CAPABILITY;
}

/* False for any other option, and for one that nvcc is left to refuse. */
static bool take_architectures(Architectures *named, const char *option) {
    Text name = {option, strcspn(option, "=")};
    bool is_pair = word_is_any(name, "-gencode --generate-code");
    bool is_short = word_is_any(name, "-arch --gpu-architecture");
    const char *codes = is_pair ? strstr(option, ",code=") : option;
    if (codes == NULL || !(is_pair || is_short || word_is_any(name, "-code --gpu-code")))
        return false;
    named->is_any_named = true;
    bool is_known = word_is_any(text_of(option + name.size), "=native =all =all-major");
    named->runs |= is_known;
    for (const char *mark = strchr(codes, '_'); mark; mark = strchr(mark + 1, '_')) {
        is_known = note_architecture(named, mark + 1, is_short || mark[-1] == 'e');
        if (!is_known)
            break;
    }
    return is_known;
}

static bool is_for_any_compiler(const char *option) {
    return option[0] == '-' && option[1] && strchr("ODIUWfgmps", option[1]);
}

void read_build_flags(Arena *arena, const InlineRequest *request, const Target *target, InlineBuild *build,
                      Findings *findings) {
    Architectures named = {target, .suffix = ""};
    Unit words = split_words(arena, request->extra_cuda_cflags, request->cuda_cflag_count);
    for (size_t i = 0; i < words.option_count; i++)
        if (!take_architectures(&named, words.options[i]))
            add_option(arena, &build->unit, words.options[i]);
    words = split_words(arena, request->extra_cflags, request->cflag_count);
    for (size_t i = 0; i < words.option_count; i++)
        if (!is_for_any_compiler(words.options[i]))
            add_option(arena, &build->unit, arena_format(arena, "-Xcompiler=%s", words.options[i]));

    const Target *variant =
        target_find(arena_format(arena, "sm_%d%d%s", target->major, target->minor, named.suffix));
    build->built_for = variant ? variant : target;
    if (named.is_any_named && !named.runs)
        findings_error(findings, "arch_unsupported", 0,
                       "Name no architecture, and leave TORCH_CUDA_ARCH_LIST alone.",
                       "the extension is built only for other cards than %s", target->name);
}
