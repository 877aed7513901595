/* The names that stored results have, for menus of filters. No candidate is scanned for them. */
#pragma once

#include <jansson.h>

#include "server/store/store.h"

/* The Labels of schema/openapi.json. */
json_t *store_labels(Store *store, Error *error);
