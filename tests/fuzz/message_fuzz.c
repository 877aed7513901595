/* A libFuzzer target for what a server hears from workers. The bytes are tried as a confined worker's frame,
 * as a fleet worker's report, and as a result. The lines that `kassay check` prints serve as seeds. */
#include <assert.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.h"
#include "sandbox/message.h"
#include "server/fleet/order.h"
#include "server/fleet/roster.h"
#include "validator/verdict/scores.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void hear_frame(Text bytes) {
    int ends[2];
    int failure = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(failure == 0);
    send(ends[0], bytes.data, bytes.size, MSG_DONTWAIT);
    close(ends[0]);
    SCOPED_ARENA(arena);
    Message message;
    MessageStatus status = message_receive(ends[1], &arena, &message, NO_DEADLINE, &(Error){0});
    assert((status == MESSAGE_OK) == json_is_object(message.body));
    json_decref(message.body);
    close(ends[1]);
}

static void hear_report(Text bytes) {
    Roster *roster = roster_new(0);
    roster_hear(roster, bytes);
    json_auto_t *health = json_object();
    roster_describe(roster, health);
    assert(json_is_array(json_object_get(health, "workers")) && roster_jobs(roster, NULL) >= 0);
    roster_free(roster);
}

/* The hash is put right, or no mutated result would get past it. */
static void hear_result(Text bytes, const Policy *policy) {
    json_auto_t *result = json_parse(bytes, &(Error){0});
    if (!json_is_object(result))
        return;
    json_auto_t *examined = json_deep_copy(result);
    SCOPED_ARENA(arena);
    Evidence evidence = evidence_none();
    const json_t *launches = json_object_get(result, "launches");
    evidence.work = ARENA_NEW(&arena, Workload);
    codec_read(&arena, workload_fields, json_object_get(result, "work"), evidence.work, &(Error){0});
    for (size_t i = 0; i < json_array_size(launches); i++) {
        LaunchRecord launch = {0};
        if (codec_read(&arena, launch_fields, json_array_get(launches, i), &launch, &(Error){0}))
            *ARENA_PUSH(&arena, evidence.launches.items, evidence.launches.count) = launch;
    }
    scores_measure(examined, &evidence, json_object_get(result, "kernels"), target_find("sm_120a"));
    policy_apply(policy, examined);

    json_object_set_new(json_object_get(result, "sha256"), "response",
                        json_string(sha256_of(text_of("")).hex));
    json_auto_t *answer = json_pack("{sO}", "result", result);
    Verdict verdict;
    if (answer_read(&(Order){.target = target_find("sm_120a")}, policy, answer, &verdict, &(Error){0}) ==
        ANSWER_VERDICT)
        assert(json_is_string(json_object_get(verdict.result, "tier")) &&
               !json_object_get(verdict.result, "id"));
    verdict_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Policy *policy;
    if (policy == NULL)
        policy = policy_new(NULL, &(Error){0});
    Text bytes = {(const char *)data, size};
    hear_frame(bytes);
    hear_report(bytes);
    hear_result(bytes, policy);
    return 0;
}
