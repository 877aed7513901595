/* Parquet and Arrow, through pyarrow: parquet.py runs in $KASSAY_PARQUET_PYTHON, or else python3, and
 * converts to and from JSON Lines. So nothing of it is needed to build kassay, or until a Parquet file is
 * met. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct Parquet Parquet;

/* Both fail at once when Python or pyarrow is missing. `columns` is a JSON object of names and types. `file`
 * is borrowed, and must be seekable. */
Parquet *parquet_writer(const char *columns, Error *error);
Parquet *parquet_reader(int file, Error *error);
void parquet_free(Parquet *parquet);

/* Gives a writer JSON Lines, and appends whatever part of the file is ready. */
bool parquet_write(Parquet *parquet, Text lines, Buffer *out, Error *error);

/* Where a reader's JSON Lines come out. */
int parquet_output(const Parquet *parquet);

/* Appends the rest of the output, and tells whether all of it is good. */
bool parquet_finish(Parquet *parquet, Buffer *out, Error *error);

/* Whether a file that starts so is for parquet_reader: Parquet, Feather or a stream of Arrow. */
bool parquet_recognises(Text start);
