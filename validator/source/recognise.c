#include "validator/source/recognise.h"

#include <ctype.h>
#include <string.h>

#include "validator/source/phrases.h"
#include "validator/source/problem.h"

enum {
    LONGEST_PROMPT = 64 << 10, /* That is searched for keywords. */
    LONGEST_NAME = 80,
    MOST_NAMES = 256,
    MOST_MENTIONS = 256
};

typedef struct {
    const Task *task;
    size_t count;
} Tally;

static void tally_add(Tally *tally, const Task *task) {
    tally->count += task != tally->task;
    tally->task = task;
}

static const Task *tally_only(const Tally *tally) {
    return tally->count == 1 ? tally->task : NULL;
}

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

/* A served prompt has the task's name between backquotes, and its description. A KernelBench name has a
 * number, an underscore and words. */
static TaskGuess find_by_name(Arena *arena, Catalogue *catalogue, Text prompt) {
    Tally served = {0};
    Tally named = {0};
    for (size_t start = 0, end, tried = 0; start < prompt.size && tried < MOST_NAMES; start = end + 1) {
        for (end = start; end < prompt.size && is_name_byte(prompt.data[end]);)
            end++;
        Text word = text_slice(prompt, start, end);
        bool is_quoted = text_ends_with(text_slice(prompt, 0, start), "task `");
        bool is_numbered =
            word.size > 0 && isdigit((unsigned char)word.data[0]) && text_find(word, 0, "_") < word.size;
        if (word.size > LONGEST_NAME || !(is_quoted || is_numbered))
            continue;
        tried++;
        const Task *task = catalogue_find(catalogue, arena_string(arena, word));
        if (task && is_numbered)
            tally_add(&named, task);
        else if (task && text_find(prompt, end, task->description) < prompt.size)
            tally_add(&served, task);
    }
    if (tally_only(&served))
        return (TaskGuess){.task = served.task, .found_by = "prompt"};
    return (TaskGuess){.task = tally_only(&named), .found_by = "problem_name"};
}

typedef struct {
    const Task *task;
    size_t start, end; /* In the prompt's words. */
} Mention;

typedef struct {
    Mention items[MOST_MENTIONS];
    size_t count;
} Mentions;

static void add_mentions(Arena *arena, Mentions *mentions, Text words, const Task *task,
                         const char *keyword) {
    const char *phrase = arena_string(arena, text_trim(phrase_words(arena, text_of(keyword))));
    for (size_t at = 0; mentions->count < MOST_MENTIONS; at++) {
        at += phrase_find(text_slice(words, at, words.size), phrase);
        if (at >= words.size)
            return;
        mentions->items[mentions->count++] = (Mention){task, at, at + strlen(phrase)};
    }
}

/* Whether every mention is the task's own, or part of one of its own, as "softmax" is of "log softmax". */
static bool explains_all(const Mentions *mentions, const Task *task) {
    for (size_t i = 0; i < mentions->count; i++) {
        const Mention *mention = &mentions->items[i];
        bool is_explained = false;
        for (const Mention *own = mentions->items; own < mentions->items + mentions->count; own++)
            is_explained |= own->task == task && own->start <= mention->start && own->end >= mention->end;
        if (!is_explained)
            return false;
    }
    return true;
}

static bool mentions_any(Text words, const char *const *phrases) {
    while (*phrases && phrase_find(words, *phrases) == words.size)
        phrases++;
    return *phrases != NULL;
}

/* A task in float32 or float16 is meant only when the prompt asks for that precision. */
static bool has_precision_of(const Task *task, Text words) {
    static const char *const halves[] = {"fp16",           "float16",    "f16", "hgemm",
                                         "half precision", "const half", NULL};
    static const char *const others[] = {"bf16",    "bfloat16",         "fp8",  "fp64",
                                         "float64", "double precision", "int8", NULL};
    if (task->arguments[0].type == ELEMENT_F16)
        return mentions_any(words, halves);
    return task->arguments[0].type != ELEMENT_F32 ||
           !(mentions_any(words, halves) || mentions_any(words, others));
}

static const Task *find_by_keywords(Catalogue *catalogue, Text prompt) {
    SCOPED_ARENA(scratch);
    if (prompt.size == 0 || prompt.size > LONGEST_PROMPT)
        return NULL;
    Text words = phrase_words(&scratch, prompt);
    Mentions *mentions = ARENA_NEW(&scratch, Mentions);
    for (size_t i = 0; i < catalogue_count(catalogue); i++) {
        const Task *task = catalogue_at(catalogue, i);
        for (size_t k = 0; k < task->keywords.count; k++)
            add_mentions(&scratch, mentions, words, task, task->keywords.items[k]);
    }
    Tally tally = {0};
    for (size_t i = 0; i < mentions->count && mentions->count < MOST_MENTIONS; i++) {
        const Task *task = mentions->items[i].task;
        bool is_new = i == 0 || task != mentions->items[i - 1].task;
        if (is_new && explains_all(mentions, task) && has_precision_of(task, words))
            tally_add(&tally, task);
    }
    return tally_only(&tally);
}

TaskGuess guess_task(Arena *arena, Catalogue *catalogue, Text prompt) {
    TaskGuess guess = find_by_name(arena, catalogue, prompt);
    if (poses_pytorch_problem(prompt))
        return guess.task && strcmp(guess.found_by, "prompt") == 0 ? guess : (TaskGuess){0};
    return guess.task ? guess : (TaskGuess){find_by_keywords(catalogue, prompt), "inferred"};
}
