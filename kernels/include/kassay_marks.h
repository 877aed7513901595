/* How a reference that takes `Answers` tells the judge what it found in a candidate's output. This file is
 * both C and CUDA.
 *
 * The judge asks for marks through the output's KassayArgument: `address` is the candidate's output,
 * `integer` is the address of KASSAY_MARK_SHEETS zeroed KassayMarks, and `real` is 1 where no tolerance
 * applies. With an `integer` of 0, `address` is an array of Expected to be filled. */
#pragma once

enum {
    KASSAY_MARK_SHEETS = 128 /* Warps take turns over them, so that their atomics seldom meet. */
};

typedef struct {
    unsigned passed, failed;
    float largest_error, largest_expected;
} KassayMarks;
