/* What each kind of worker does with a request, once it is confined. */
#pragma once

#include "validator/compile/compiler.h"
#include "validator/engine/gpu/driver.h"
#include "validator/task/catalogue.h"
#include "validator/workers/protocol.h"

/* What a nursery set up, and a worker added before its confinement. */
typedef struct {
    Toolkit toolkit;
    Compiler *compiler;
    Catalogue *catalogue;
    Driver driver;
    json_t *machine; /* The probe's answer. */
    Testbed *card;
} Workshop;

typedef struct {
    Arena *arena;
    int socket;
    const Message *request;
    Message answer; /* With an empty object as its body. */
    Findings findings;
} Exchange;

typedef bool RoleFunction(Workshop *workshop, Exchange *exchange, Error *error);

RoleFunction role_probe, role_read, role_translate, role_spaces, role_assemble, role_cpu, role_gpu, role_nvcc,
    role_host;

bool requested_unit(Exchange *exchange, Unit *unit, const Target **target, Error *error);
