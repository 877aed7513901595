/* A card's answers as a gzip file: the card's name on a line, then for each probe a line with the count of
 * its results and its name, and the results. */
#include "tests/differential/answers.h"

#include <stdlib.h>
#include <zlib.h>

bool answers_save(const Probes *probes, const Answers *answers, const char *path, Error *error) {
    gzFile file = gzopen(path, "wb");
    if (file == NULL)
        return error_set_errno(error, "cannot write %s", path);
    gzprintf(file, "%s\n", answers->card);
    for (size_t i = 0; i < probes->count; i++) {
        if (answers->results[i] == NULL)
            continue;
        size_t count = probe_result_count(probes->items[i]);
        gzprintf(file, "%zu %s\n", count, probes->items[i]->name);
        gzfwrite(answers->results[i], sizeof(uint64_t), count, file);
    }
    return gzclose(file) == Z_OK || error_set(error, "cannot write %s", path);
}

static size_t index_of(const Probes *probes, Text name) {
    size_t index = 0;
    while (index < probes->count && !text_is(name, probes->items[index]->name))
        index++;
    return index;
}

bool answers_load(Arena *arena, const Probes *probes, const char *path, Answers *answers, Error *error) {
    gzFile file = gzopen(path, "rb");
    if (file == NULL)
        return error_set_errno(error, "cannot read %s", path);
    char line[512], *name;
    answers->card = arena_string(arena, text_trim(text_of(gzgets(file, line, sizeof line))));
    answers->results = ARENA_ARRAY(arena, uint64_t *, probes->count);
    while (gzgets(file, line, sizeof line)) {
        size_t count = strtoul(line, &name, 10), index = index_of(probes, text_trim(text_of(name)));
        if (count > PROBE_MOST_SLOTS * PROBE_MOST_CASES)
            break;
        uint64_t *results = ARENA_ARRAY(arena, uint64_t, count);
        if (gzfread(results, sizeof *results, count, file) != count)
            break;
        if (index < probes->count && count == probe_result_count(probes->items[index]))
            answers->results[index] = results;
    }
    gzclose(file);
    return true;
}
