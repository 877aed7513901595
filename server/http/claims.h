/* The idempotency keys of the requests that are being stored right now. A retry that overtakes the first
 * attempt waits here, and then finds what that stored. */
#pragma once

typedef struct Claims Claims;

Claims *claims_new(void);
void claims_free(Claims *claims);

/* Both do nothing for NULL. */
void claims_take(Claims *claims, const char *key);
void claims_release(Claims *claims, const char *key);
