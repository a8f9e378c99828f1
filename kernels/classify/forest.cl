// Lets the trees of a forest vote on each voxel. The forest is an argument, so another one compiles nothing.

#include "floats.cl"

// These mirror core/ops/classify/forest.h.
#define MOST_CLASSES 16
#define FEATURE_BITS 13
enum { CLASSES, MASK, PROBABILITY, UNCERTAINTY };

#define VOTED (1 << 30)  // beyond every node

#if LANES > 1
#define TOGETHER 4  // trees, so that a CPU has work while it waits for a node
typedef int16 ints_t;
#define add_wrapping(a, b) as_int16(as_uint16(a) + as_uint16(b))
#define store_ints(ints, pointer) vstore16(ints, 0, pointer)
INLINE int least(int16 lanes) {
    const int8 eight = min(lanes.lo, lanes.hi);
    const int4 four = min(eight.lo, eight.hi);
    const int2 two = min(four.lo, four.hi);
    return min(two.lo, two.hi);
}
#else
#define TOGETHER 1
typedef int ints_t;
#define add_wrapping(a, b) as_int(as_uint(a) + as_uint(b))
#define store_ints(ints, pointer) (*(pointer) = (ints))
#define least(lanes) (lanes)
#endif

// A node is a threshold and a link. The link holds the feature, and above it how far on the branch for larger values
// lies. The other branch is the next node. A leaf has its class in place of the feature, and no way on.
// Neighbours mostly take the same way, so the lanes go together: the earliest node that any has reached is next.
// `at` has the roots of TOGETHER trees, and gets VOTED plus their votes.
INLINE void descend(ints_t* at, __global const uint2* nodes, __global const float* features, long stride, int count) {
    for (bool goesOn = true; goesOn;) {
        goesOn = false;
        UNROLL for (int each = 0; each < TOGETHER; ++each) {
            const int next = least(at[each]);
            const uint2 node = nodes[next < VOTED ? next : 0];
            const int way = node.y >> FEATURE_BITS;
            const int feature = node.y & ((1 << FEATURE_BITS) - 1);
            const floats_t value = load_some(features + (way != 0 ? feature : 0) * stride, count);
            const ints_t below = way != 0 ? next + 1 : VOTED + feature;
            const ints_t above = way != 0 ? next + way : VOTED + feature;
            at[each] = at[each] == min(next, VOTED - 1) ? (value > as_float(node.x) ? above : below) : at[each];
            goesOn |= next < VOTED;
        }
    }
}

// `features` has an array for each, `stride` apart. The first of a channel is finite where the voxel is there.
KERNEL forest_votes(int4 origin, __global const float* features, long stride, int channels, int featuresOfChannel,
                    __global const uint2* nodes, __global const int* roots, int trees, __global const int* labels,
                    int reading, int chosen, __global out_t* restrict out, int4 size, __global int* clipFlag) {
    const int x = ITEM_X * LANES;
    if (x >= size.x || ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    const long at = row_offset(size, ITEM_Z, ITEM_Y) + x;
    const int count = min(size.x - x, LANES);
    const int majority = reading <= MASK ? trees / 2 : trees;
    ints_t tally[MOST_CLASSES / 4] = {0};  // a byte for each class
    ints_t most = 0;
    for (int tree = 0; tree < trees && least(most) <= majority; tree += TOGETHER) {
        ints_t places[TOGETHER];
        UNROLL for (int each = 0; each < TOGETHER; ++each) {
            places[each] = tree + each < trees ? roots[tree + each] : VOTED + MOST_CLASSES;
        }
        descend(places, nodes, features + at, stride, count);
        UNROLL for (int each = 0; each < TOGETHER; ++each) {
            const ints_t vote = places[each] - VOTED;
            const ints_t shift = (vote & 3) * 8;
            UNROLL for (int word = 0; word < MOST_CLASSES / 4; ++word) {
                tally[word] = vote >> 2 == word ? add_wrapping(tally[word], (ints_t)1 << shift) : tally[word];
                most = max(most, tally[word] >> shift & 255);
            }
        }
    }
    ints_t winner = 0;
    ints_t second = 0;
    ints_t ofChosen = 0;
    most = 0;
    UNROLL for (int each = 0; each < MOST_CLASSES; ++each) {
        const ints_t votes = tally[each / 4] >> (each % 4 * 8) & 255;
        winner = votes > most ? (ints_t)each : winner;
        second = max(second, min(votes, most));
        most = max(most, votes);
        ofChosen = each == chosen ? votes : ofChosen;
    }
    int results[LANES];
    store_ints(reading <= MASK ? winner : reading == PROBABILITY ? ofChosen : trees - most + second, results);
    int clipped = 0;
    for (int lane = 0; lane < count; ++lane) {
        bool isThere = true;
        for (int channel = 0; channel < channels; ++channel) {
            isThere &= fabs(features[channel * featuresOfChannel * stride + at + lane]) < INFINITY;
        }
        const int result = results[lane];
        const float value = reading == CLASSES ? labels[result] : reading == MASK ? result == chosen : (float)result / trees;
        out[at + lane] = out_from_float(isThere ? value : 0, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
