/* What a stored response answers. A row teaches a model to give its answer to its prompt, so the two must
 * belong together:
 *
 * - A record's own prompt is used as it stands.
 * - A record without one gets its task's, or one written around its `reference`. That prompt must ask for the
 *   entry that the response defines: a `ModelNew` is no answer to a prompt for `solve`.
 * - A repair answers the first prompt of its chain, the attempt before it and what was said of that.
 *   They make one user turn, since trainers learn from every assistant's turn, and the attempt was wrong. */
#pragma once

#include "server/datasets/submission.h"
#include "validator/task/catalogue.h"

typedef struct {
    Store *store;
    Catalogue *catalogue;
    Arena *arena; /* Holds the questions' texts. */
} QuestionSources;

typedef struct {
    Text system, prompt;
    const char *missing; /* Why there is no prompt, as a reason for leaving a row out; or NULL. */
} Question;

bool question_of(const QuestionSources *sources, const Submission *answer, Question *question, Error *error);

/* The question that began the answer's chain of repairs, which is its own when it mends nothing. */
bool question_first(const QuestionSources *sources, const Submission *answer, Question *question,
                    Error *error);
