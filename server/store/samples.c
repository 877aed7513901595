#include "server/store/samples.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 1024
};

void samples_add(Samples *samples, Sample sample) {
    if (samples->count == samples->capacity) {
        samples->capacity = samples->capacity ? 2 * samples->capacity : FIRST_CAPACITY;
        samples->items = memory_resize(samples->items, samples->capacity, sizeof sample);
    }
    samples->items[samples->count++] = sample;
}

/* A counting sort, since the rows of `problems` are numbered without gaps. */
static Sample *sorted_by_problem(const Samples *samples) {
    size_t last = 0;
    for (size_t i = 0; i < samples->count; i++)
        last = samples->items[i].problem > last ? samples->items[i].problem : last;
    size_t *starts = memory_new(last + 2, sizeof *starts);
    for (size_t i = 0; i < samples->count; i++)
        starts[samples->items[i].problem + 1]++;
    for (size_t problem = 1; problem <= last; problem++)
        starts[problem] += starts[problem - 1];
    Sample *sorted = memory_new(samples->count + 1, sizeof *sorted);
    for (size_t i = 0; i < samples->count; i++)
        sorted[starts[samples->items[i].problem]++] = samples->items[i];
    free(starts);
    return sorted;
}

/* Takes the samples of one problem. `counts`, which has a place for each group, is zero before and after. */
static Attempts add_to_groups(const Sample *begin, const Sample *end, const Thresholds *thresholds,
                              Tally *const *groups, Attempts *counts) {
    Attempts pooled = {.count = (uint32_t)(end - begin)};
    for (const Sample *sample = begin; sample < end; sample++) {
        counts[sample->group].count++;
        counts[sample->group].correct += sample->is_correct;
        pooled.correct += sample->is_correct;
    }
    for (const Sample *sample = begin; sample < end; sample++) {
        if (counts[sample->group].count > 0)
            tally_add_problem(groups[sample->group], thresholds, counts[sample->group]);
        counts[sample->group] = (Attempts){0};
    }
    return pooled;
}

void samples_finish(Samples *samples, const Thresholds *thresholds, Tally *const *groups, size_t group_count,
                    Tally *overall) {
    Sample *sorted = sorted_by_problem(samples);
    Attempts *counts = memory_new(group_count + 1, sizeof *counts);
    for (size_t start = 0, end = 0; start < samples->count; start = end) {
        while (end < samples->count && sorted[end].problem == sorted[start].problem)
            end++;
        tally_add_problem(overall, thresholds,
                          add_to_groups(sorted + start, sorted + end, thresholds, groups, counts));
    }
    free(counts);
    free(sorted);
    free(samples->items);
    *samples = (Samples){0};
}
