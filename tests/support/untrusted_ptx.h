/* What must hold for any bytes that are taken for PTX. The fuzz targets and the seeded tests share it. Each
 * function ends the process when a promise is broken. */
#pragma once

#include "base/text.h"

/* Whether it parsed. Every index of the tree is in range, and every instruction is safe to decode. */
bool untrusted_ptx_parse(Text text);

/* Whether a kernel of it ran to its end. Every run stops within its budget, and a fault has a finding. */
bool untrusted_ptx_run(Text text);
