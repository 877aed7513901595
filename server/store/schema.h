/* Version N of the schema is what the first N files of migrations/ make. Private to the store. */
#pragma once

#include "server/store/sql.h"

/* Fails for another program's database and for a newer kassay's. An empty one passes when `may_be_empty`. */
bool schema_check(Connection *connection, bool may_be_empty, Error *error);

bool schema_is_current(Connection *connection);

/* Runs the migrations that the database lacks, within the caller's transaction. */
void schema_migrate(Connection *connection);
