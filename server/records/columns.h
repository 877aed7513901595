/* Undoes what pandas, polars and Arrow do to records when they keep them in columns of one type each. The
 * values that these give are new references. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* An integer for 3, 3.0 or "3", and anything else as it is. */
json_t *column_count(json_t *value);

/* Refuses text such as "2,000" or "2.000", whose meaning depends on the country. */
bool column_has_no_groups(const json_t *value, Error *error);

/* Drops the null members that pad an object to its column's shape, and makes an object of a map's list of
 * pairs. With nothing left, it gives JSON's null. */
json_t *column_structure(json_t *value, bool holds_counts);

/* The rows of what DataFrame.to_json() writes, {COLUMN: {ROW: VALUE}}. NULL for any other value. */
json_t *columns_to_rows(json_t *table);
