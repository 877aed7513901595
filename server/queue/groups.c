#include "server/queue/groups.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/table.h"

enum {
    /* Past this, all are forgotten at the next quiet moment. */
    MOST_GROUPS = 1 << 17
};

typedef struct {
    int64_t begun, ended;
    bool has_shown[SAMPLE_OUTCOME_COUNT];
} Group;

struct Groups {
    pthread_mutex_t lock;
    pthread_cond_t sample_ended;
    Arena arena;
    Table by_key;
    size_t users; /* Samples in flight, and threads that wait for them. */
};

Groups *groups_new(void) {
    Groups *groups = memory_new(1, sizeof *groups);
    groups->by_key.arena = &groups->arena;
    pthread_mutex_init(&groups->lock, NULL);
    pthread_cond_init(&groups->sample_ended, NULL);
    return groups;
}

void groups_free(Groups *groups) {
    if (groups)
        arena_free(&groups->arena);
    free(groups);
}

Sha256 group_key(const json_t *record) {
    static const char *const fields[] = {"task", "reference", "sizes", "precision", "target", "launch"};
    json_auto_t *problem = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(problem, fields[i], json_object_get(record, fields[i]));
    if (json_object_get(record, "task") == NULL && json_object_get(record, "reference") == NULL)
        json_object_set(problem, "prompt", json_object_get(record, "prompt"));
    SCOPED_BUFFER(text);
    json_append(&text, problem);
    return sha256_of(buffer_text(&text));
}

static Group *find_or_add(Groups *groups, const Sha256 *key) {
    Group *group = table_get(&groups->by_key, 0, text_of(key->hex));
    if (group == NULL) {
        group = ARENA_NEW(&groups->arena, Group);
        table_set(&groups->by_key, 0, arena_text(&groups->arena, text_of(key->hex)), group);
    }
    return group;
}

void groups_begin(Groups *groups, const Sha256 *key) {
    pthread_mutex_lock(&groups->lock);
    if (groups->users++ == 0 && groups->by_key.count > MOST_GROUPS) {
        arena_free(&groups->arena);
        groups->by_key = (Table){.arena = &groups->arena};
    }
    find_or_add(groups, key)->begun++;
    pthread_mutex_unlock(&groups->lock);
}

void groups_end(Groups *groups, const Sha256 *key, SampleOutcome outcome) {
    pthread_mutex_lock(&groups->lock);
    Group *group = find_or_add(groups, key);
    group->ended++;
    group->has_shown[outcome] = true;
    groups->users--;
    pthread_cond_broadcast(&groups->sample_ended);
    pthread_mutex_unlock(&groups->lock);
}

bool groups_is_broken(Groups *groups, const Sha256 *key, double deadline_ms) {
    pthread_mutex_lock(&groups->lock);
    const Group *group = find_or_add(groups, key);
    const bool *has_shown = group->has_shown;
    /* Samples that begin later are not waited for, since there may be no end to them. */
    int64_t begun = group->begun;
    groups->users++;
    while (!has_shown[SAMPLE_CORRECT] && group->ended < begun &&
           clock_wait_until(&groups->sample_ended, &groups->lock, deadline_ms)) {
    }
    groups->users--;
    bool is_broken = !has_shown[SAMPLE_CORRECT] &&
                     (has_shown[SAMPLE_UNJUDGED] || (has_shown[SAMPLE_FAULT] && !has_shown[SAMPLE_RAN]));
    pthread_mutex_unlock(&groups->lock);
    return is_broken;
}
