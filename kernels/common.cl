// Precedes every kernel. The host defines VECTORS (1 on a CPU) and the group's size.

// A product and a sum that fuse in one kernel and not in another would give different bits.
#pragma OPENCL FP_CONTRACT OFF

// A kernel that has lanes works in vectors already. Unless it says so, Intel's CPU compiler spends minutes
// widening it once more.
#if defined(LANES) && LANES > 1
#define OWN_VECTORS __attribute__((vec_type_hint(float8)))
#else
#define OWN_VECTORS
#endif
#define KERNEL __kernel OWN_VECTORS __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, GROUP_Z))) void
#define INLINE static inline __attribute__((always_inline))
#define OUTLINED static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

// A long job is split into launches. `origin`, every kernel's first argument, is where this one starts.
#define ITEM_X (origin.x + (int)get_global_id(0))
#define ITEM_Y (origin.y + (int)get_global_id(1))
#define ITEM_Z (origin.z + (int)get_global_id(2))

// The ROW_RUN voxels of a row that fall to this work-item: together on a CPU, where the loop becomes vector
// code, and interleaved with the group's other items on a GPU, where neighbours must read neighbours.
#if VECTORS
#define FOR_EACH_X(column, width) \
    for (int column = ITEM_X * ROW_RUN, end_ = min(column + ROW_RUN, width); column < end_; ++column)
#else
#define FOR_EACH_X(column, width)                                                                         \
    UNROLL for (int step_ = 0, column = (ITEM_X - ITEM_X % GROUP_X) * ROW_RUN + ITEM_X % GROUP_X; \
                step_ < ROW_RUN; ++step_, column += GROUP_X) if (column < width)
#endif

INLINE long row_offset(int4 size, int z, int y) {
    return ((long)z * size.y + y) * size.x;
}

INLINE void report_clipping(__global int* flag, int clipped) {
    if (clipped && flag) {
        *flag = 1;
    }
}
