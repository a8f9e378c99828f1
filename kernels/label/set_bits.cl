// FOR_EACH_X for the voxels that are set in a row of label/pack.cl. The others become 0 in `out`, which on a CPU
// takes a few vector stores for each word.
#if VECTORS
INLINE uint clear_word(__global uint* out, int count, uint set) {
    if (count >= 32) {
        vstore16((uint16)0, 0, out);
        vstore16((uint16)0, 1, out);
    } else {
        for (int x = 0; x < count; ++x) {
            out[x] = 0;
        }
    }
    return set;
}

#define FOR_EACH_SET_X(column, width, bits, out)                                                                \
    for (int first_ = ITEM_X * ROW_RUN, end_ = min(first_ + ROW_RUN, width), column; first_ < end_; first_ += 32) \
        for (uint left_ = clear_word((__global uint*)(out) + first_, end_ - first_, (bits)[first_ / 32]);       \
             column = first_ + 31 - (int)clz(left_ & -left_), left_ != 0; left_ &= left_ - 1)
#else
#define FOR_EACH_SET_X(column, width, bits, out)                   \
    FOR_EACH_X(column, width)                                      \
    if (((bits)[column / 32] >> (column % 32) & 1) == 0) {         \
        (out)[column] = 0;                                         \
    } else
#endif
