/* Every function that kassay looks up, unless card.c has it. */
#include "tests/idle_driver/idle_driver.h"

#include "validator/engine/gpu/driver.h"

#define SPELLING(name) #name
#define DEFAULT_FUNCTION(name)                                                                               \
    CUresult default_##name(void) __asm__(SPELLING(name)) __attribute__((weak));                             \
    CUresult default_##name(void) {                                                                          \
        return card_status();                                                                                \
    }

DRIVER_FUNCTIONS(DEFAULT_FUNCTION)
