/* What atomics have in common with loads and stores. */
#pragma once

#include "validator/simt/decode/decoder.h"
#include "validator/simt/instructions/request.h"

/* The space, vector length and ordering, and the address as the op's first input. */
bool decode_access(Decoder *decoder, Op *op, const PtxOperand *address);

/* Gives each output its element of the request's bytes, and its taint. */
void load_outputs(Machine *machine, const Op *op, const Request *request);

/* For a read, now in the first output, that may be waiting for another thread. */
void note_polls(Machine *machine, const Op *op, const Request *request);
