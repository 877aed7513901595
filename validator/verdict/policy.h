/* The tier policy: from a result's findings, scores and timing to its total, tier, reward and feedback. It
 * reads nothing but the result, so a new policy can be applied to stored results. The default is
 * validator/data/policy.json. A Policy never changes, and any thread may use it. */
#pragma once

#include <jansson.h>

#include "base/error.h"

typedef struct Policy Policy;

/* The default, with the members of the JSON file at `path` over it. `path` may be NULL. */
Policy *policy_new(const char *path, Error *error);
void policy_free(Policy *policy);

/* Sets `scores.total`, `tier`, `reward`, `feedback` and `sha256.policy`. */
void policy_apply(const Policy *policy, json_t *result);

const json_t *policy_json(const Policy *policy);
