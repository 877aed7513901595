#include "server/datasets/question.h"

#include "base/assets.h"
#include "base/json.h"
#include "server/store/chains.h"
#include "server/store/query.h"
#include "validator/source/extract/answer.h"

/* What a response defines for its caller. */
typedef enum {
    FORM_NONE, /* Nothing that can be called, which is a wrong answer to any prompt. */
    FORM_SOLVE,
    FORM_MODEL,
    FORM_FUNCTION,
    FORM_EXTENSION,
    FORM_OTHER, /* A bare kernel, another launcher or a `main`, which none of our prompts asks for. */
} Form;

static const struct {
    const char *entry;   /* What a task's prompt must name, to ask for this form. */
    const char *wording; /* The file that asks for it before a `reference`. */
} forms[] = {
    [FORM_NONE] = {"", "model.md"},
    [FORM_SOLVE] = {" solve(", NULL},
    [FORM_MODEL] = {"ModelNew", "model.md"},
    [FORM_FUNCTION] = {"custom_kernel", "function.md"},
    [FORM_EXTENSION] = {NULL, "extension.md"},
    [FORM_OTHER] = {NULL, NULL},
};

static bool holds(Text text, const char *part) {
    return *part == '\0' || text_find(text, 0, part) < text.size;
}

static Text without_reasoning(Arena *arena, const Submission *submission) {
    return text_trim(answer_of(arena, json_get_text(submission->record, "response")).text);
}

/* A result names the entry of CUDA that was called, and not the Python around it. */
static Form form_of(const Submission *answer) {
    SCOPED_ARENA(arena);
    Text entry = json_get_text(answer->facts, "entry"), response = without_reasoning(&arena, answer);
    if (holds(response, "class ModelNew"))
        return FORM_MODEL;
    if (holds(response, "def custom_kernel"))
        return FORM_FUNCTION;
    if (text_is(entry, "solve"))
        return FORM_SOLVE;
    if (text_is(entry, "extension"))
        return FORM_EXTENSION;
    return entry.size > 0 || json_get_bool(answer->facts, "correct", false) ? FORM_OTHER : FORM_NONE;
}

static bool append_reference_prompt(Buffer *prompt, const Submission *first, Form form) {
    Text reference = text_trim(json_get_text(first->record, "reference"));
    if (form == FORM_NONE && holds(reference, "def ref_kernel"))
        form = FORM_FUNCTION;
    if (reference.size == 0 || forms[form].wording == NULL)
        return false;
    SCOPED_ARENA(arena);
    buffer_append(prompt,
                  asset_text(arena_format(&arena, "server/datasets/prompts/%s", forms[form].wording)));
    buffer_append_string(prompt, holds(reference, "```") ? "\n" : "\n```python\n");
    buffer_append(prompt, reference);
    buffer_append_string(prompt, holds(reference, "```") ? "\n" : "\n```\n");
    return true;
}

static const Task *task_of(const QuestionSources *sources, const Submission *submission) {
    const json_t *own_task = json_object_get(submission->record, "task");
    return json_is_object(own_task)
               ? task_parse(sources->arena, own_task, &(Error){0})
               : catalogue_find(sources->catalogue, json_get_string(submission->facts, "task", ""));
}

static bool append_task_prompt(Buffer *prompt, const QuestionSources *sources, const Submission *first,
                               Form form) {
    const Task *task = task_of(sources, first);
    if (task == NULL || forms[form].entry == NULL)
        return false;
    Text served = text_of(task_prompt(sources->arena, task, json_get_string(first->facts, "target", "")));
    if (!holds(served, forms[form].entry))
        return false;
    buffer_append(prompt, served);
    return true;
}

/* Without these, a kernel for one shape or precision would be taught as the answer for all. */
static void append_conditions(Buffer *prompt, const json_t *record) {
    const json_t *pinned = json_object_get(record, "sizes");
    if (json_object_size(pinned) > 0) {
        buffer_append_string(prompt, "\nIt will only be called with these sizes: ");
        json_append(prompt, pinned);
    }
    Text precision = json_get_text(record, "precision");
    if (precision.size > 0 && json_object_get(record, "reference"))
        buffer_format(prompt, "\nFloating-point inputs and weights will be cast to %.*s.",
                      TEXT_ARGS(precision));
}

/* The prompt that kassay writes for the problem of `first`, asking for the form that `answer` has. */
static Question written_question(const QuestionSources *sources, const Submission *first,
                                 const Submission *answer) {
    SCOPED_BUFFER(prompt);
    Form form = form_of(answer);
    if (!append_reference_prompt(&prompt, first, form) &&
        !append_task_prompt(&prompt, sources, first, form)) {
        bool has_problem = task_of(sources, first) || json_object_get(first->record, "reference");
        return (Question){.missing = has_problem ? "answers_another_prompt" : "no_prompt"};
    }
    append_conditions(&prompt, first->record);
    return (Question){.prompt = arena_text(sources->arena, buffer_text(&prompt))};
}

static Text system_of(const QuestionSources *sources, const Submission *submission) {
    Text system = json_get_text(submission->record, "system");
    return arena_text(sources->arena,
                      system.size ? system : json_get_text(submission->record, "system_prompt"));
}

/* When what it mends never arrived, a record's prompt may be feedback alone. It is trusted if it holds the
 * problem. */
static bool stands_alone(const QuestionSources *sources, const Submission *first, Text prompt) {
    if (json_get_integer(first->facts, "round", 0) == 0)
        return true;
    const Task *task = task_of(sources, first);
    Text reference = text_trim(json_get_text(first->record, "reference"));
    return (task && holds(prompt, task_signature(sources->arena, task))) ||
           (reference.size > 0 && holds(prompt, arena_string(sources->arena, reference))) ||
           (reference.size == 0 && !json_object_get(first->record, "task") &&
            json_get_text(first->facts, "problem").size > 0);
}

static Question opening_question(const QuestionSources *sources, const Submission *first,
                                 const Submission *answer) {
    Text prompt = json_get_text(first->record, "prompt");
    Question question = {.prompt = arena_text(sources->arena, prompt)};
    if (!stands_alone(sources, first, prompt))
        question = (Question){.missing = "first_prompt_missing"};
    else if (prompt.size == 0)
        question = written_question(sources, first, answer);
    question.system = system_of(sources, first);
    return question;
}

bool question_first(const QuestionSources *sources, const Submission *answer, Question *question,
                    Error *error) {
    if (json_get_integer(answer->facts, "parent", 0) == 0) {
        *question = opening_question(sources, answer, answer);
        return true;
    }
    int64_t *chain;
    size_t count;
    SCOPED_SUBMISSION(first);
    if (!store_chain(sources->store, sources->arena, answer->number, &chain, &count, error) ||
        !submission_load(&first, sources->store, chain[0], error))
        return false;
    *question = opening_question(sources, &first, answer);
    return true;
}

/* A chat keeps a later turn of the user as `follow_up`. A loop may send it as the prompt, or send the first
 * prompt again and leave the feedback unsaid. */
static Text follow_up_of(const Submission *repair, const Submission *attempt, Text first_prompt) {
    Text follow_up = json_get_text(repair->record, "follow_up");
    Text prompt = text_trim(json_get_text(repair->record, "prompt"));
    if (follow_up.size > 0)
        return follow_up;
    return prompt.size > 0 && !text_equals(prompt, first_prompt) ? prompt
                                                                 : json_get_text(attempt->facts, "feedback");
}

static Text repair_question(Arena *arena, const Submission *repair, const Submission *attempt,
                            Text first_prompt) {
    Text follow_up = follow_up_of(repair, attempt, first_prompt);
    if (holds(follow_up, arena_string(arena, first_prompt)))
        return arena_text(arena, follow_up);
    SCOPED_BUFFER(prompt);
    buffer_append(&prompt, first_prompt);
    buffer_append_string(&prompt, "\n\nYour last answer was:\n\n");
    buffer_append(&prompt, without_reasoning(arena, attempt));
    buffer_append_string(&prompt, "\n\nThe reply to it was:\n\n");
    buffer_append(&prompt, follow_up);
    return arena_text(arena, buffer_text(&prompt));
}

bool question_of(const QuestionSources *sources, const Submission *answer, Question *question, Error *error) {
    SCOPED_SUBMISSION(attempt);
    if (!question_first(sources, answer, question, error) ||
        !submission_load(&attempt, sources->store, json_get_integer(answer->facts, "parent", 0), error))
        return false;
    if (attempt.number && question->missing == NULL)
        question->prompt = repair_question(sources->arena, answer, &attempt, text_trim(question->prompt));
    return true;
}
