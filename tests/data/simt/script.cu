// It is compiled after script.h.

__device__ void access(int action, int *word, int value, int *result) {
    if (action == READ)
        *result = *word;
    else if (action == WRITE)
        *word = value;
    else if (action == ADD)
        atomicAdd(word, value);
    else
        atomicAdd_block(word, value);
}

__device__ void use_flag(int action, int *flag, int raises) {
    if (action == RAISE) {
        atomicAdd(flag, 1);
    } else if (action == RAISE_AND_RELEASE) {
        asm volatile("red.release.gpu.add.s32 [%0], 1;" ::"l"(flag) : "memory");
    } else if (action == WAIT) {
        while (*(volatile int *)flag < raises) {
        }
    } else {
        for (int seen = 0; seen < raises;)
            asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
    }
}

__device__ void use_mbarrier(int action, unsigned long long *barrier) {
    if (action == ARRIVE_AT_MBARRIER)
        asm volatile("mbarrier.arrive.b64 _, [%0];" ::"l"(barrier) : "memory");
    else
        asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.b64 p, [%0], 0; @!p bra AGAIN; }" ::"l"(barrier) : "memory");
}

__device__ void meet(const Step &step) {
    int threads = 32 * __popc(step.warps);
    if (step.action == SYNC_LANES || step.action == SYNC_WARP)
        __syncwarp(step.lanes);
    else if (step.action == SYNC_BLOCK)
        __syncthreads();
    else if (step.waiting_warps >> (threadIdx.x / 32) & 1)
        asm volatile("barrier.sync %0, %1;" ::"r"(step.operand), "r"(threads) : "memory");
    else
        asm volatile("barrier.arrive %0, %1;" ::"r"(step.operand), "r"(threads) : "memory");
}

extern "C" __global__ void follow(const Script *script, Buffers *buffers) {
    __shared__ int shared[WORDS];
    __shared__ unsigned long long barriers[FLAGS];
    int thread = threadIdx.x;
    if (thread < WORDS)
        shared[thread] = 0;
    if (thread < FLAGS)
        asm volatile("mbarrier.init.b64 [%0], %1;" ::"l"(barriers + thread), "r"(script->arrivals[blockIdx.x][thread]) : "memory");
    __syncthreads();
    for (int i = 0; i < script->step_count; i++) {
        const Step &step = script->steps[i];
        if (step.block != blockIdx.x || !(step.warps >> (thread / 32) & step.lanes >> (thread % 32) & 1))
            continue;
        int value = 1000 * (i + 1) * (i + 1) + 1, *result = &buffers->results[blockIdx.x][thread];
        if (step.action == READ && step.operand >= WORDS)
            *result = shared[step.operand - WORDS]; // By the quick way for shared loads.
        else if (step.action <= ADD_IN_BLOCK)
            access(step.action, step.operand < WORDS ? buffers->data + step.operand : shared + step.operand - WORDS, value, result);
        else if (step.action == FENCE_BLOCK)
            __threadfence_block();
        else if (step.action == FENCE_DEVICE)
            __threadfence();
        else if (step.action <= WAIT_AND_ACQUIRE)
            use_flag(step.action, buffers->flags + step.operand, script->raises[step.operand]);
        else if (step.action <= WAIT_AT_MBARRIER)
            use_mbarrier(step.action, barriers + step.operand);
        else
            meet(step);
    }
}
