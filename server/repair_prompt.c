#include "server/repair_prompt.h"

#include "base/json.h"
#include "server/store/chains.h"
#include "server/store/query.h"

/* The prompt of the chain's first record, since those of the later ones hold their earlier attempts too. */
static bool append_problem(Store *store, Catalogue *catalogue, int64_t number, const json_t *result,
                           Buffer *prompt, Error *error) {
    SCOPED_ARENA(arena);
    int64_t *chain;
    size_t count;
    if (!store_chain(store, &arena, number, &chain, &count, error))
        return false;
    json_auto_t *first = store_part_json(store, chain[0], PART_RECORD, error);
    Text problem = json_get_text(first, "prompt");
    const json_t *own_task = json_object_get(first, "task");
    const Task *task = json_is_object(own_task)
                           ? task_parse(&arena, own_task, &(Error){0})
                           : catalogue_find(catalogue, json_get_string(result, "task", ""));
    if (problem.size == 0 && task)
        problem = text_of(task_prompt(&arena, task, json_get_string(result, "target", "")));
    buffer_append(prompt, text_trim(problem));
    buffer_append_string(prompt, problem.size ? "\n\n" : "");
    return first != NULL;
}

/* The fence is longer than any run of backticks inside it. */
static void append_fenced(Buffer *prompt, const char *language, Text code) {
    size_t longest = 2;
    for (size_t i = 0, run = 0; i < code.size; i++) {
        run = code.data[i] == '`' ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    SCOPED_BUFFER(fence);
    while (fence.size <= longest)
        buffer_append_char(&fence, '`');
    buffer_format(prompt, "%s%s\n", fence.data, language);
    buffer_append(prompt, code);
    buffer_format(prompt, "%s%s\n\n", text_ends_with(code, "\n") ? "" : "\n", fence.data);
}

bool repair_prompt(Store *store, Catalogue *catalogue, int64_t number, Buffer *prompt, Error *error) {
    json_auto_t *result = store_part_json(store, number, PART_RESULT, error);
    if (!text_is(json_get_text(result, "status"), "done"))
        return result != NULL;
    SCOPED_BUFFER(source);
    if (!store_append_part(store, number, PART_SOURCE, &source, error) ||
        !append_problem(store, catalogue, number, result, prompt, error))
        return false;
    if (source.size > 0) {
        buffer_append_string(prompt, "Your last answer had this source:\n\n");
        append_fenced(prompt, "cuda", buffer_text(&source));
    }
    buffer_append_string(prompt, "The validator said of your last answer:\n\n");
    buffer_append(prompt, text_trim(json_get_text(result, "feedback")));
    buffer_format(prompt, "\n\n%s Reply with the complete new version, in the form that was asked for.\n",
                  json_get_bool(result, "correct", false) ? "Make it faster, and keep it correct."
                                                          : "Fix it.");
    return true;
}
