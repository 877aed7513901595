/* No profiler is attached, so ranges and marks do nothing. */
#pragma once

typedef unsigned long long nvtxRangeId_t;

inline int nvtxRangePushA(const char *) {
    return 0;
}
inline int nvtxRangePop() {
    return 0;
}
inline nvtxRangeId_t nvtxRangeStartA(const char *) {
    return 0;
}
inline void nvtxRangeEnd(nvtxRangeId_t) {}
inline void nvtxMarkA(const char *) {}

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA
