/* A hash that is the same for sources that differ only in comments, spacing and the names they chose. */
#pragma once

#include "base/hash.h"
#include "validator/source/outline/outline.h"

Sha256 fingerprint_of(const Outline *outline);
