/* A driver whose one card accepts all work and does none. The card is lost while the file "lost" exists in
 * the working directory, which even a confined worker can ask. */
#pragma once

#include <cuda.h>

CUresult card_status(void);
