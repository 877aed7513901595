/* A row of `outcomes`, made ready for counting. */
#pragma once

#include "base/arena.h"
#include "server/store/sql.h"
#include "validator/verdict/findings.h"

/* A candidate's tier, or its status when it has none. */
typedef enum {
    STANDING_GOLD,
    STANDING_REPAIR,
    STANDING_REJECT,
    STANDING_UNVERIFIED,
    STANDING_QUEUED,
    STANDING_ERROR,
    STANDING_CANCELLED,
    STANDING_COUNT,
} Standing;

enum {
    STAGE_STATUS_COUNT = 4
};

extern const char *const standing_names[STANDING_COUNT];
extern const char *const stage_status_names[STAGE_STATUS_COUNT];

typedef struct {
    const char *name;
    bool is_reason; /* An unverified reason, and otherwise the code of a finding. */
} Code;

/* The codes that were met so far, which go by their index. Set `arena`, and it is ready. */
typedef struct {
    Arena *arena;
    Code *items;
    size_t count;
} Codes;

typedef struct {
    Standing standing;
    bool is_correct;
    bool is_provisional, is_provisionally_correct;
    int stages[STAGE_COUNT]; /* Indexes of stage_status_names, or -1 for none. */
    size_t *codes;
    size_t code_count;
} Outcome;

/* It lies in the codes' arena. */
Outcome *outcome_read(Connection *connection, int64_t key, Codes *codes);
