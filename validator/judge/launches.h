/* A call's launches, as a result lists them. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/launcher/launcher.h"

/* A long list is cut short: its first launches show the pattern. */
json_t *launches_to_json(const CallReport *report, const CallFacts *facts);
