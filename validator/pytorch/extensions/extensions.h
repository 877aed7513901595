/* The worker that stands in for a response's built extensions. It interprets their launchers and checks every
 * launch, apart from the response's Python, which can therefore forge no hazard report and no score.
 *
 * With a card, the kernels run in Python's process, on its tensors, and the CPU engine samples each new kind
 * of call first. Without one, the CPU engine runs them on copies. validator/pytorch/trial.h has the messages.
 */
#pragma once

#include "sandbox/message.h"
#include "validator/verdict/findings.h"

typedef struct Extensions Extensions;

/* It lasts as long as its worker, and reaches Python through the socket. */
Extensions *extensions_new(int socket);

bool extensions_serve(Extensions *extensions, const Message *request, json_t *answer, Findings *findings,
                      Error *error);
