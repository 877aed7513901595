/* The CPU engine's copies of Python's tensors. A storage keeps its copy from call to call, so a pointer that
 * host code keeps stays good. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/pytorch/extensions/calls.h"

typedef struct {
    uint64_t held, placed, bytes; /* Its address in Python, and in the engine. */
    bool is_made_up;
} Mirror;

/* Set all but the list. */
typedef struct {
    Testbed *testbed;
    Engine *python;
    /* For a sample, large tensors of reals are made up, since only a few of their pages are touched. */
    bool makes_up_data;
    Arena arena;
    Mirror *items;
    size_t count;
} Mirrors;

/* Sets the call's `placed`. RUN_UNCOVERED when the engine has no room. */
RunStatus mirrors_fetch(Mirrors *mirrors, Call *call);

/* Hands Python what the call changed and returned, and turns the returned tensors' addresses into Python's.
 */
RunStatus mirrors_return(Mirrors *mirrors, Call *call);
