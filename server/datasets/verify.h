/* Checking stored bytes against their SHA-256s. That finds damage and careless edits. It does not find an
 * edit that renewed the hashes too, for nothing is signed. */
#pragma once

#include <jansson.h>

#include "server/datasets/progress.h"
#include "server/store/query.h"

/* Appends a sentence to `faults` for each file that is not as the manifest says. */
bool verify_manifest(const char *path, json_t *faults, int64_t *file_count, Error *error);

/* SQLite's own check, and then each matching candidate's prompt, response, sources and PTX. Gives the
 * Verification of schema/openapi.json. */
json_t *verify_store(Store *store, const Filter *filter, Progress progress, Error *error);
