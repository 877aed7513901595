/* The server's side of the workers. An errand is one request to a fresh worker; several that are started
 * before any is finished run side by side. Nothing in an answer is believed without a check of its type. */
#pragma once

#include "sandbox/nursery.h"
#include "validator/compile/toolkit.h"
#include "validator/workers/protocol.h"

typedef struct {
    Nursery *compilers, *others;
    Nursery *python; /* NULL until PyTorch is needed. */
} Crew;

/* The compilers come second, since their usual target may depend on what a probe finds. */
bool crew_start_others(Crew *crew, const Toolkit *toolkit, const char *tasks_directory, Error *error);
bool crew_start_compilers(Crew *crew, const Toolkit *toolkit, const Target *usual_target, Error *error);
bool crew_start_python(Crew *crew, const Toolkit *toolkit, const char *interpreter, Error *error);
void crew_stop(Crew *crew);

typedef struct {
    Worker worker;
    Role role;
    double deadline_ms;
    MessageStatus status;
    Error error;
} Errand;

/* Declares an errand whose worker, if it still has one, is ended when the scope ends. */
#define SCOPED_ERRAND(name) Errand name __attribute__((cleanup(errand_cancel))) = {0}

/* Takes over the request's body; without one, nothing is sent yet. A failure shows when the errand is
 * finished. */
void errand_start(Errand *errand, const Crew *crew, Role role, unsigned variant, Message request);

/* Waits for the answer, whose body the caller owns, and ends the worker. A worker that outruns its deadline
 * has met one of the service's limits: that is a finding, and the answer is empty. */
bool errand_finish(Errand *errand, Arena *arena, Message *answer, Findings *findings, Error *error);
void errand_cancel(Errand *errand);

/* The same two steps, for a worker that is kept. `findings` may be NULL when being late is a fault of ours.
 */
void errand_send(Errand *errand, Message request);
bool errand_receive(Errand *errand, Arena *arena, Message *answer, Findings *findings, Error *error);

/* The two halves of errand_send, for a request that may be sent before its turn. The caller keeps the body. A
 * failure leaves earlier answers to be received, and the worker of no further use. */
bool errand_post(Errand *errand, const Message *request);
void errand_restart_clock(Errand *errand);
