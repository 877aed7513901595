/* The whole stand-in library, which is what <bits/stdc++.h> and PyTorch's headers bring in. */
#pragma once

#include "std/cassert.h"
#include "std/chrono.h"
#include "std/functional.h"
#include "std/iostream.h"
#include "std/memory.h"
#include "std/mutex.h"
#include "std/optional.h"
#include "std/random.h"
