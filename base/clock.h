/* Time, for durations and deadlines. */
#pragma once

/* Milliseconds on a clock that never goes back. */
double clock_ms(void);
