#include "server/fleet/order.h"

#include "base/json.h"
#include "validator/verdict/findings.h"

const Target *order_target(const Validator *validator, const json_t *record) {
    const char *name = json_get_string(record, "target", "");
    return target_find(name[0] ? name : validator_target(validator));
}

bool order_make(Validator *validator, const json_t *record, unsigned manner, Order *order, Error *error) {
    if (!validator_admits(validator, record, error))
        return false;
    *order = (Order){.target = order_target(validator, record), .is_urgent = (manner & RUN_URGENTLY) != 0};
    json_t *sent = json_copy((json_t *)record);
    json_object_del(sent, "meta");
    json_object_set_new(sent, "target", json_string(order->target->name));
    Catalogue *catalogue = validator_catalogue(validator);
    const Task *task = catalogue_find(catalogue, json_get_string(record, "task", ""));
    if (task)
        order->task = task->hash;
    if (task && !catalogue_is_built_in(catalogue, task->name))
        json_object_set(sent, "task", (json_t *)task->definition);
    order->body = json_pack("{so sb}", "record", sent, "afresh", (manner & RUN_AFRESH) != 0);
    return true;
}

json_t *answer_make(const char *worker, const Verdict *verdict, const Error *fault) {
    if (verdict == NULL)
        return json_pack("{so so}", "worker", json_from_string(worker), "error",
                         json_from_string(fault->message));
    return json_pack("{so sO so so}", "worker", json_from_string(worker), "result", verdict->result, "source",
                     json_from_text(buffer_text(&verdict->source)), "ptx",
                     json_from_text(buffer_text(&verdict->ptx)));
}

static bool is_share_or_null(const json_t *value) {
    return json_is_null(value) ||
           (json_is_number(value) && json_number_value(value) >= 0 && json_number_value(value) <= 1);
}

static bool has_types(const json_t *result, Error *error) {
    static const struct {
        const char *name;
        json_type type;
        bool may_be_null;
    } members[] = {
        {"task", JSON_STRING, true},          {"unverified_reason", JSON_STRING, true},
        {"lane", JSON_STRING, false},         {"engine", JSON_STRING, true},
        {"ran_on", JSON_OBJECT, true},        {"stages", JSON_OBJECT, false},
        {"findings", JSON_ARRAY, false},      {"coverage", JSON_OBJECT, true},
        {"cases", JSON_ARRAY, false},         {"kernels", JSON_ARRAY, false},
        {"launches", JSON_ARRAY, false},      {"scores", JSON_OBJECT, false},
        {"benchmark", JSON_OBJECT, true},     {"provenance", JSON_OBJECT, false},
        {"sha256", JSON_OBJECT, false},       {"problem", JSON_STRING, true},
        {"evidence", JSON_OBJECT, false},     {"provisional", JSON_OBJECT, true},
        {"reduced_sizes", JSON_OBJECT, true},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const json_t *value = json_object_get(result, members[i].name);
        if (value == NULL ||
            (json_typeof(value) != members[i].type && !(members[i].may_be_null && json_is_null(value))))
            return error_set(error, "its `%s` is missing or of the wrong type", members[i].name);
    }
    const char *name;
    json_t *score;
    json_object_foreach(json_object_get(result, "scores"), name, score) {
        if (!is_share_or_null(score))
            return error_set(error, "a score is not between 0 and 1");
    }
    return is_share_or_null(json_object_get(result, "replaced_share")) ||
           error_set(error, "its `replaced_share` is not between 0 and 1");
}

/* Also replaces the findings with those of them that are well formed. */
static bool follows_from_findings(json_t *result, Error *error) {
    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena};
    findings_add_json(&findings, json_object_get(result, "findings"));
    json_object_set_new(result, "findings", findings_to_json(&findings));
    const json_t *provisional = json_object_get(result, "provisional");
    const json_t *correct = json_object_get(json_is_object(provisional) ? provisional : result, "correct");
    bool follows = findings_first_error(&findings) ? json_is_false(correct)
                   : findings_first_gap(&findings)
                       ? json_is_null(correct)
                       : json_is_true(correct) && json_is_object(json_object_get(result, "coverage"));
    return follows || error_set(error, "its `correct` does not follow from its findings and cases");
}

static bool is_for_order(const Order *order, const json_t *answer, Error *error) {
    const json_t *result = json_object_get(answer, "result"), *hashes = json_object_get(result, "sha256");
    Text response = json_get_text(json_object_get(order->body, "record"), "response");
    Text source = json_get_text(answer, "source");
    if (!text_is(json_get_text(hashes, "response"), sha256_of(response).hex) ||
        !text_is(json_get_text(result, "target"), order->target->name))
        return error_set(error, "it is for another response or target");
    if (order->task.hex[0] && !text_is(json_get_text(hashes, "task"), order->task.hex))
        return error_set(error, "its task differs from the server's: both must be of one release");
    return source.size == 0 || text_is(json_get_text(hashes, "source"), sha256_of(source).hex) ||
           error_set(error, "its source does not match its hash");
}

AnswerKind answer_read(const Order *order, const Policy *policy, json_t *answer, Verdict *verdict,
                       Error *error) {
    static const char *const of_the_store[] = {"id",    "record_id",  "status",     "error", "model",
                                               "run",   "author",     "meta",       "batch", "repair_of",
                                               "round", "created_at", "finished_at"};
    *verdict = (Verdict){0};
    Text worker = text_cut(json_get_text(answer, "worker"), WORKER_MOST_NAME_BYTES);
    if (json_get_string(answer, "error", NULL)) {
        error_format(error, "%s (says the worker %.*s)", json_get_string(answer, "error", ""),
                     TEXT_ARGS(worker));
        return ANSWER_FAULT;
    }
    json_t *result = json_object_get(answer, "result");
    if (!has_types(result, error) || !follows_from_findings(result, error) ||
        !is_for_order(order, answer, error)) {
        error_format_context(error, "the answer of the worker %.*s was refused", TEXT_ARGS(worker));
        return ANSWER_REFUSED;
    }
    for (size_t i = 0; i < COUNT_OF(of_the_store); i++)
        json_object_del(result, of_the_store[i]);
    json_object_set_new(json_object_get(result, "provenance"), "worker", json_from_text(worker));
    policy_apply(policy, result);
    verdict->result = json_incref(result);
    buffer_append(&verdict->source, json_get_text(answer, "source"));
    buffer_append(&verdict->ptx, json_get_text(answer, "ptx"));
    return ANSWER_VERDICT;
}
