/* Turns a nursery into the PyTorch lane's: a Python that has imported torch, and forks confined workers. */
#pragma once

#include "base/error.h"

/* Unpacks the lane's files into `folder`, which the new program removes when it ends, and replaces this
 * process. It returns only for a failure. */
bool become_python(const char *interpreter, const char *folder, const char *toolkit_root, Error *error);
