/* A libFuzzer target for what the judge hears from a Python program's worker. An input is a script: for each
 * order, the messages that the worker sends in turn. tests/data/programs holds seeds.
 *
 * Whatever the script, the judge must not fail, nor find a gap that would make the reward null. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json.h"
#include "sandbox/message.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"
#include "validator/judge/judge.h"
#include "validator/source/inline_build.h"
#include "validator/source/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    ELEMENTS = 64,
    STEPS = 100 * 1000,
    MEMORY_BYTES = 64 << 20,
    MOST_MOVED_BYTES = 1 << 16,
    DEEPEST_ORDER = 4
};

static struct {
    Arena arena;
    const Task *task;
    LauncherProgram extension, reference, launcher;
    json_t *problem_script;
} fixture;

/* The other end of one of the judge's sockets. */
typedef struct {
    const json_t *script; /* NULL for the server. */
    int socket, judge_socket;
    pthread_t thread;
} Party;

static void say(const Party *party, const json_t *body, Text blob) {
    Message message = {.body = (json_t *)body, .blobs = {blob}};
    message_send(party->socket, &message, NO_DEADLINE, &(Error){0});
}

/* Every byte of every buffer is the script's `fill`. */
static void answer_plainly(const Party *party, const json_t *order) {
    char data[MOST_MOVED_BYTES];
    memset(data, (int)json_get_integer(party->script, "fill", 0), sizeof data);
    const json_t *pieces = json_object_get(order, "pieces");
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(pieces) && !json_get_bool(order, "is_to_python", false); i++)
        bytes += (size_t)json_get_integer(json_array_get(pieces, i), "bytes", 0);
    json_auto_t *answer = json_pack("{s:{}}", "answer");
    say(party, answer, (Text){data, bytes < sizeof data ? bytes : 0});
}

static void follow_orders(const Party *party, int depth);

/* A worker that has run out of things to say ends. */
static void follow_script(const Party *party, const json_t *messages, int depth) {
    for (size_t i = 0; i < json_array_size(messages) && depth < DEEPEST_ORDER; i++) {
        const json_t *message = json_array_get(messages, i);
        if (!json_is_object(message))
            break;
        say(party, message, (Text){0});
        if (json_object_get(message, "ask") == NULL)
            return;
        follow_orders(party, depth + 1);
    }
    shutdown(party->socket, SHUT_RDWR);
}

/* Until the reply to an ask comes, or the judge has gone. */
static void follow_orders(const Party *party, int depth) {
    for (;;) {
        SCOPED_ARENA(arena);
        Message message;
        message_receive(party->socket, &arena, &message, NO_DEADLINE, &(Error){0});
        json_auto_t *order = message.body;
        const char *name = json_get_string(order, "order", "return");
        if (strcmp(name, "return") == 0)
            return;
        const json_t *messages = json_object_get(party->script, name);
        if (messages)
            follow_script(party, messages, depth);
        else
            answer_plainly(party, order);
    }
}

/* Every build gives the same extension, and every assembly its kernel alone. */
static void serve_builds(const Party *party) {
    SCOPED_ARENA(arena);
    const LauncherProgram *built = &fixture.extension;
    json_auto_t *body = json_pack("{s:O}", "kernels", built->kernels);
    Message ask;
    while (message_receive(party->socket, &arena, &ask, NO_DEADLINE, &(Error){0}) == MESSAGE_OK) {
        bool has_host_code = text_is(json_get_text(ask.body, "ask"), "build");
        Message reply = {body, {has_host_code ? built->host_ptx : (Text){0}, built->image.ptx}};
        message_send(party->socket, &reply, NO_DEADLINE, &(Error){0});
        json_decref(ask.body);
    }
}

static void *play(void *context) {
    const Party *party = context;
    if (party->script)
        follow_orders(party, 0);
    else
        serve_builds(party);
    shutdown(party->socket, SHUT_RDWR);
    return NULL;
}

/* Gives the judge's end. */
static int party_start(Party *party, const json_t *script) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        abort();
    *party = (Party){script, ends[0], .judge_socket = ends[1]};
    if (pthread_create(&party->thread, NULL, play, party) != 0)
        abort();
    return party->judge_socket;
}

static void party_end(Party *party) {
    close(party->judge_socket);
    pthread_join(party->thread, NULL);
    close(party->socket);
}

static void set_up(void) {
    Arena *arena = &fixture.arena;
    static Catalogue *catalogue;
    void *bench;
    if (compile_bench_set_up(&bench) != 0 || (catalogue = catalogue_new(NULL, &(Error){0})) == NULL)
        abort();
    const Task *task = fixture.task = catalogue_find(catalogue, "relu");
    InlineRequest request = {"extension", "", test_data(arena, "programs/extension.cu").data,
                             .is_python_module = true};
    Unit extension =
        read_inline_build(arena, &request, target_find("sm_120a"), &(Findings){.arena = arena}).unit;
    Unit reference = read_task_source(arena, task, task->reference, "reference");
    Unit launcher = read_task_source(arena, task, task->baseline, "solve");
    fixture.extension = compile_bench_program(bench, arena, &extension);
    fixture.reference = compile_bench_program(bench, arena, &reference);
    fixture.launcher = compile_bench_program(bench, arena, &launcher);
    fixture.problem_script = json_parse(test_data(arena, "programs/expectation.json"), &(Error){0});
    compile_bench_tear_down(&bench);
}

/* The script's `problem` is "pytorch", "task", or "launcher" for a task's launcher that calls ATen. */
static Trial trial_of(const json_t *script) {
    static Posing posing = {"", .is_brief = true};
    static ProgramSource source = {"", "", .capability = 120};
    Text problem = json_get_text(script, "problem");
    Trial trial = {
        .pinned = {{ELEMENTS}},
        .reference = fixture.reference,
        .candidate.target = fixture.extension.target,
        .program = &source,
        .parts = json_get_bool(script, "is_sampled", false) ? JUDGE_PROFILE : JUDGE_SMALL | JUDGE_IDLE,
        .steps = STEPS,
    };
    if (text_is(problem, "launcher"))
        trial.candidate = fixture.launcher;
    trial.posing = text_is(problem, "pytorch") ? &posing : NULL;
    trial.task = trial.posing ? NULL : fixture.task;
    return trial;
}

static void check_outcome(Arena *arena, const Evidence *evidence, const Findings *findings) {
    const Finding *gap = findings_first_gap(findings);
    assert(gap == NULL || (gap->gap != GAP_NO_TASK && gap->gap != GAP_PYTORCH && gap->gap != GAP_SIZES));
    json_auto_t *written = codec_write(evidence_fields, evidence);
    assert(codec_read(arena, evidence_fields, written, &(Evidence){0}, &(Error){0}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (fixture.task == NULL)
        set_up();
    json_auto_t *script = json_parse((Text){(const char *)data, size}, &(Error){0});
    if (!json_is_object(script))
        return -1;
    Trial trial = trial_of(script);
    Party server, problem, program;
    trial.server_socket = party_start(&server, NULL);
    trial.problem_socket = party_start(&problem, fixture.problem_script);
    trial.program_socket = party_start(&program, script);

    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena, .stage = STAGE_COMPILE_EXECUTE};
    Evidence evidence;
    Error error;
    Testbed *testbed = cpu_testbed_new(trial.candidate.target->sm_count, STEPS, MEMORY_BYTES, false);
    if (!judge(testbed, &trial, &evidence, &findings, &error)) {
        print_error("%s\n", error.message);
        abort();
    }
    check_outcome(&arena, &evidence, &findings);
    cpu_testbed_free(testbed);
    party_end(&program);
    party_end(&problem);
    party_end(&server);
    return 0;
}
