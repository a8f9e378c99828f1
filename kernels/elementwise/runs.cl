// Moves stretches of voxels, whatever their type. `runs` has three numbers for each: where it starts in `in`, where
// in `out`, and its length. Without `in`, the stretches of `out` are filled with `bits`.

KERNEL move_runs(int4 origin, __global const VOXEL* in, __global VOXEL* out, __global const long* restrict runs,
                 int count, ulong bits) {
    if (ITEM_Y >= count) {
        return;
    }
    const long from = runs[3 * ITEM_Y];
    const long to = runs[3 * ITEM_Y + 1];
    const int length = (int)runs[3 * ITEM_Y + 2];
    FOR_EACH_X(x, length) {
        out[to + x] = in ? in[from + x] : (VOXEL)bits;
    }
}
