#include "validator/judge/launches.h"

enum {
    MOST_LISTED = 48
};

static bool has_same_shape(const LaunchRecord *listed, const Launch *launch) {
    return memcmp(listed->grid, launch->grid, sizeof launch->grid) == 0 &&
           memcmp(listed->block, launch->block, sizeof launch->block) == 0;
}

/* The listed launch that says most about this one, or NULL. */
static LaunchRecord *find_like(const Launches *launches, const Launch *launch) {
    LaunchRecord *best = NULL;
    for (LaunchRecord *listed = launches->items; listed < launches->items + launches->count; listed++) {
        if (strcmp(listed->symbol, launch->symbol) != 0)
            continue;
        if (has_same_shape(listed, launch))
            return listed;
        best = listed;
    }
    return best;
}

static void list(Arena *arena, Launches *launches, const Launch *launch, const LaunchCounters *counted) {
    LaunchRecord *record = ARENA_PUSH(arena, launches->items, launches->count);
    *record = (LaunchRecord){
        .kernel = arena_string(arena, text_of(ptx_plain_name(arena, launch->symbol))),
        .symbol = arena_string(arena, text_of(launch->symbol)),
        .shared_bytes = launch->shared_bytes,
        .line = launch->line,
    };
    memcpy(record->grid, launch->grid, sizeof launch->grid);
    memcpy(record->block, launch->block, sizeof launch->block);
    if (counted) {
        record->counters = ARENA_NEW(arena, LaunchCounters);
        *record->counters = *counted;
        record->counters->repeats = 0;
    }
}

void launches_add(Arena *arena, Launches *launches, const CallReport *report, const CallFacts *facts) {
    launches->total += report->launch_count;
    launches->waits += facts->reads_back;
    for (size_t i = 0; i < report->launch_count; i++) {
        const Launch *launch = &report->launches[i];
        const LaunchCounters *counted = i < facts->launch_count ? &facts->launches[i] : NULL;
        LaunchRecord *like = find_like(launches, launch);
        bool has_room = launches->count < MOST_LISTED;
        if (has_room && (counted || like == NULL))
            list(arena, launches, launch, counted);
        else if (like && like->counters)
            like->counters->repeats += extent_volume(launch->grid) / extent_volume(like->grid);
        else if (like == NULL)
            launches->unlisted++;
    }
}
