#pragma once

#include "server/records/parquet.h"
