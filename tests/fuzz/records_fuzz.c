/* A libFuzzer target for the record reader, in all its formats. Lines of examples/records.jsonl serve as
 * seeds. */
#include <assert.h>
#include <stdint.h>

#include "server/records/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum {
        MOST_DECODED_BYTES = 1 << 20
    };
    Shaping shaping = {0};
    RecordReader *reader =
        reader_of_input(input_of_text((Text){(const char *)data, size}, MOST_DECODED_BYTES), &shaping);
    for (Entry entry = {0}; reader_next(reader, &entry); entry_free(&entry)) {
        assert(entry.record_count > 0 || entry.problem.message[0]);
        for (size_t i = 0; i < entry.record_count; i++)
            assert(json_is_object(entry.records[i].fields));
    }
    reader_free(reader);
    return 0;
}
