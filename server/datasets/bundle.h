/* A dataset on the disk: its file, or its train and test files, with a card and a manifest beside them. */
#pragma once

#include "server/datasets/export.h"

/* What the manifest's `format` says. */
#define MANIFEST_FORMAT "kassay-dataset-1"

typedef struct {
    const char *path;
    const char *const *inputs; /* The files that must not be replaced, and then NULL. */
    const json_t *selection;   /* Tells the reader how the rows were chosen. */
} BundleRequest;

/* Writes `path`, or for a split STEM.train.ENDING and STEM.test.ENDING; then PATH.card.md and
 * PATH.manifest.json. Earlier files are replaced only once all the new ones are whole, and a dataset without
 * rows is a failure. Gives the manifest. */
json_t *bundle_write(Export *dataset, const ExportOptions *options, const BundleRequest *request,
                     Error *error);

/* The `sha256` and `bytes` of a file, as a manifest has them. */
json_t *bundle_measure(const char *path, Error *error);
