/* A dataset's card: Markdown, under the YAML header by which Hugging Face finds its files and their types. */
#pragma once

#include "server/datasets/kinds.h"

void card_write(Buffer *card, const DatasetKind *kind, const json_t *manifest);
