/* A small parallel program as data: race_property_test.c writes it, and the kernel in script.cu follows it. */

enum {
    BLOCKS = 3,
    WARPS = 3,
    LANES = 3, /* Those of each warp that act. The others only come to barriers. */
    WORDS = 3, /* Of data in global memory, and as many in shared memory. */
    FLAGS = 12,
    MOST_STEPS = 80,
};

typedef enum {
    READ, /* These four take a word: a global one, or from WORDS on a shared one. */
    WRITE,
    ADD,
    ADD_IN_BLOCK,
    FENCE_BLOCK,
    FENCE_DEVICE,
    RAISE, /* These four take a flag. A wait is for all who ever raise it. */
    RAISE_AND_RELEASE,
    WAIT,
    WAIT_AND_ACQUIRE,
    ARRIVE_AT_MBARRIER, /* These two take one of the block's mbarriers. */
    WAIT_AT_MBARRIER,
    SYNC_LANES,
    SYNC_WARP,
    SYNC_BLOCK,
    NAMED_BARRIER, /* It takes a barrier's number. */
    ACTION_COUNT,
} Action;

typedef struct {
    int action, block;
    unsigned warps, lanes; /* Who acts, one bit each. */
    int operand;
    unsigned waiting_warps; /* At a named barrier. The others only arrive. */
} Step;

typedef struct {
    int step_count;
    Step steps[MOST_STEPS];
    int raises[FLAGS], arrivals[BLOCKS][FLAGS];
} Script;

typedef struct {
    int data[WORDS], flags[FLAGS], results[BLOCKS][WARPS * 32];
} Buffers;
