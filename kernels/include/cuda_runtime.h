/* What this header declares is in every source already. */
#pragma once

#include "kassay_runtime.h"
