/* What every unit test includes: cmocka with the headers that it needs first, and the test data. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"

/* The exit status of a program that cannot run here, such as a GPU test without a card. */
enum {
    TEST_SKIPPED = 77
};

/* The contents of tests/data/NAME. Fails the test when the file is missing. */
Text test_data(Arena *arena, const char *name);
