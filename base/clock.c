#include "base/clock.h"

#include <math.h>
#include <time.h>

double clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline_ms) {
    if (isinf(deadline_ms))
        return pthread_cond_wait(condition, lock) == 0;
    struct timespec until = {(time_t)(deadline_ms / 1000), (long)(fmod(deadline_ms, 1000) * 1e6)};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}
