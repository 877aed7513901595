/* The quick way to pass a large output: a reference that takes `Answers` holds each element against its
 * answer as it computes that, and stores nothing. It can only say that all passed. What it does not pass is
 * compared in the usual way. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/launcher/launcher.h"

/* Makes `output` the argument that asks for marks on the elements at `given`. `sheets` is 0 when the engine
 * has no room, and otherwise the caller releases it. */
RunStatus marking_prepare(Engine *engine, uint64_t given, bool is_exact, CallArgument *output,
                          uint64_t *sheets);

/* Fills in `compared`, `wrong` and the largest error and answer, and nothing that says where. */
RunStatus marking_collect(Engine *engine, uint64_t sheets, Comparison *comparison);
