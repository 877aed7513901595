#include "validator/pipeline/build.h"

#include "base/json.h"

static void start_compiler(Errand *errand, const Crew *crew, Role role, const BuildOrder *order,
                           const Target *target) {
    enum {
        BUNDLE_BITS = 0xFFFF
    };
    unsigned bundle = (unsigned)json_get_integer(order->reading, "bundle", 0) & BUNDLE_BITS;
    json_t *body = json_pack("{s:O?, s:s, s:b}", "unit", json_object_get(order->reading, "unit"), "target",
                             target->name, "checks_spaces", order->checks_spaces);
    errand_start(errand, crew, role, bundle, (Message){.body = body});
}

static void start_assembler(Errand *errand, const Crew *crew, Text device_ptx, const Target *target) {
    Message request = {.body = json_pack("{s:s}", "target", target->name), .blobs = {device_ptx}};
    errand_start(errand, crew, ROLE_ASSEMBLE, 0, request);
}

/* Gives the answer's blobs, and drops its body. */
static bool finish_for_blobs(Errand *errand, Arena *arena, Message *answer, Findings *findings,
                             Error *error) {
    bool finished = errand_finish(errand, arena, answer, findings, error);
    json_decref(answer->body);
    answer->body = NULL;
    return finished;
}

static bool translate(const Crew *crew, Arena *arena, const BuildOrder *order, Errand *spaces, Build *build,
                      Findings *findings, Error *error) {
    if (order->translate)
        return order->translate(order, build, findings, error);
    SCOPED_ERRAND(translation);
    start_compiler(&translation, crew, ROLE_TRANSLATE, order, order->target);
    if (order->checks_spaces)
        start_compiler(spaces, crew, ROLE_SPACES, order, order->target);
    Message answer;
    if (!finish_for_blobs(&translation, arena, &answer, findings, error))
        return false;
    build->host_ptx = answer.blobs[0];
    build->device_ptx = answer.blobs[1];
    return true;
}

static void start_assemblers(Errand *for_target, const Crew *crew, const BuildOrder *order, Build *build) {
    start_assembler(for_target, crew, build->device_ptx, build_architecture(order));
    if (order->card && order->card != order->target)
        start_assembler(&build->card_assembly, crew, build->device_ptx, order->card);
}

static bool finish_assembler(Errand *assembly, Arena *arena, Build *build, Findings *findings, Error *error) {
    Message answer;
    if (!errand_finish(assembly, arena, &answer, findings, error))
        return false;
    json_t *kernels = json_object_get(answer.body, "kernels");
    build->kernels = json_is_array(kernels) ? json_incref(kernels) : json_array();
    json_decref(answer.body);
    build->cubin = answer.blobs[0];
    return build->cubin.size > 0 || findings_stop(findings) ||
           error_set(error, "ptxas gave neither code nor a reason");
}

bool build_for_target(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build,
                      Findings *findings, Error *error) {
    *build = (Build){0};
    SCOPED_ERRAND(spaces);
    if (!translate(crew, arena, order, &spaces, build, findings, error))
        return false;
    if (findings_stop(findings) || build->device_ptx.size == 0)
        return findings_stop(findings) || error_set(error, "the compiler gave neither PTX nor a reason");

    SCOPED_ERRAND(assembly);
    start_assemblers(&assembly, crew, order, build);
    if (order->when_translated)
        order->when_translated(order->context, build);
    Message answer;
    if (order->checks_spaces && !finish_for_blobs(&spaces, arena, &answer, findings, error))
        return false;
    return findings_stop(findings) || finish_assembler(&assembly, arena, build, findings, error);
}

/* For PTX that the card's assembler refuses, such as 256-bit loads that the compiler chose for the target. */
static bool compile_again_for_card(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build,
                                   Error *error) {
    BuildOrder for_card = {order->translate, .context = order->context, .reading = order->reading,
                           .target = order->card};
    Findings refusals = {.arena = arena};
    Build again;
    bool built = build_for_target(crew, arena, &for_card, &again, &refusals, error);
    build->card_host_ptx = again.host_ptx;
    build->card_native = again.native;
    build->card_cubin = again.cubin;
    build_release(&again);
    return built;
}

bool build_finish_for_card(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build,
                           Error *error) {
    if (order->card == NULL)
        return true;
    build->card_host_ptx = build->host_ptx;
    build->card_native = build->native;
    if (order->card == order->target) {
        build->card_cubin = build->cubin;
        return true;
    }
    Findings refusals = {.arena = arena};
    Message answer;
    if (!finish_for_blobs(&build->card_assembly, arena, &answer, &refusals, error))
        return false;
    build->card_cubin = answer.blobs[0];
    return build->card_cubin.size > 0 || order->reading == NULL ||
           compile_again_for_card(crew, arena, order, build, error);
}

bool build_own_code(const Crew *crew, Arena *arena, const BuildOrder *order, Build *build, Error *error) {
    Findings findings = {.arena = arena};
    if (!build_for_target(crew, arena, order, build, &findings, error))
        return false;
    const Finding *fault =
        findings_first_error(&findings) ? findings_first_error(&findings) : findings_first_gap(&findings);
    if (fault)
        return error_set(error, "line %d: %s", fault->line, fault->message);
    if (!build_finish_for_card(crew, arena, order, build, error))
        return false;
    return !order->card || build->card_cubin.size > 0 ||
           error_set(error, "it cannot be built for %s", order->card->name);
}

bool build_from_ptx(const Crew *crew, Arena *arena, const BuildOrder *order, Text device_ptx, Build *build,
                    Findings *findings, Error *error) {
    *build = (Build){.device_ptx = device_ptx};
    SCOPED_ERRAND(assembly);
    start_assemblers(&assembly, crew, order, build);
    return finish_assembler(&assembly, arena, build, findings, error) &&
           (findings_stop(findings) || build_finish_for_card(crew, arena, order, build, error));
}

void build_release(Build *build) {
    errand_cancel(&build->card_assembly);
    json_decref(build->kernels);
    build->kernels = NULL;
}

LauncherProgram build_program(const Build *build, const Target *target, bool for_card) {
    LauncherProgram program = {.kernels = build->kernels, .target = target};
    program.host_ptx = for_card ? build->card_host_ptx : build->host_ptx;
    program.image =
        for_card ? (KernelImage){.cubin = build->card_cubin} : (KernelImage){.ptx = build->device_ptx};
    const NativeProgram *native = for_card ? build->card_native : build->native;
    program.native = native ? native->name.hex : NULL;
    return program;
}
