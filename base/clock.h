/* Time, for durations and deadlines. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Milliseconds on a clock that never goes back. */
double clock_ms(void);

/* Waits for the condition, as pthread_cond_wait does. False once the deadline, which may be infinite, has
 * passed. */
bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline_ms);
