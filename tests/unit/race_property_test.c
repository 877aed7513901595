/* Compares the race detector with plain vector clocks, on random programs. Each program tries to order its
 * accesses by chains of synchronisation, from which links go missing at random. It keeps the accesses that
 * the clocks find ordered, and may end with one that they do not. Every wait is for all who raise its flag,
 * so the order does not depend on the schedule. */
#include <string.h>

#include "base/random.h"
#include "tests/data/simt/script.h"
#include "tests/support/compile_cases.h"
#include "tests/support/testing.h"
#include "validator/simt/simt.h"

enum {
    PROGRAMS = 4000,
    THREADS = BLOCKS * WARPS * LANES,
    LONGEST_CHAIN = 16, /* In steps, through one other thread. */
    EVERY_LANE = -1,
    EVERY_WARP = (1 << WARPS) - 1,
};

typedef enum {
    NEAR, /* Within a block. */
    FAR,
    REACH_COUNT
} Reach;

/* For each thread, how many steps of the program are known. */
typedef struct {
    int of[THREADS];
} Vector;

typedef struct {
    Vector known, seen[REACH_COUNT], fenced[REACH_COUNT];
} Thread;

typedef struct {
    Script script;
    uint64_t seed;
    Thread threads[THREADS];
    Vector near_flags[FLAGS][BLOCKS], far_flags[FLAGS], mbarriers[BLOCKS][FLAGS];
    int flag_count, named_barrier_count;
} Program;

/* The plain detector. */

static int thread_number(int block, int warp, int lane) {
    return (block * WARPS + warp) * LANES + lane;
}

static int block_of(int thread) {
    return thread / LANES / WARPS;
}

static unsigned warp_bit(int thread) {
    return 1U << (thread / LANES % WARPS);
}

static unsigned lane_bit(int thread) {
    return 1U << (thread % LANES);
}

static bool acts_in(const Step *step, int thread) {
    return step->block == block_of(thread) && (step->warps & warp_bit(thread)) &&
           (step->lanes & lane_bit(thread));
}

static int first_actor(const Step *step) {
    return thread_number(step->block, __builtin_ctz(step->warps), __builtin_ctz(step->lanes));
}

static void join(Vector *vector, const Vector *other) {
    for (int i = 0; i < THREADS; i++)
        if (other->of[i] > vector->of[i])
            vector->of[i] = other->of[i];
}

static void meet(Program *program, const Step *step) {
    Thread all = {0};
    for (int i = 0; i < THREADS; i++) {
        const Thread *thread = &program->threads[i];
        for (Reach reach = NEAR; reach < REACH_COUNT && acts_in(step, i); reach++) {
            join(&all.known, &thread->known);
            join(&all.seen[reach], &thread->seen[reach]);
            join(&all.fenced[reach], &thread->fenced[reach]);
        }
    }
    for (int i = 0; i < THREADS; i++)
        if (acts_in(step, i) && (step->action != NAMED_BARRIER || (step->waiting_warps & warp_bit(i))))
            program->threads[i] = all;
}

static void fence(Thread *thread, Reach widest) {
    for (Reach reach = NEAR; reach <= widest; reach++)
        join(&thread->known, &thread->seen[reach]);
    for (Reach reach = NEAR; reach <= widest; reach++)
        thread->fenced[reach] = thread->known;
}

static void use_flag(Program *program, const Step *step, Thread *thread) {
    Vector *flag[] = {&program->near_flags[step->operand][step->block], &program->far_flags[step->operand]};
    for (Reach reach = NEAR; reach < REACH_COUNT; reach++) {
        if (step->action == RAISE || step->action == RAISE_AND_RELEASE)
            join(flag[reach], step->action == RAISE ? &thread->fenced[reach] : &thread->known);
        else
            join(step->action == WAIT ? &thread->seen[reach] : &thread->known, flag[reach]);
    }
    program->script.raises[step->operand] += step->action <= RAISE_AND_RELEASE;
}

static void act(Program *program, const Step *step, int number) {
    Thread *thread = &program->threads[number];
    thread->known.of[number] = program->script.step_count;
    if (step->action == FENCE_BLOCK || step->action == FENCE_DEVICE) {
        fence(thread, step->action == FENCE_BLOCK ? NEAR : FAR);
    } else if (step->action >= RAISE && step->action <= WAIT_AND_ACQUIRE) {
        use_flag(program, step, thread);
    } else if (step->action == ARRIVE_AT_MBARRIER) {
        join(&program->mbarriers[step->block][step->operand], &thread->known);
        program->script.arrivals[step->block][step->operand]++;
    } else if (step->action == WAIT_AT_MBARRIER) {
        join(&thread->known, &program->mbarriers[step->block][step->operand]);
    }
}

static void append(Program *program, Step step) {
    assert_true(program->script.step_count < MOST_STEPS);
    program->script.steps[program->script.step_count++] = step;
    for (int i = 0; i < THREADS; i++)
        if (acts_in(&step, i))
            act(program, &step, i);
    if (step.action >= SYNC_LANES)
        meet(program, &step);
}

static bool share_a_word(const Step *earlier, const Step *later) {
    return earlier->action <= ADD_IN_BLOCK && earlier->operand == later->operand &&
           (later->operand < WORDS || earlier->block == later->block);
}

static bool conflict(const Step *earlier, const Step *later) {
    if (earlier->action >= ADD && later->action >= ADD)
        return earlier->block != later->block &&
               (earlier->action == ADD_IN_BLOCK || later->action == ADD_IN_BLOCK);
    return earlier->action != READ || later->action != READ;
}

/* A write needs no fence after the flag, and a read does. */
static bool is_ordered(const Program *program, int index, const Step *access) {
    const Thread *thread = &program->threads[first_actor(access)];
    int other = first_actor(&program->script.steps[index]);
    bool is_seen = thread->seen[NEAR].of[other] > index || thread->seen[FAR].of[other] > index;
    return thread->known.of[other] > index || (is_seen && access->action != READ);
}

/* The latest access that this one would race with, back to the word's last write; or NULL. */
static const Step *find_rival(const Program *program, const Step *access) {
    for (int i = program->script.step_count; i-- > 0;) {
        const Step *earlier = &program->script.steps[i];
        if (!share_a_word(earlier, access))
            continue;
        if (conflict(earlier, access) && !is_ordered(program, i, access))
            return earlier;
        if (earlier->action == WRITE)
            break;
    }
    return NULL;
}

/* The generator. */

static int draw(Program *program, int count) {
    return (int)(random_next(&program->seed) % (uint64_t)count);
}

static Step step_by(int thread, Action action, int operand) {
    return (Step){action, block_of(thread), warp_bit(thread), lane_bit(thread), operand, 0};
}

static int draw_thread_near(Program *program, int thread) {
    const int group_sizes[] = {LANES, LANES * WARPS, THREADS};
    int size = group_sizes[draw(program, COUNT_OF(group_sizes))];
    return thread - thread % size + draw(program, size);
}

/* Some barrier that both might come to. */
static void add_meeting(Program *program, int giver, int taker) {
    Step step = step_by(giver, SYNC_LANES + draw(program, ACTION_COUNT - SYNC_LANES), 0);
    step.lanes = step.action == SYNC_LANES ? step.lanes | lane_bit(taker) : (unsigned)EVERY_LANE;
    if (step.action == SYNC_BLOCK)
        step.warps = EVERY_WARP;
    if (step.action == NAMED_BARRIER) {
        if (program->named_barrier_count == 15)
            return;
        step.operand = ++program->named_barrier_count;
        step.warps |= warp_bit(taker);
        step.waiting_warps =
            draw(program, 4) ? warp_bit(taker) | (step.warps & -draw(program, 2)) : warp_bit(giver);
    }
    append(program, step);
}

/* By one thread, or by its whole warp. */
static void add_fence(Program *program, int thread) {
    Step step = step_by(thread, draw(program, 4) ? FENCE_DEVICE : FENCE_BLOCK, 0);
    step.lanes = draw(program, 3) ? step.lanes : (unsigned)EVERY_LANE;
    if (draw(program, 6))
        append(program, step);
}

/* Mostly the thread itself; otherwise a neighbour, which it may meet first. */
static int draw_deputy(Program *program, int thread) {
    return draw(program, 3) ? thread : thread - thread % (LANES * WARPS) + draw(program, LANES * WARPS);
}

static void add_handover(Program *program, int giver, int taker) {
    int flag = program->flag_count++, signaller = draw_deputy(program, giver),
        waiter = draw_deputy(program, taker);
    bool by_mbarrier = block_of(giver) == block_of(taker) && draw(program, 2);
    add_fence(program, giver);
    if (signaller != giver)
        add_meeting(program, giver, signaller);
    append(program, step_by(signaller, by_mbarrier ? ARRIVE_AT_MBARRIER : RAISE + draw(program, 2), flag));
    if (!by_mbarrier && draw(program, 2))
        append(program, step_by(draw(program, THREADS), RAISE + draw(program, 2), flag));
    append(program, step_by(waiter, by_mbarrier ? WAIT_AT_MBARRIER : WAIT + draw(program, 2), flag));
    if (waiter != taker)
        add_meeting(program, waiter, taker);
    add_fence(program, taker);
}

static void add_link(Program *program, int giver, int taker) {
    if (block_of(giver) == block_of(taker) && draw(program, 2))
        add_meeting(program, giver, taker);
    else if (program->flag_count < FLAGS)
        add_handover(program, giver, taker);
}

static void add_chain(Program *program, int giver, int taker) {
    int middle = draw(program, 3) ? giver : draw_thread_near(program, taker);
    if (middle != giver)
        add_link(program, giver, middle);
    add_link(program, middle, taker);
}

/* Writes that race in shared memory are reported only if a read meets them. */
static bool is_sure_race(const Step *rival, const Step *access) {
    return access->operand < WORDS || access->action != WRITE || rival->action != WRITE;
}

/* Says whether the program has a race. */
static bool generate(Program *program) {
    const Action actions[] = {READ, READ, READ, WRITE, WRITE, ADD, ADD, ADD_IN_BLOCK};
    bool wants_race = draw(program, 2);
    int thread = 0, words = 1 + draw(program, WORDS), first_word = draw(program, 2 * WORDS - words + 1);
    while (program->script.step_count + LONGEST_CHAIN < MOST_STEPS) {
        thread = draw_thread_near(program, thread);
        Step access =
            step_by(thread, actions[draw(program, COUNT_OF(actions))], first_word + draw(program, words));
        const Step *rival = find_rival(program, &access);
        if (rival) {
            add_chain(program, first_actor(rival), thread);
            rival = find_rival(program, &access);
        }
        bool races = rival && wants_race && is_sure_race(rival, &access) && draw(program, 3) == 0;
        if (rival == NULL || races)
            append(program, access);
        if (races)
            return true;
    }
    return false;
}

/* The comparison. */

static void print_script(const Script *script) {
    for (const Step *step = script->steps; step < script->steps + script->step_count; step++)
        print_error("action %2d operand %2d: block %d warps %x lanes %x waiting %x\n", step->action,
                    step->operand, step->block, step->warps, step->lanes, step->waiting_warps);
}

static const Finding *run(Arena *arena, SimtProgram *kernels, SimtMemory *memory, SimtLaunch launch,
                          const Script *script) {
    uint64_t addresses[] = {simt_allocate(memory, &(SimtRegion){"script", sizeof *script, .read_only = true}),
                            simt_allocate(memory, &(SimtRegion){"buffers", .size = sizeof(Buffers)})};
    assert_true(simt_write(memory, addresses[0], script, sizeof *script));
    assert_true(simt_write(memory, addresses[1], &(Buffers){0}, sizeof(Buffers)));
    launch.parameters = (Text){(const char *)addresses, sizeof addresses};
    Findings findings = {.arena = arena};
    uint64_t steps = 10000000;
    assert_int_not_equal(simt_launch(kernels, &launch, &steps, NULL, &findings), SIMT_OUT_OF_STEPS);
    assert_true(simt_release(memory, addresses[0]) && simt_release(memory, addresses[1]));
    return findings.count > 0 ? findings.items : NULL;
}

static bool is_about_order(const Finding *finding) {
    return strcmp(finding->code, "race") == 0 || strcmp(finding->code, "undefined_behaviour") == 0;
}

static void agrees_with_plain_vector_clocks(void **state) {
    SCOPED_ARENA(arena);
    const char *source =
        arena_format(&arena, "%s%s", arena_string(&arena, test_data(&arena, "simt/script.h")),
                     arena_string(&arena, test_data(&arena, "simt/script.cu")));
    Compiled compiled = compile_bench_run(*state, &arena, &(Unit){.source = text_of(source)});
    assert_string_equal(compiled_outcome(&compiled), "none");
    Error error;
    const PtxModule *module = ptx_parse(&arena, compiled.translation.device_ptx, &error);
    SimtMemory *memory = simt_memory_new(SIMT_DEVICE_MEMORY, 64 << 20);
    SimtProgram *kernels = simt_program_new(module, memory, &error);
    SimtLaunch launch = {ptx_find_function(module, "follow"), .grid = {BLOCKS, 1, 1},
                         .block = {32 * WARPS, 1, 1}};
    int racy = 0;
    for (int seed = 0; seed < PROGRAMS; seed++) {
        Program program = {.seed = (uint64_t)seed};
        bool has_race = generate(&program);
        const Finding *finding = run(&arena, kernels, memory, launch, &program.script);
        racy += has_race;
        if (finding ? has_race && is_about_order(finding) : !has_race)
            continue;
        print_script(&program.script);
        fail_msg("seed %d: %s", seed,
                 finding ? finding->message : "its last step races, and nothing was found");
    }
    assert_in_range(racy, PROGRAMS / 4, PROGRAMS / 2);
    simt_program_free(kernels);
    simt_memory_free(memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_plain_vector_clocks)};
    return cmocka_run_group_tests(tests, compile_bench_set_up, compile_bench_tear_down);
}
