/* Waiting for results on the command line. */
#pragma once

#include "server/commands/printer.h"
#include "server/service.h"

/* Prints the candidate's result once it has one, and keeps the progress bar moving meanwhile. */
bool follow_result(Service *service, Printer *printer, int64_t number, Error *error);
