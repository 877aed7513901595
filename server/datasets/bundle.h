/* A dataset on the disk: its file, or its train and test files, with a card and a manifest beside them. */
#pragma once

#include "server/datasets/export.h"

/* What the manifest's `format` says. */
#define MANIFEST_FORMAT "kassay-dataset-1"

/* Writes `path`, or for a split STEM.train.ENDING and STEM.test.ENDING; then PATH.card.md and
 * PATH.manifest.json. Earlier files are replaced only once all the new ones are whole. `selection` tells the
 * reader how the rows were chosen. Gives the manifest. */
json_t *bundle_write(Export *dataset, const ExportOptions *options, const json_t *selection, const char *path,
                     Error *error);

/* The `sha256` and `bytes` of a file, as a manifest has them. */
json_t *bundle_measure(const char *path, Error *error);
