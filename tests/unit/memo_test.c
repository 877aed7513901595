#include "tests/support/testing.h"

#include <pthread.h>
#include <stdatomic.h>

#include "validator/pipeline/memo.h"

static void put(Memo *memo, const char *name, Text blob) {
    Sha256 key = sha256_of(text_of(name));
    json_auto_t *body = json_string(name);
    memo_put(memo, &key, &(Message){.body = body, .blobs = {[1] = blob}});
}

static bool holds(Memo *memo, const char *name, Text blob) {
    SCOPED_ARENA(arena);
    Sha256 key = sha256_of(text_of(name));
    Message value = {0};
    bool found = memo_peek(memo, &key, &arena, &value);
    json_auto_t *body = value.body;
    return found && text_is(text_of(json_string_value(body)), name) && text_equals(value.blobs[1], blob);
}

static void the_least_recently_used_goes_first(void **state) {
    (void)state;
    static const char bytes[4000] = "blob";
    Text blob = {bytes, sizeof bytes};
    Memo *memo = memo_new(10000);
    put(memo, "first", blob);
    put(memo, "second", blob);
    assert_true(holds(memo, "first", blob));
    put(memo, "third", blob);
    assert_false(holds(memo, "second", blob));
    assert_true(holds(memo, "first", blob) && holds(memo, "third", blob));
    memo_free(memo);
}

static void small_entries_go_before_the_budget_is_spent(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Text blob = text_of("blob");
    Memo *memo = memo_new(SIZE_MAX);
    for (int i = 0; i <= MEMO_MOST_ENTRIES; i++)
        put(memo, arena_format(&arena, "%d", i), blob);
    assert_false(holds(memo, "0", blob));
    assert_true(holds(memo, "1", blob));
    memo_free(memo);
}

static atomic_int claims;

/* The first to claim gives up, so the work is claimed exactly twice. */
static void *ask(void *memo) {
    SCOPED_ARENA(arena);
    Sha256 key = sha256_of(text_of("key"));
    Message value = {0};
    if (memo_get_or_claim(memo, &key, &arena, &value))
        json_decref(value.body);
    else if (claims++ == 0)
        memo_put(memo, &key, NULL);
    else
        put(memo, "key", text_of("value"));
    return NULL;
}

static void threads_share_one_claim(void **state) {
    (void)state;
    Memo *memo = memo_new(10000);
    pthread_t threads[16];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, ask, memo);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(claims, 2);
    assert_true(holds(memo, "key", text_of("value")));
    memo_free(memo);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_recently_used_goes_first),
        cmocka_unit_test(small_entries_go_before_the_budget_is_spent),
        cmocka_unit_test(threads_share_one_claim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
