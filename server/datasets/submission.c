#include "server/datasets/submission.h"

#include "server/datasets/roster.h"

bool submission_load(Submission *submission, Store *store, int64_t number, Error *error) {
    *submission = (Submission){.number = number};
    if (number == 0)
        return true;
    submission->facts = candidate_facts(store, number, error);
    submission->record = submission->facts ? store_part_json(store, number, PART_RECORD, error) : NULL;
    return submission->record != NULL;
}

void submission_free(Submission *submission) {
    json_decref(submission->facts);
    json_decref(submission->record);
    *submission = (Submission){0};
}
