/* Who is let in. */
#pragma once

#include "server/http/request.h"

/* Sets the request's `access`, and gives a refusal unless that is enough and the request may come from where
 * it does. `tokens` is NULL for a server that asks for none. */
Reply guard_request(Request *request, Tokens *tokens, Access needed);
