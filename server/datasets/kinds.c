#include "server/datasets/kinds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/records/record.h"
#include "server/store/query.h"
#include "validator/parsing/parsing.h"

static void set_text(Row *row, const char *column, Text text) {
    json_object_set_new(row->values, column, json_from_text(text));
}

static void copy_fact(Row *row, const char *column, const Submission *from, const char *fact) {
    json_object_set(row->values, column, json_object_get(from->facts, fact));
}

static bool drop(Row *row, const char *reason) {
    row->dropped = reason;
    return true;
}

static Text either_text(const json_t *record, const char *field, const char *other_field) {
    Text text = json_get_text(record, field);
    return text.size ? text : json_get_text(record, other_field);
}

static json_t *message(const char *role, Text content) {
    return json_pack("{ss so}", "role", role, "content", json_from_text(content));
}

/* Reasoning that was saved apart goes back in front, where chat templates look for it. */
static json_t *answer_of(const Submission *submission) {
    Text reasoning = text_trim(either_text(submission->record, "reasoning", "reasoning_content"));
    Text response = json_get_text(submission->record, "response");
    SCOPED_BUFFER(content);
    if (reasoning.size > 0 && text_find(response, 0, "</think>") == response.size) {
        buffer_append_string(&content, "<think>\n");
        buffer_append(&content, reasoning);
        buffer_append_string(&content, "\n</think>\n\n");
    }
    buffer_append(&content, response);
    return message("assistant", buffer_text(&content));
}

/* The system message, if any, and the user's. */
static json_t *opening_of(const Question *question) {
    json_t *messages = json_array();
    if (question->system.size > 0)
        json_array_append_new(messages, message("system", question->system));
    json_array_append_new(messages, message("user", question->prompt));
    return messages;
}

static bool fill_sft(Row *row, Error *error) {
    Question question;
    if (!question_of(&row->sources, &row->own, &question, error))
        return false;
    if (question.missing)
        return drop(row, question.missing);
    json_t *messages = opening_of(&question);
    json_array_append_new(messages, answer_of(&row->own));
    json_object_set_new(row->values, "messages", messages);
    return true;
}

static bool fill_repair(Row *row, Error *error) {
    Question question;
    if (!question_first(&row->sources, &row->own, &question, error))
        return false;
    if (question.missing)
        return drop(row, question.missing);
    Text broken = json_get_text(row->other.record, "response");
    Text feedback = json_get_text(row->other.facts, "feedback");
    json_t *prompt = opening_of(&question);
    json_array_append_new(prompt, message("assistant", broken));
    json_array_append_new(prompt, message("user", feedback));
    json_object_update_new(row->values,
                           json_pack("{so s[o]}", "prompt", prompt, "completion", answer_of(&row->own)));
    set_text(row, "broken", broken);
    set_text(row, "feedback", feedback);
    set_text(row, "mended", json_get_text(row->own.record, "response"));
    copy_fact(row, "broken_id", &row->other, "id");
    copy_fact(row, "broken_findings", &row->other, "findings");
    return true;
}

static bool fill_preference(Row *row, Error *error) {
    Question question;
    if (!question_of(&row->sources, &row->own, &question, error))
        return false;
    if (question.missing)
        return drop(row, question.missing);
    json_object_update_new(row->values, json_pack("{so s[o] s[o] ss}", "prompt", opening_of(&question),
                                                  "chosen", answer_of(&row->own), "rejected",
                                                  answer_of(&row->other), "reason", row->reason));
    copy_fact(row, "chosen_id", &row->own, "id");
    copy_fact(row, "rejected_id", &row->other, "id");
    copy_fact(row, "rejected_findings", &row->other, "findings");
    return true;
}

static bool fill_kernelbot(Row *row, Error *error) {
    static const char *const renamed[][2] = {
        {"submission_id", "number"}, {"submission_time", "created_at"},
        {"passed", "correct"},       {"runner", "device"},
        {"result_id", "id"},
    };
    const json_t *record = row->own.record, *facts = row->own.facts;
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        copy_fact(row, renamed[i][0], &row->own, renamed[i][1]);
    json_object_set(row->values, "leaderboard_id", json_object_get(record, "leaderboard_id"));
    json_object_set(row->values, "code_id", json_object_get(record, "code_id"));
    set_text(row, "user_id", text_of(record_name(row->sources.arena, json_object_get(record, "user_id"))));
    set_text(row, "user_name", either_text(facts, "author", "model"));
    set_text(row, "problem_name",
             text_of(json_get_string(facts, "task", json_get_string(record, "problem_name", ""))));
    set_text(row, "file_name", text_of(json_get_string(record, "file_name", "submission.cu")));
    double seconds = json_get_double(facts, "median_us", NAN) / 1e6;
    json_object_set_new(row->values, "score", json_from_double(seconds));
    const json_t *correct = json_object_get(facts, "correct");
    set_text(row, "status",
             text_of(json_is_true(correct)    ? "succeeded"
                     : json_is_false(correct) ? "failed"
                                              : "unverified"));
    set_text(row, "mode", text_of(isnan(seconds) ? "test" : "leaderboard"));

    /* A response without fences is a file already, and may be Python around its CUDA. */
    Text response = json_get_text(record, "response");
    SCOPED_BUFFER(source);
    if (text_find(response, 0, "```") < response.size &&
        !store_append_part(row->sources.store, row->own.number, PART_SOURCE, &source, error))
        return false;
    set_text(row, "code", source.size ? buffer_text(&source) : response);
    return true;
}

static bool fill_ptx_pair(Row *row, Error *error) {
    if (text_is(json_get_text(row->own.facts, "lane"), "pytorch"))
        return drop(row, "python_source");
    SCOPED_BUFFER(source);
    SCOPED_BUFFER(ptx);
    if (!store_append_part(row->sources.store, row->own.number, PART_SOURCE, &source, error) ||
        !store_append_part(row->sources.store, row->own.number, PART_PTX, &ptx, error))
        return false;
    DeviceCode code;
    if (!parsing_device_code(row->sources.arena, buffer_text(&source), buffer_text(&ptx), &code, error))
        return false;
    if (code.kernels.size == 0)
        return drop(row, "no_kernel");
    set_text(row, "file",
             text_of(arena_format(row->sources.arena, "%s.cu", json_get_string(row->own.facts, "id", ""))));
    copy_fact(row, "name", &row->own, "task");
    set_text(row, "kernel", code.kernels);
    set_text(row, "input", code.ptx);
    set_text(row, "output", code.cuda);
    return true;
}

static bool fill_result(Row *row, Error *error) {
    (void)error;
    set_text(row, "prompt", json_get_text(row->own.record, "prompt"));
    set_text(row, "response", json_get_text(row->own.record, "response"));
    set_text(row, "reference", json_get_text(row->own.record, "reference"));
    /* Not json_append, which would round the caller's own numbers. */
    char *meta = json_dumps(json_object_get(row->own.record, "meta"), JSON_COMPACT | JSON_ENCODE_ANY);
    set_text(row, "meta", text_of(meta));
    free(meta);
    return true;
}

static const Column sft_columns[] = {
    {"messages", COLUMN_MESSAGES,
     "The system prompt if any, the prompt, and the response with its reasoning"},
    {"id", COLUMN_TEXT, "The result"},
    {"task", COLUMN_TEXT, "The task"},
    {"model", COLUMN_TEXT, "What wrote the response"},
    {"tier", COLUMN_TEXT, "gold, repair, reject or unverified"},
    {"total_score", COLUMN_REAL, "From 0 to 1"},
    {"problem", COLUMN_TEXT, "The task, or a name for the PyTorch problem"},
    {0},
};

static const Column repair_columns[] = {
    {"prompt", COLUMN_MESSAGES, "The task's prompt, the broken response and the feedback"},
    {"completion", COLUMN_MESSAGES, "The mended response with its reasoning"},
    {"broken", COLUMN_TEXT, "The broken response"},
    {"feedback", COLUMN_TEXT, "What kassay said of it"},
    {"mended", COLUMN_TEXT, "The mended response"},
    {"id", COLUMN_TEXT, "The mended response's result"},
    {"broken_id", COLUMN_TEXT, "The broken one's"},
    {"broken_findings", COLUMN_TEXT, "The codes of its errors and warnings"},
    {"task", COLUMN_TEXT, "The task"},
    {"model", COLUMN_TEXT, "What wrote the mended response"},
    {"tier", COLUMN_TEXT, "The mended response's"},
    {"round", COLUMN_INTEGER, "1 for a first repair"},
    {"problem", COLUMN_TEXT, "The task, or a name for the PyTorch problem"},
    {0},
};

static const Column preference_columns[] = {
    {"prompt", COLUMN_MESSAGES, "What both responses answer"},
    {"chosen", COLUMN_MESSAGES, "A correct response"},
    {"rejected", COLUMN_MESSAGES, "A wrong one, or a slower one"},
    {"reason", COLUMN_TEXT, "correct, or faster by 1.2 times or more on one device at the same sizes"},
    {"chosen_id", COLUMN_TEXT, "The chosen response's result"},
    {"rejected_id", COLUMN_TEXT, "The rejected one's"},
    {"rejected_findings", COLUMN_TEXT, "The codes of its errors and warnings"},
    {"task", COLUMN_TEXT, "The task"},
    {"problem", COLUMN_TEXT, "The task, or a name for the PyTorch problem"},
    {0},
};

static const Column kernelbot_columns[] = {
    {"submission_id", COLUMN_INTEGER, "Its place in the order of arrival"},
    {"leaderboard_id", COLUMN_INTEGER, "As imported"},
    {"problem_name", COLUMN_TEXT, "The task"},
    {"user_id", COLUMN_TEXT, "As imported"},
    {"user_name", COLUMN_TEXT, "The author, or else the model"},
    {"code_id", COLUMN_INTEGER, "As imported"},
    {"file_name", COLUMN_TEXT, "As imported, or submission.cu"},
    {"submission_time", COLUMN_TIME, "When kassay received it"},
    {"status", COLUMN_TEXT, "succeeded, failed or unverified"},
    {"score", COLUMN_REAL, "The median time in seconds, when it may be ranked"},
    {"passed", COLUMN_TRUTH, "Null when unverified"},
    {"mode", COLUMN_TEXT, "leaderboard with a score, and test without"},
    {"runner", COLUMN_TEXT, "The device"},
    {"code", COLUMN_TEXT, "The submitted file, or the source in a response's fences"},
    {"timed_sizes", COLUMN_TEXT, "As JSON. Scores compare only where this and the runner are equal."},
    {"result_id", COLUMN_TEXT, "The result"},
    {0},
};

static const Column ptx_pair_columns[] = {
    {"file", COLUMN_TEXT, "The result's id, and .cu"},
    {"name", COLUMN_TEXT, "The task"},
    {"kernel", COLUMN_TEXT, "The kernels' names, with commas between"},
    {"input", COLUMN_TEXT, "Their PTX, without line numbers"},
    {"output", COLUMN_TEXT, "Their CUDA: the source without its host functions"},
    {0},
};

static const Column result_columns[] = {
    {"id", COLUMN_TEXT, "The result"},
    {"record_id", COLUMN_TEXT, "The record's own id"},
    {"created_at", COLUMN_TIME, "When kassay received it"},
    {"task", COLUMN_TEXT, "The task"},
    {"model", COLUMN_TEXT, "As in the record"},
    {"author", COLUMN_TEXT, "As in the record"},
    {"run", COLUMN_TEXT, "As in the record"},
    {"round", COLUMN_INTEGER, "The repairs behind it"},
    {"tier", COLUMN_TEXT, "gold, repair, reject or unverified"},
    {"correct", COLUMN_TRUTH, "Null when unverified"},
    {"unverified_reason", COLUMN_TEXT, "Why it could not be judged"},
    {"findings", COLUMN_TEXT, "The codes of its errors and warnings"},
    {"total_score", COLUMN_REAL, "From 0 to 1"},
    {"engine", COLUMN_TEXT, "gpu or cpu"},
    {"target", COLUMN_TEXT, "The GPU that it was judged for"},
    {"device", COLUMN_TEXT, "What ran it"},
    {"timed_sizes", COLUMN_TEXT, "As JSON"},
    {"median_us", COLUMN_REAL, "When it may be ranked"},
    {"speedup", COLUMN_REAL, "Over the task's baseline"},
    {"prompt", COLUMN_TEXT, "As in the record"},
    {"response", COLUMN_TEXT, "As in the record"},
    {"reference", COLUMN_TEXT, "As in the record"},
    {"problem", COLUMN_TEXT, "The task, or a name for the PyTorch problem"},
    {"step", COLUMN_INTEGER, "As in the record"},
    {"reward", COLUMN_REAL, "Null where the set-up, the service or the problem prevented one"},
    {"replaced_share", COLUMN_REAL, "The part of the problem's work that the response's kernels took over"},
    {"feedback", COLUMN_TEXT, "What kassay said of it"},
    {"meta", COLUMN_TEXT, "The record's, as JSON"},
    {"provisional_tier", COLUMN_TEXT, "The tier at reduced sizes, where its own did not fit"},
    {"provisional_correct", COLUMN_TRUTH, "Likewise"},
    {"provisional_reward", COLUMN_REAL, "Likewise"},
    {0},
};

static const DatasetKind kinds[] = {
    {"sft", "Chats for supervised fine-tuning", PAIRING_NONE, false, sft_columns, fill_sft},
    {"repair", "Broken kernels, their feedback and their repairs", PAIRING_REPAIR, false, repair_columns,
     fill_repair},
    {"preference", "Preference pairs of kernels", PAIRING_PREFERENCE, true, preference_columns,
     fill_preference},
    {"kernelbot", "Submissions in KernelBot's columns", PAIRING_NONE, true, kernelbot_columns,
     fill_kernelbot},
    {"ptx-pairs", "Pairs of PTX and its CUDA", PAIRING_NONE, false, ptx_pair_columns, fill_ptx_pair},
    {"results", "Responses with their verdicts", PAIRING_NONE, true, result_columns, fill_result},
};

const DatasetKind *dataset_kind(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}
