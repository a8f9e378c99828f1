// Connected components, by union-find over the runs of set voxels along x. Runs are numbered in raster order
// and a parent is never above its child, so each root is its object's first run, whatever the timing.

#define CHUNK 32  // as in core/ops/segment/label.cpp

// With `sums`, totals each chunk. With `starts`, replaces each value by its chunk's start plus those before it.
KERNEL scan_chunks(int4 origin, __global uint* restrict values, int count, __global const uint* restrict starts,
                   __global uint* restrict sums) {
    const long first = (long)ITEM_X * CHUNK;
    if (first >= count) {
        return;
    }
    uint sum = starts ? starts[ITEM_X] : 0;
    for (long i = first; i < min(first + CHUNK, (long)count); ++i) {
        const uint value = values[i];
        if (starts) {
            values[i] = sum;
        }
        sum += value;
    }
    if (sums) {
        sums[ITEM_X] = sum;
    }
}

// Without `roots`, makes each run its own parent. With them, marks the roots by 1.
KERNEL mark_runs(int4 origin, __global const uint* restrict roots, int count, __global uint* restrict out) {
    if (ITEM_X < count) {
        out[ITEM_X] = roots ? (uint)(roots[ITEM_X] == (uint)ITEM_X) : (uint)ITEM_X;
    }
}

typedef struct {
    uint set;
    uint after;   // the voxels that follow a set one
    uint starts;  // of runs
    uint firstRun;
} Word;

INLINE Word word_at(__global const uint* bits, __global const uint* firstRuns, int word, int column) {
    Word found;
    found.set = bits[word];
    found.after = found.set << 1 | (column > 0 ? bits[word - 1] >> 31 : 0);
    found.starts = found.set & ~found.after;
    found.firstRun = firstRuns[word];
    return found;
}

// The last run that starts at or before a voxel.
INLINE uint run_at(Word word, int bit) {
    return word.firstRun + popcount(word.starts << (31 - bit)) - 1;
}

// Rem's algorithm. It touches parents by atomics only, and takes over any link that it replaces.
INLINE void unite(__global uint* parents, uint a, uint b) {
    while (a != b) {
        const uint high = max(a, b);
        b = min(a, b);
        const uint replaced = atomic_min(parents + high, b);
        a = replaced == high ? b : replaced;
    }
}

// `size.x` counts words. Two runs that touch do so where the later of them starts.
KERNEL join_runs(int4 origin, __global const uint* restrict bits, __global const uint* restrict firstRuns, int4 size,
                 int connectivity, __global uint* parents) {
    const int word = ITEM_X;
    if (word >= size.x * size.y * size.z) {
        return;
    }
    const int column = word % size.x;
    const int y = word / size.x % size.y;
    const int z = word / size.x / size.y;
    const Word own = word_at(bits, firstRuns, word, column);
    if ((own.set | own.after) == 0) {
        return;
    }
    for (int earlier = 0; earlier < 4; ++earlier) {
        const int dz = earlier < 3 ? -1 : 0;
        const int dy = earlier % 3 - 1;
        const int spare = connectivity + dz - (dy != 0);
        if (spare < 0 || z + dz < 0 || y + dy < 0 || y + dy >= size.y) {
            continue;
        }
        const Word other = word_at(bits, firstRuns, word + (dz * size.y + dy) * size.x, column);
        const uint diagonal = spare > 0 ? ~0U : 0;
        uint contacts = (own.starts & (other.set | (other.after & diagonal))) |
                        (other.starts & (own.set | (own.after & diagonal)));
        for (; contacts != 0; contacts &= contacts - 1) {
            const int bit = 31 - clz(contacts & -contacts);
            unite(parents, run_at(own, bit), run_at(other, bit));
        }
    }
}

// A bounded climb keeps a launch short. Each round makes the paths that many times shorter.
KERNEL climb(int4 origin, __global const uint* restrict parents, int count, __global uint* restrict ancestors,
             __global int* unfinished) {
    if (ITEM_X >= count) {
        return;
    }
    uint run = parents[ITEM_X];
    for (int step = 0; step < 16 && parents[run] != run; ++step) {
        run = parents[run];
    }
    ancestors[ITEM_X] = run;
    if (parents[run] != run) {
        *unfinished = 1;
    }
}

#ifdef ROW_RUN
#include "label/set_bits.cl"

KERNEL write_labels(int4 origin, __global const uint* restrict bits, __global const uint* restrict firstRuns,
                    __global const uint* restrict roots, __global const uint* restrict numbers, long firstLabel,
                    __global uint* restrict out, int4 size) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const int firstWord = (ITEM_Z * size.y + ITEM_Y) * ((size.x + 31) / 32);
    out += row_offset(size, ITEM_Z, ITEM_Y);
    FOR_EACH_SET_X(x, size.x, bits + firstWord, out) {
        const Word word = word_at(bits, firstRuns, firstWord + x / 32, x / 32);
        out[x] = (uint)firstLabel + numbers[roots[run_at(word, x % 32)]];
    }
}
#endif
