// A hash table from two numbers above 0 to a third, with 32-bit atomics alone. A slot is taken a word at a time;
// all who bring the same pair try the same slots and meet the same words there, so they end in the same one.
// After the slots comes one more, whose first word says that the table was too small.

INLINE __global uint* value_of_pair(__global uint* table, int slots, uint a, uint b) {
    __global uint* spare = table + 3 * slots;
    uint hash = a * 0x9E3779B1U + b * 0x85EBCA77U;
    hash = (hash ^ hash >> 15) * 0x2C1B3C6DU;
    hash ^= hash >> 14;
    for (int probe = 0; probe < 64 && (probe != 4 || atomic_or(spare, 0) == 0); ++probe) {
        __global uint* slot = table + 3 * ((hash + probe) & (slots - 1));
        const uint first = atomic_cmpxchg(slot, 0, a);
        if (first == 0 || first == a) {
            const uint second = atomic_cmpxchg(slot + 1, 0, b);
            if (second == 0 || second == b) {
                return slot + 2;
            }
        }
    }
    atomic_or(spare, 1);
    return spare + 2;
}

// Equal pairs in a row are counted together. Start with all 0, and end with a pair of 0.
INLINE void count_pair(__global uint* table, int slots, uint* pending, uint a, uint b) {
    if (a != pending[0] || b != pending[1]) {
        if (pending[0] != 0) {
            atomic_add(value_of_pair(table, slots, pending[0], pending[1]), pending[2]);
        }
        pending[0] = a;
        pending[1] = b;
        pending[2] = 0;
    }
    ++pending[2];
}

// Where `label` is among the `count` sorted ones, or -1.
INLINE int place_of(__global const uint* sorted, int count, uint label) {
    int first = 0;
    for (int left = count; left > 1; left -= left / 2) {
        first += sorted[first + left / 2] <= label ? left / 2 : 0;
    }
    return sorted[first] == label ? first : -1;
}
