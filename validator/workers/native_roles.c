/* The two workers of a native launcher: one builds it, and one becomes it. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "validator/compile/nvcc.h"
#include "validator/compile/program.h"
#include "validator/workers/roles.h"

static json_t *describe_doubt(Arena *arena, const Doubt *doubt, const Unit *unit, const Target *target) {
    json_t *options = json_array();
    Strings words = program_nvcc_options(arena, unit);
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(options, json_from_string(words.items[i]));
    return json_pack("{s:o, s:o, s:s, s:o}", "source", json_from_text(unit->source), "options", options,
                     "target", target->name, "name", json_from_string(doubt->name));
}

bool role_nvcc(Workshop *workshop, Exchange *exchange, Error *error) {
    Unit unit;
    const Target *target;
    NativeBuild build;
    if (!requested_unit(exchange, &unit, &target, error) ||
        !nvcc_build(exchange->arena, &workshop->toolkit, &unit, target, &build, &exchange->findings, error))
        return false;
    if (build.doubt.is_raised)
        json_object_set_new(exchange->answer.body, "doubt",
                            describe_doubt(exchange->arena, &build.doubt, &unit, target));
    exchange->answer.blobs[0] = build.outline_ptx;
    exchange->answer.blobs[1] = build.device_ptx;
    exchange->answer.blobs[2] = build.program;
    return true;
}

/* It answers first, and then runs the program, which keeps its confinement and none of its memory. */
bool role_host(Workshop *workshop, Exchange *exchange, Error *error) {
    (void)workshop;
    int program = memfd_create("host", MFD_CLOEXEC);
    if (program < 0)
        return error_set_errno(error, "cannot make a file in memory for host code");
    if (!file_write_descriptor(program, exchange->request->blobs[0], error) ||
        message_send(exchange->socket, &exchange->answer, NO_DEADLINE, error) != MESSAGE_OK)
        return false;
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    /* malloc does not overwrite what it keeps in that cache. */
    char *const arguments[] = {"host", NULL}, *const environment[] = {
                                                  "GLIBC_TUNABLES=glibc.malloc.tcache_count=0", NULL};
    fexecve(program, arguments, environment);
    _exit(1);
}
