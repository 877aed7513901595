/* Holds the interpreter to a real card, on every instruction form. An arithmetic form gets every pair of 24
 * edge values, and seeded operands up to 1,024 cases. Results must be bit-equal, or within the bounds of
 * compare.c. h200.txt keeps a hash of each exact probe's results, and some results of the others. It has no
 * answer for a new form, and a change to the operands fails it, until a card has answered again. */
#include <stdlib.h>

#include "base/file.h"
#include "tests/differential/answers.h"

enum {
    EXIT_USAGE = 2,
    EXIT_SKIPPED = 77,
    MOST_DIGEST_BYTES = 16 << 20
};

static const char usage[] =
    "usage: differential DATA_FOLDER [--only WORD] COMMAND\n"
    "  --only WORD     use the probes whose names contain WORD\n"
    "  recorded        compare with DATA_FOLDER/h200.txt\n"
    "  card [ARCHIVE]  compare with this machine's card, and save its answers\n"
    "  replay ARCHIVE  compare with saved answers\n"
    "  digest ARCHIVE  print saved answers in the form of h200.txt\n"
    "  ptx TARGET      print the kernels that need this target, or those for sm_90a\n";

static int fail(const Error *error) {
    fprintf(stderr, "differential: %s\n", error->message);
    return EXIT_FAILURE;
}

static int conclude(const Probes *probes, Tally tally) {
    printf("%zu probes: %zu agree, %zu fail, %zu have no answer, and %zu more need an SM12x card\n",
           probes->count, tally.agreed, tally.failed, tally.unanswered, tally.too_new);
    return tally.failed == 0 && tally.agreed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check_recorded(Arena *arena, const Probes *probes, const char *folder) {
    Error error;
    Text digest;
    if (!file_read(arena, arena_format(arena, "%s/h200.txt", folder), MOST_DIGEST_BYTES, &digest, &error))
        return fail(&error);
    return conclude(probes, answers_compare_digest(probes, digest));
}

static int check_card(Arena *arena, const Probes *probes, const char *archive) {
    Error error;
    Answers answers;
    if (!answers_from_card(arena, probes, &answers, &error)) {
        printf("SKIPPED: %s\n", error.message);
        return EXIT_SKIPPED;
    }
    printf("%s\n", answers.card);
    if (archive && !answers_save(probes, &answers, archive, &error))
        return fail(&error);
    Tally tally = answers_compare(probes, &answers);
    int status = conclude(probes, tally);
    return tally.unanswered ? EXIT_FAILURE : status; /* The card was asked, so it refused them. */
}

static int use_archive(Arena *arena, const Probes *probes, const char *archive, bool wants_digest) {
    Error error;
    Answers answers;
    if (!answers_load(arena, probes, archive, &answers, &error))
        return fail(&error);
    if (!wants_digest)
        return conclude(probes, answers_compare(probes, &answers));
    answers_print_digest(probes, &answers, stdout);
    return EXIT_SUCCESS;
}

static int print_kernels(Arena *arena, const Probes *probes, const char *target) {
    Probe **chosen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < probes->count; i++)
        if (strcmp(probes->items[i]->target ? probes->items[i]->target : "sm_90a", target) == 0)
            *ARENA_PUSH(arena, chosen, count) = probes->items[i];
    fputs(probes_module(arena, probes, chosen, count, target).data, stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    SCOPED_ARENA(arena);
    Error error;
    Probes probes = {0};
    bool is_selective = argc > 3 && strcmp(argv[2], "--only") == 0;
    int first = is_selective ? 4 : 2, count = argc - first;
    Text command = text_of(count == 1 || count == 2 ? argv[first] : NULL);
    const char *operand = count == 2 ? argv[first + 1] : NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (command.size > 0 && !probes_load(&arena, argv[1], &probes, &error))
        return fail(&error);
    if (is_selective)
        probes_select(&probes, argv[3]);
    if (text_is(command, "recorded"))
        return check_recorded(&arena, &probes, argv[1]);
    if (text_is(command, "card"))
        return check_card(&arena, &probes, operand);
    if (operand && (text_is(command, "replay") || text_is(command, "digest")))
        return use_archive(&arena, &probes, operand, text_is(command, "digest"));
    if (operand && text_is(command, "ptx"))
        return print_kernels(&arena, &probes, operand);
    fputs(usage, stderr);
    return EXIT_USAGE;
}
