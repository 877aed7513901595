#include "tests/support/testing.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"
#include "sandbox/message.h"
#include "validator/verdict/findings.h"

enum {
    HEADER_BYTES = 4 * (1 + MESSAGE_BLOBS)
};

/* What the server makes of these bytes from a worker that then hangs up, or stays silent. */
static MessageStatus hear(Text bytes, bool hangs_up, Arena *arena, Message *message) {
    int ends[2];
    Error error;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(write(ends[1], bytes.data, bytes.size), bytes.size);
    if (hangs_up)
        shutdown(ends[1], SHUT_WR);
    MessageStatus status =
        message_receive(ends[0], arena, message, clock_ms() + (hangs_up ? 60000 : 20), &error);
    close(ends[0]);
    close(ends[1]);
    return status;
}

static Text sound_frame(Arena *arena) {
    Findings findings = {.arena = arena};
    findings_error(&findings, "race", 7, "hint", "message");
    json_auto_t *body = json_pack("{s:o}", "findings", findings_to_json(&findings));
    int ends[2];
    Error error;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    Message message = {.body = body, .blobs = {[2] = {"a\0b", 3}}};
    assert_int_equal(message_send(ends[1], &message, NO_DEADLINE, &error), MESSAGE_OK);
    char *bytes = arena_new(arena, 4096, 1);
    ssize_t size = read(ends[0], bytes, 4096);
    close(ends[0]);
    close(ends[1]);
    return (Text){bytes, (size_t)size};
}

static void a_message_arrives_whole(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Message message;
    assert_int_equal(hear(sound_frame(&arena), true, &arena, &message), MESSAGE_OK);
    Findings findings = {.arena = &arena};
    findings_add_json(&findings, json_object_get(message.body, "findings"));
    assert_int_equal(findings_find(&findings, "race")->line, 7);
    assert_true(text_equals(message.blobs[2], (Text){"a\0b", 3}));
    json_decref(message.body);
}

static void a_cut_message_fails_and_a_stalled_one_is_late(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Text frame = sound_frame(&arena);
    Message message;
    for (size_t size = 0; size < frame.size; size++)
        assert_int_equal(hear(text_slice(frame, 0, size), true, &arena, &message), MESSAGE_FAILED);
    assert_int_equal(hear(text_slice(frame, 0, frame.size - 1), false, &arena, &message), MESSAGE_LATE);
    assert_null(message.body);
}

static void huge_sizes_are_refused_before_any_wait(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    uint32_t header[1 + MESSAGE_BLOBS] = {2, UINT32_MAX, 1};
    Message message;
    assert_int_equal(hear((Text){(const char *)header, sizeof header}, false, &arena, &message),
                     MESSAGE_FAILED);
}

static void damaged_messages_give_sound_findings_or_none(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        SCOPED_ARENA(arena);
        Text frame = sound_frame(&arena);
        ((char *)frame.data)[HEADER_BYTES + random_next(&random) % (frame.size - HEADER_BYTES)] =
            (char)random_next(&random);
        Message message;
        hear(frame, true, &arena, &message);
        Findings findings = {.arena = &arena};
        findings_add_json(&findings, json_object_get(message.body, "findings"));
        assert_in_range(findings.count, 0, 1);
        if (findings.count == 1)
            assert_true(findings.items[0].severity == SEVERITY_ERROR && findings.items[0].line >= 0);
        json_decref(message.body);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_arrives_whole),
        cmocka_unit_test(a_cut_message_fails_and_a_stalled_one_is_late),
        cmocka_unit_test(huge_sizes_are_refused_before_any_wait),
        cmocka_unit_test(damaged_messages_give_sound_findings_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
