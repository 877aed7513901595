/* A libFuzzer target for the PTX parser. tests/data/ptx holds seeds. */
#include <stdint.h>

#include "tests/support/untrusted_ptx.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    untrusted_ptx_parse((Text){(const char *)data, size});
    return 0;
}
