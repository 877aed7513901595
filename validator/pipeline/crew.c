#include "validator/pipeline/crew.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "validator/pytorch/interpreter.h"

/* Far above what any honest candidate needs, on a loaded machine too. Engines have budgets of their own. */
static const struct {
    const char *activity;
    int seconds;
} duties[ROLE_COUNT] = {
    [ROLE_PROBE] = {"looking the machine over", 120},
    [ROLE_READ] = {"reading the response", 30},
    [ROLE_TRANSLATE] = {"compiling", 120},
    [ROLE_SPACES] = {"compiling", 120},
    [ROLE_ASSEMBLE] = {"assembling", 120},
    [ROLE_CPU] = {"running on the CPU engine", 300},
    [ROLE_GPU] = {"running on the GPU", 300},
    [ROLE_NVCC] = {"building with nvcc", 180},
    [ROLE_HEAVY_NVCC] = {"building with nvcc", 900},
    [ROLE_HOST] = {"starting host code", 60},
    [ROLE_PYTHON] = {"running PyTorch", 300},
    [ROLE_PYTHON_BUILD] = {"building with PyTorch", 600},
};

static Nursery *start_nursery(const char *kind, const Toolkit *toolkit, const char *target, const char *tasks,
                              Error *error) {
    const char *arguments[] = {NURSERY_WORD,     kind, toolkit->root, target, tasks ? tasks : "",
                               toolkit->cutlass, NULL};
    return nursery_new(arguments, error);
}

bool crew_start_others(Crew *crew, const Toolkit *toolkit, const char *tasks_directory, Error *error) {
    crew->others = start_nursery(NURSERY_OF_OTHERS, toolkit, "", tasks_directory, error);
    return crew->others != NULL;
}

bool crew_start_compilers(Crew *crew, const Toolkit *toolkit, const Target *usual_target, Error *error) {
    crew->compilers = start_nursery(NURSERY_OF_COMPILERS, toolkit, usual_target->name, NULL, error);
    return crew->compilers != NULL;
}

bool crew_start_python(Crew *crew, const Toolkit *toolkit, const char *interpreter, Error *error) {
    crew->python = start_nursery(NURSERY_OF_PYTHON, toolkit, "", interpreter, error);
    return crew->python != NULL;
}

void crew_stop(Crew *crew) {
    nursery_free(crew->python);
    nursery_free(crew->compilers);
    nursery_free(crew->others);
    *crew = (Crew){0};
}

void errand_restart_clock(Errand *errand) {
    errand->deadline_ms = clock_ms() + 1e3 * duties[errand->role].seconds;
}

void errand_send(Errand *errand, Message request) {
    errand_restart_clock(errand);
    if (errand->status == MESSAGE_OK)
        errand->status = message_send(errand->worker.socket, &request, errand->deadline_ms, &errand->error);
    json_decref(request.body);
}

bool errand_post(Errand *errand, const Message *request) {
    return errand->status == MESSAGE_OK &&
           message_send(errand->worker.socket, request, errand->deadline_ms, &errand->error) == MESSAGE_OK;
}

static Nursery *nursery_for(const Crew *crew, Role role) {
    if (role == ROLE_PYTHON || role == ROLE_PYTHON_BUILD)
        return crew->python;
    return role == ROLE_TRANSLATE || role == ROLE_SPACES ? crew->compilers : crew->others;
}

static int number_for(Role role, unsigned variant) {
    bool is_python = role == ROLE_PYTHON || role == ROLE_PYTHON_BUILD;
    return is_python ? python_role(role == ROLE_PYTHON_BUILD, variant) : role_with_variant(role, variant);
}

void errand_start(Errand *errand, const Crew *crew, Role role, unsigned variant, Message request) {
    *errand = (Errand){.role = role};
    bool is_on_every_path = role >= ROLE_READ && role <= ROLE_CPU;
    if (!(is_on_every_path ? worker_take_spare : worker_start)(
            nursery_for(crew, role), number_for(role, variant), &errand->worker, &errand->error))
        errand->status = MESSAGE_FAILED;
    if (request.body)
        errand_send(errand, request);
}

bool errand_receive(Errand *errand, Arena *arena, Message *answer, Findings *findings, Error *error) {
    *answer = (Message){0};
    const char *activity = duties[errand->role].activity;
    if (errand->status == MESSAGE_OK && errand->worker.nursery == NULL)
        return error_set(error, "a worker was never started");
    /* An answer that waited while others were fetched is not late. */
    double deadline_ms = fmax(errand->deadline_ms, clock_ms() + 1000);
    if (errand->status == MESSAGE_OK)
        errand->status = message_receive(errand->worker.socket, arena, answer, deadline_ms, &errand->error);
    if (errand->status == MESSAGE_LATE && findings) {
        findings_unsupported(findings, GAP_LIMIT, 0, NULL, "%s took longer than the limit of %d s", activity,
                             duties[errand->role].seconds);
        return true;
    }
    if (errand->status != MESSAGE_OK)
        return error_set(error, "the worker that was %s failed: %s", activity, errand->error.message);
    const char *fault = json_get_string(answer->body, "error", NULL);
    if (fault) {
        error_format(error, "%s", fault);
        json_decref(answer->body);
        *answer = (Message){0};
        errand->status = MESSAGE_FAILED;
        return false;
    }
    if (findings)
        findings_add_json(findings, json_object_get(answer->body, "findings"));
    return true;
}

bool errand_finish(Errand *errand, Arena *arena, Message *answer, Findings *findings, Error *error) {
    bool finished = errand_receive(errand, arena, answer, findings, error);
    errand_cancel(errand);
    return finished;
}

void errand_cancel(Errand *errand) {
    worker_end(&errand->worker);
}
