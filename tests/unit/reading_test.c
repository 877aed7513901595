/* Reads the cases of tests/data/responses. Their keys:
 *
 *   task, prompt, launch   the record; the task is relu unless given, and "none" leaves it out
 *   finding, line          the finding that stops the reading; without the key, none may
 *   guess                  "true" when the reading must be a guess; without the key, it may not be
 *   kind, language, chosen the members of the reading
 *   found                  the task and how it was found, or "none"
 *   has, lacks, entry      text in the source, not in the source, and in the entry
 *   option                 the last compiler option
 *   correct, later         the verdict and a later stage's finding, for tests/system/test_responses.py
 */
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/random.h"
#include "validator/source/lexer.h"
#include "validator/source/reading.h"
#include "validator/source/recognise.h"

static const char *const case_files[] = {"responses/extraction.txt", "responses/rules.txt",
                                         "responses/entries.txt"};

static Catalogue *catalogue;

typedef struct {
    Text name, keys, response;
} Case;

static bool next_case(Text *rest, Case *found) {
    size_t start = text_find(*rest, 0, "\n=== ");
    if (start == rest->size)
        return false;
    size_t end = text_find(*rest, start + 1, "\n=== ");
    Text whole = text_slice(*rest, start + strlen("\n=== "), end);
    size_t keys = text_find(whole, 0, "\n");
    size_t response = text_find(whole, keys, "\n---\n");
    *found = (Case){text_slice(whole, 0, keys), text_slice(whole, keys, response + 1),
                    text_slice(whole, response + strlen("\n---\n"), whole.size)};
    *rest = text_slice(*rest, end, rest->size);
    return true;
}

static Text with_snippets(Arena *arena, Text response) {
    Case snippet;
    for (Text rest = test_data(arena, "responses/snippets.txt"); next_case(&rest, &snippet);) {
        const char *slot = arena_format(arena, "{{%.*s}}", TEXT_ARGS(snippet.name));
        for (size_t at; (at = text_find(response, 0, slot)) < response.size;) {
            Text after = text_slice(response, at + strlen(slot), response.size);
            response = text_of(arena_format(arena, "%.*s%.*s%.*s", (int)at, response.data,
                                            TEXT_ARGS(snippet.response), TEXT_ARGS(after)));
        }
    }
    return response;
}

static const char *value_of(Arena *arena, const Case *test, const char *key, const char *fallback) {
    const char *label = arena_format(arena, "\n%s: ", key);
    size_t at = text_find(test->keys, 0, label);
    return at < test->keys.size ? arena_string(arena, text_slice(test->keys, at + strlen(label),
                                                                 text_find(test->keys, at + 1, "\n")))
                                : fallback;
}

static Reading read_text(Arena *arena, const char *task, Text prompt, Text response, Findings *findings) {
    ReadingRequest request = {
        .prompt = prompt,
        .response = response,
        .task = catalogue_find(catalogue, task),
        .catalogue = catalogue,
        .target = target_find("sm_120a"),
    };
    *findings = (Findings){.arena = arena};
    return read_response(arena, &request, findings);
}

static bool contains(Text text, const char *part) {
    return text_find(text, 0, part) < text.size;
}

static const Finding *stopper_of(const Findings *findings) {
    return findings_first_error(findings) ? findings_first_error(findings) : findings_first_gap(findings);
}

static bool holds(Arena *arena, Text key, const char *value, const Reading *reading, const Finding *stopper) {
    if (word_is_any(key, "has lacks entry"))
        return contains(text_is(key, "entry") ? reading->unit.entry : reading->unit.source, value) !=
               text_is(key, "lacks");
    if (text_is(key, "line"))
        return stopper && stopper->line == strtol(value, NULL, 10);
    if (text_is(key, "option"))
        return reading->unit.option_count > 0 &&
               strcmp(reading->unit.options[reading->unit.option_count - 1], value) == 0;
    if (text_is(key, "found"))
        return strcmp(reading->task
                          ? arena_format(arena, "%s %s", reading->task->name, reading->task_found_by)
                          : "none",
                      value) == 0;
    if (word_is_any(key, "kind language chosen"))
        return text_is(text_of(text_is(key, "kind")     ? reading->entry_kind
                               : text_is(key, "chosen") ? reading->chosen
                                                        : reading->language),
                       value);
    return word_is_any(key, "task prompt launch finding guess correct later");
}

static bool case_holds(const Case *test) {
    SCOPED_ARENA(arena);
    json_auto_t *launch = json_loads(value_of(&arena, test, "launch", ""), 0, NULL);
    ReadingRequest request = {
        .prompt = text_of(value_of(&arena, test, "prompt", "")),
        .response = with_snippets(&arena, test->response),
        .task = catalogue_find(catalogue, value_of(&arena, test, "task", "relu")),
        .catalogue = catalogue,
        .target = target_find("sm_120a"),
        .launch = launch,
    };
    Findings findings = {.arena = &arena};
    Reading reading = read_response(&arena, &request, &findings);
    const Finding *stopper = stopper_of(&findings);
    bool all_hold = strcmp(stopper ? stopper->code : "", value_of(&arena, test, "finding", "")) == 0 &&
                    reading.is_guess == (value_of(&arena, test, "guess", NULL) != NULL);
    Text line;
    for (Text rest = text_trim(test->keys); text_next_line(&rest, &line);) {
        size_t colon = text_find(line, 0, ": ");
        all_hold &= holds(&arena, text_slice(line, 0, colon),
                          arena_string(&arena, text_slice(line, colon + 2, line.size)), &reading, stopper);
    }
    if (!all_hold)
        print_error("%.*s: %s, %s, guess %d, %s\n", TEXT_ARGS(test->name),
                    stopper ? stopper->message : "no finding",
                    reading.entry_kind ? reading.entry_kind : "no entry", reading.is_guess,
                    reading.chosen ? reading.chosen : "nothing chosen");
    return all_hold;
}

static void every_case_is_read_as_expected(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    size_t count = 0;
    size_t failures = 0;
    Case test;
    for (size_t i = 0; i < COUNT_OF(case_files); i++)
        for (Text rest = test_data(&arena, case_files[i]); next_case(&rest, &test); count++)
            failures += !case_holds(&test);
    assert_true(count > 80);
    assert_int_equal(failures, 0);
}

static bool is_listed(const json_t *codes, const char *code) {
    for (size_t i = 0; i < json_array_size(codes); i++)
        if (strcmp(json_string_value(json_array_get(codes, i)), code) == 0)
            return true;
    return false;
}

/* A label's `code` is the source, with a solve added where the response has none. */
static void labelled_responses_give_their_source(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Text line;
    for (Text rest = test_data(&arena, "labelled.jsonl"); text_next_line(&rest, &line);) {
        json_auto_t *record = json_loadb(line.data, line.size, 0, NULL);
        Findings findings;
        Reading reading = read_text(&arena, json_get_string(record, "task", ""), text_of(""),
                                    json_get_text(record, "response"), &findings);
        const Finding *stopper = stopper_of(&findings);
        if (stopper && !is_listed(json_object_get(json_object_get(record, "expect"), "codes"), stopper->code))
            fail_msg("%s: %s", json_get_string(record, "id", ""), stopper->message);
        assert_true(stopper || reading.unit.entry.size > 0 || reading.program.size > 0);
        Text code = text_trim(json_get_text(record, "code"));
        if (code.size > 0 && reading.program.size == 0 && !text_is(text_of(reading.entry_name), "solution"))
            assert_true(contains(code, arena_string(&arena, text_trim(reading.unit.source))));
        if (code.size > 0 && text_is(text_of(reading.entry_name), "solve"))
            assert_true(text_equals(code, text_trim(reading.unit.source)));
    }
}

static const char *guessed(Arena *arena, const char *prompt) {
    TaskGuess guess = guess_task(arena, catalogue, text_of(prompt));
    return guess.task ? arena_format(arena, "%s %s", guess.task->name, guess.found_by) : "none";
}

static void every_served_prompt_is_recognised(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < catalogue_count(catalogue); i++) {
        const Task *task = catalogue_at(catalogue, i);
        assert_string_equal(guessed(&arena, task_prompt(&arena, task, "sm_90a")),
                            arena_format(&arena, "%s prompt", task->name));
    }
}

static void only_plain_prompts_give_a_task(void **state) {
    (void)state;
    static const char *const prompts[][2] = {
        {"Optimise level1/19_ReLU.py", "relu problem_name"},
        {"Write a LogSoftmax kernel.", "log_softmax inferred"},
        {"A tiled matrix multiplication, please", "matmul inferred"},
        {"A tiled matrix multiplication in FP16, please", "matmul_f16 inferred"},
        {"Fuse a matmul with ReLU", "none"},
        {"Softmax in double precision", "none"},
        {"Write a prelude to a kernel", "none"},
    };
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(prompts); i++)
        assert_string_equal(guessed(&arena, prompts[i][0]), prompts[i][1]);
}

static const char *problem_with(Arena *arena, const char *result) {
    return arena_format(arena,
                        "Speed up this softmax.\n```python\nimport torch\nclass Model(torch.nn.Module):\n"
                        "    def forward(self, x):\n        return %s\nrows = 4\n"
                        "def get_inputs():\n    return [torch.randn(rows, 2 ** 5)]\n```",
                        result);
}

static void a_pytorch_problem_is_never_taken_for_a_task(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    const char *prompt = problem_with(&arena, "torch.softmax(x, dim=1)");
    assert_string_equal(guessed(&arena, prompt), "none");
    assert_string_equal(guessed(&arena, arena_format(&arena, "23_Softmax\n%s", prompt)), "none");
    Findings findings;
    Reading reading = read_text(&arena, "", text_of(prompt), text_of("No."), &findings);
    assert_true(text_starts_with(reading.problem, "import torch") && contains(reading.problem, "2 ** 5"));
    reading = read_text(&arena, "relu", text_of(prompt), text_of("No."), &findings);
    assert_int_equal(reading.problem.size, 0);
}

static Sha256 fingerprint(const char *response) {
    SCOPED_ARENA(arena);
    Findings findings;
    return read_text(&arena, "relu", text_of(""), text_of(response), &findings).normalised;
}

static void the_fingerprint_ignores_only_names_and_layout(void **state) {
    (void)state;
    Sha256 original = fingerprint("__global__ void k(float *x) { x[threadIdx.x] = 1; }");
    Sha256 renamed = fingerprint("__global__ void fill(float* y) {\n  y[threadIdx.x]=1; // ones\n}");
    Sha256 changed = fingerprint("__global__ void k(float *y) { y[threadIdx.y] = 1; }");
    assert_string_equal(original.hex, renamed.hex);
    assert_string_not_equal(original.hex, changed.hex);
}

/* Whatever the text, a reading that does not stop has an entry, and nothing crashes. */
static void assert_read_to_an_end(Text response) {
    SCOPED_ARENA(arena);
    Findings findings;
    Reading reading = read_text(&arena, "relu", text_of(""), response, &findings);
    assert_true(findings_stop(&findings) || reading.unit.entry.size + reading.program.size > 0);
}

static void damaged_responses_are_read_to_an_end(void **state) {
    (void)state;
    static const char damage[] = "{}()[]<>\"'`\\\n#;,*/=:. \0\xFF";
    uint64_t seed = 1;
    Case test;
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(case_files); i++) {
        for (Text rest = test_data(&arena, case_files[i]); next_case(&rest, &test);) {
            Text whole = with_snippets(&arena, test.response);
            for (int round = 0; round < 20; round++) {
                char *bytes = arena_string(&arena, whole);
                for (int hit = 0; hit < round % 5; hit++)
                    bytes[random_next(&seed) % whole.size] = damage[random_next(&seed) % (sizeof damage - 1)];
                assert_read_to_an_end(
                    (Text){bytes, round % 5 ? whole.size : random_next(&seed) % whole.size});
            }
        }
    }
}

static void deep_nesting_does_not_exhaust_the_stack(void **state) {
    (void)state;
    static const char python[] =
        "```python\nsource = '__global__'\nclass ModelNew:\n def forward(self, x): return ";
    static const char *const texts[][2] = {
        {python, "("},
        {python, "-"},
        {python, "x+"},
        {python, "x."},
        {python, "lambda:"},
        {python, "self.forward(x)+"},
        {"__global__ void k() {}\n", "namespace a {"},
        {"", "[{\"a\":"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        SCOPED_BUFFER(response);
        buffer_append_string(&response, texts[i][0]);
        for (int level = 0; level < 30000; level++)
            buffer_append_string(&response, texts[i][1]);
        buffer_append_string(&response, "x\n```");
        assert_read_to_an_end(buffer_text(&response));
    }
}

static int open_catalogue(void **state) {
    (void)state;
    Error error;
    catalogue = catalogue_new(NULL, &error);
    return catalogue == NULL;
}

static int close_catalogue(void **state) {
    (void)state;
    catalogue_free(catalogue);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_is_read_as_expected),
        cmocka_unit_test(labelled_responses_give_their_source),
        cmocka_unit_test(every_served_prompt_is_recognised),
        cmocka_unit_test(only_plain_prompts_give_a_task),
        cmocka_unit_test(a_pytorch_problem_is_never_taken_for_a_task),
        cmocka_unit_test(the_fingerprint_ignores_only_names_and_layout),
        cmocka_unit_test(damaged_responses_are_read_to_an_end),
        cmocka_unit_test(deep_nesting_does_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, open_catalogue, close_catalogue);
}
