/* Comes before every source that nvcc builds, and declares nothing that nvcc would not. */
#pragma once

#include "kassay_entry.h"
#include "kassay_host.h"
