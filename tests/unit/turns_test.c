/* Who gets a card when. No call here waits, so each state is known. */
#include "tests/support/testing.h"
#include "validator/pipeline/turns.h"

#define SMALL 0.05

static void join(Turns *turns, Turn *turn, double memory, int64_t problem) {
    *turn = (Turn){.memory = memory, .problem = problem};
    turns_join(turns, turn);
}

static void nobody_is_timed_while_another_checks_or_is_timed(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn first, second, third, late;
    join(turns, &first, SMALL, 1);
    join(turns, &second, SMALL, 2);
    join(turns, &third, SMALL, 3);
    assert_true(first.state == TURN_CHECKING && third.state == TURN_CHECKING && third.seat == 2);
    turns_pause(turns, &first);
    turns_pause(turns, &second);
    join(turns, &late, SMALL, 4);
    assert_true(first.state == TURN_PAUSED && second.state == TURN_PAUSED && late.state == TURN_WAITING);
    turns_leave(turns, &third, false);
    assert_true(first.state == TURN_ALONE && second.state == TURN_PAUSED);
    turns_leave(turns, &first, false);
    assert_true(second.state == TURN_ALONE && late.state == TURN_WAITING);
    turns_leave(turns, &second, false);
    assert_int_equal(late.state, TURN_CHECKING);
    assert_true(first.had_company && third.had_company && !late.had_company);
    turns_free(turns);
}

static void one_that_cannot_share_has_the_card_alone(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn before, solitary, after;
    join(turns, &before, SMALL, 1);
    join(turns, &solitary, 0, 2);
    assert_int_equal(solitary.state, TURN_WAITING);
    turns_leave(turns, &before, false);
    join(turns, &after, SMALL, 3);
    assert_true(solitary.state == TURN_ALONE && solitary.seat == 0 && after.state == TURN_WAITING);
    turns_free(turns);
}

static size_t count_admitted(size_t seats, double memory, bool is_one_problem) {
    Turns *turns = turns_new(1, seats);
    Turn all[2 * MOST_SEATS];
    size_t admitted = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        join(turns, &all[i], memory, is_one_problem ? 0 : (int64_t)i);
        admitted += all[i].state == TURN_CHECKING;
    }
    assert_int_equal(turns_count(turns), COUNT_OF(all));
    turns_free(turns);
    return admitted;
}

static void a_batch_keeps_within_seats_and_memory(void **state) {
    (void)state;
    assert_int_equal(count_admitted(MOST_SEATS, SMALL, false), MOST_SEATS);
    assert_int_equal(count_admitted(1, SMALL, false), 1);
    assert_int_equal(count_admitted(MOST_SEATS, 0.25, false), 2);
    assert_int_equal(count_admitted(MOST_SEATS, 1.5, false), 1);
    assert_int_equal(count_admitted(MOST_SEATS, SMALL, true), MOST_SEATS_OF_PROBLEM);
}

static void a_run_of_failures_does_not_starve_the_first_in_line(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn failing[4 * MOST_SEATS], solitary;
    join(turns, &failing[0], SMALL, 0);
    join(turns, &solitary, 0, 0);
    for (size_t i = 1; i < COUNT_OF(failing) && solitary.state == TURN_WAITING; i++) {
        join(turns, &failing[i], SMALL, (int64_t)i);
        turns_leave(turns, &failing[i - 1], false);
    }
    assert_int_equal(solitary.state, TURN_ALONE);
    turns_free(turns);
}

static void only_the_urgent_pass_an_urgent_one(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn running, earlier, later, urgent = {.is_urgent = true};
    join(turns, &running, SMALL, 1);
    join(turns, &earlier, 0, 2);
    turns_join(turns, &urgent);
    join(turns, &later, SMALL, 3);
    assert_int_equal(later.state, TURN_WAITING);
    turns_leave(turns, &running, false);
    assert_true(urgent.state == TURN_ALONE && earlier.state == TURN_WAITING);
    turns_free(turns);
}

static void an_empty_card_comes_before_a_shared_one(void **state) {
    (void)state;
    Turns *turns = turns_new(2, MOST_SEATS);
    Turn first, second;
    join(turns, &first, SMALL, 1);
    join(turns, &second, SMALL, 2);
    assert_true(second.state == TURN_CHECKING && second.card != first.card && !second.had_company);
    turns_free(turns);
}

static void a_card_is_lost_only_by_one_that_had_it_alone(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn first, second, solitary, waiting;
    join(turns, &first, SMALL, 1);
    join(turns, &second, SMALL, 2);
    turns_leave(turns, &first, true);
    turns_leave(turns, &second, true);
    assert_false(turns_use(turns, 0).is_lost);
    join(turns, &solitary, 0, 3);
    join(turns, &waiting, SMALL, 4);
    turns_leave(turns, &solitary, true);
    assert_true(turns_use(turns, 0).is_lost);
    assert_false(turns_await(turns, &waiting));
    turns_free(turns);
}

static void one_that_was_sent_ahead_follows_in_the_same_seat(void **state) {
    (void)state;
    Turns *turns = turns_new(1, MOST_SEATS);
    Turn running, ahead = {.can_be_sent_ahead = true}, urgent = {.is_urgent = true};
    join(turns, &running, 0, 0);
    assert_null(turns_choose_next(turns, &running));
    turns_join(turns, &ahead);
    assert_ptr_equal(turns_choose_next(turns, &running), &ahead);
    turns_join(turns, &urgent);
    turns_leave(turns, &running, false);
    assert_true(ahead.state == TURN_ALONE && ahead.seat == running.seat && urgent.state == TURN_WAITING);
    turns_free(turns);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nobody_is_timed_while_another_checks_or_is_timed),
        cmocka_unit_test(one_that_cannot_share_has_the_card_alone),
        cmocka_unit_test(a_batch_keeps_within_seats_and_memory),
        cmocka_unit_test(a_run_of_failures_does_not_starve_the_first_in_line),
        cmocka_unit_test(only_the_urgent_pass_an_urgent_one),
        cmocka_unit_test(an_empty_card_comes_before_a_shared_one),
        cmocka_unit_test(a_card_is_lost_only_by_one_that_had_it_alone),
        cmocka_unit_test(one_that_was_sent_ahead_follows_in_the_same_seat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
