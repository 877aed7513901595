/* A call's launches, as the evidence lists them. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/launcher/launcher.h"

/* A launch that was not sampled is added to the `repeats` of an earlier one of its kernel that was. */
void launches_add(Arena *arena, Launches *launches, const CallReport *report, const CallFacts *facts);
