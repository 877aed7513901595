/* A libFuzzer target for what the launcher hears from native host code. An input is a script, from which a
 * thread takes its calls, their arguments, its memory, and when to lie about an order.
 *
 * Whatever the script, the launcher must not fail, nor find a gap that would make the reward null. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kernels/native/kassay_native.h"
#include "sandbox/descriptor.h"
#include "tests/support/testing.h"
#include "validator/engine/cpu.h"
#include "validator/launcher/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MEMORY_START = 1 << 20,
    MEMORY_BYTES = 1 << 14,
    SLOT_BYTES = 64,
    KNOWN_WORDS = 32,
    BUFFER_BYTES = 256,
};

typedef struct {
    Text script;
    int socket;
    char memory[MEMORY_BYTES];
    uint64_t known[KNOWN_WORDS]; /* Addresses and handles that it has been given. */
    size_t known_count, allocated;
} Host;

static uint64_t take(Host *host, size_t size) {
    uint64_t value = 0;
    size = size < host->script.size ? size : host->script.size;
    memcpy(&value, host->script.data, size);
    host->script = text_slice(host->script, size, host->script.size);
    return value;
}

static void learn(Host *host, uint64_t word) {
    if (word >= MEMORY_START)
        host->known[host->known_count++ % KNOWN_WORDS] = word;
}

static uint64_t take_word(Host *host) {
    uint64_t choice = take(host, 1), detail = choice / 4;
    const uint64_t words[] = {detail % 9, MEMORY_START + detail * SLOT_BYTES,
                              host->known[detail % KNOWN_WORDS]};
    return choice % 4 < COUNT_OF(words) ? words[choice % 4] : take(host, detail % 8 + 1);
}

static const char *take_name(Host *host) {
    const Service *table = service_tables[take(host, 1) % service_table_count];
    size_t count = 1;
    while (table[count].name)
        count++;
    return table[take(host, 1) % count].name;
}

static KassayCall take_call(Host *host) {
    KassayCall call = {KASSAY_IDLE, {0}, {{0}}};
    if (host->script.size == 0)
        return call;
    for (uint64_t stores = take(host, 1) % 8, at = take(host, 1) * SLOT_BYTES; stores > 0; stores--, at += 8)
        memcpy(host->memory + at % MEMORY_BYTES, &(uint64_t){take_word(host)}, 8);
    if (take(host, 1) > 0)
        snprintf(call.name, sizeof call.name, "%s", take_name(host));
    for (uint64_t i = 0, count = take(host, 1) % KASSAY_CALL_ARGUMENTS; i < count; i++) {
        uint64_t size = take(host, 1);
        call.sizes[i] = (uint8_t)(size < 192 ? 8 : size - 192);
        for (size_t at = 0; at < call.sizes[i] && at < KASSAY_ARGUMENT_BYTES; at += 8)
            memcpy(call.arguments[i] + at, &(uint64_t){take_word(host)}, 8);
    }
    return call;
}

static void say(const Host *host, const void *bytes, size_t size) {
    send(host->socket, bytes, size, MSG_NOSIGNAL);
}

static void obey(Host *host, const KassayOrder *order) {
    char piece[KASSAY_PIECE_BYTES] = {0};
    uint64_t offset = order->address - MEMORY_START, answer = offset < MEMORY_BYTES;
    size_t size = answer && order->size <= MEMORY_BYTES - offset ? order->size : 0;
    if (order->verb == KASSAY_WRITE) {
        recv(host->socket, piece, order->size, MSG_WAITALL);
        memcpy(host->memory + offset % MEMORY_BYTES, piece, size);
        learn(host, *(uint64_t *)memcpy(&(uint64_t){0}, piece, sizeof(uint64_t)));
    }
    if (order->verb == KASSAY_ALLOCATE || order->verb == KASSAY_RESERVE)
        answer = take(host, 1) == UINT8_MAX ? take_word(host)
                                            : MEMORY_START + (host->allocated++ % 64 + 192) * SLOT_BYTES;
    say(host, &answer, sizeof answer);
    if (order->verb == KASSAY_READ && answer)
        say(host, memcpy(piece, host->memory + offset, size), order->size);
}

static void *play(void *context) {
    Host *host = context;
    for (;;) {
        KassayCall call = take_call(host);
        say(host, &call, sizeof call);
        KassayOrder order = {KASSAY_READ, 0, 0};
        while (order.verb > KASSAY_ENTER) {
            if (recv(host->socket, &order, sizeof order, MSG_WAITALL) != sizeof order)
                return NULL;
            if (order.verb > KASSAY_ENTER)
                obey(host, &order);
        }
        learn(host, order.address);
    }
}

static void call_twice(Testbed *testbed, const LauncherProgram *program, uint64_t buffer) {
    Launcher *launcher;
    RunStatus status = launcher_new(&testbed->engine, program, &launcher);
    for (int i = 0; i < 2 && status != RUN_BROKEN; i++) {
        CallArgument argument = {
            "y", {buffer, .rank = 1, .shape = {BUFFER_BYTES / 4}}, .bytes = BUFFER_BYTES};
        CallReport report;
        testbed->ops->begin_call(testbed, &(CallSetup){.mode = CALL_CHECKED, .most_read_back = UINT64_MAX});
        status = testbed->ops->end_call(testbed, launcher_call(launcher, &argument, 1, &report));
        status = status == RUN_BROKEN ? status : launcher_end_call(launcher);
    }
    assert(status != RUN_BROKEN);
    launcher_free(launcher);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_ARENA(arena);
    Findings findings = {.arena = &arena};
    Testbed *testbed = cpu_testbed_new(4, 100000, 64 << 20, false);
    testbed->engine.findings = &findings;
    int to_host[2], to_server[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, to_host);
    socketpair(AF_UNIX, SOCK_STREAM, 0, to_server);
    descriptor_send(to_server[1], to_host[0], &(Error){0});
    close(to_host[0]);

    Host host = {{(const char *)data, size}, to_host[1], .memory = "kernel", .known_count = 1};
    snprintf(host.memory + SLOT_BYTES, SLOT_BYTES, "variable");
    testbed->engine.ops->allocate(&testbed->engine, BUFFER_BYTES, "y", &host.known[0]);
    Text ptx = test_data(&arena, "native/outline.ptx");
    LauncherProgram program = {ptx, {.ptx = ptx}, NULL, target_find("sm_120a"), "host", to_server[0]};
    uint64_t buffer = host.known[0];
    pthread_t thread;
    pthread_create(&thread, NULL, play, &host);
    call_twice(testbed, &program, buffer);
    pthread_join(thread, NULL);

    const Finding *gap = findings_first_gap(&findings);
    assert(gap == NULL || (gap->gap != GAP_NO_TASK && gap->gap != GAP_SIZES && gap->gap != GAP_TOOLCHAIN));
    close(to_host[1]);
    close(to_server[0]);
    close(to_server[1]);
    cpu_testbed_free(testbed);
    return 0;
}
