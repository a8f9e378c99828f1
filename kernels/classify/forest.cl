// Lets the trees of a forest vote on each voxel. The forest is an argument, so another one compiles nothing.

#include "types.cl"

// These mirror core/ops/classify/forest.h.
#define MOST_CLASSES 16
#define FEATURE_BITS 13
enum { CLASSES, MASK, PROBABILITY, UNCERTAINTY };

// A node is a threshold and a link. The link holds the feature, and above it how far on the branch for larger values
// lies. The other branch is the next node. A leaf has its class in place of the feature, and no way on.
INLINE uint vote_of(__global const uint2* node, __global const float* features, long stride) {
    uint2 here = *node;
    for (uint way = here.y >> FEATURE_BITS; way != 0; way = here.y >> FEATURE_BITS) {
        node += features[(here.y & ((1 << FEATURE_BITS) - 1)) * stride] > as_float(here.x) ? way : 1;
        here = *node;
    }
    return here.y;
}

// `features` has an array for each, `stride` apart. The first of a channel is finite where the voxel is there.
KERNEL forest_votes(int4 origin, __global const float* features, long stride, int channels, int featuresOfChannel,
                    __global const uint2* nodes, __global const int* roots, int trees, __global const int* labels,
                    int reading, int chosen, __global out_t* restrict out, int4 size, __global int* clipFlag) {
    if (ITEM_Y >= size.y || ITEM_Z >= size.z) {
        return;
    }
    int clipped = 0;
    FOR_EACH_X(x, size.x) {
        const long at = row_offset(size, ITEM_Z, ITEM_Y) + x;
        bool isThere = true;
        for (int channel = 0; channel < channels; ++channel) {
            isThere &= fabs(features[channel * featuresOfChannel * stride + at]) < INFINITY;
        }
        // A byte for each class.
        ulong low = 0;
        ulong high = 0;
        const int majority = reading <= MASK ? trees / 2 : trees;
        for (int tree = 0; tree < trees; ++tree) {
            const uint vote = vote_of(nodes + roots[tree], features + at, stride);
            const uint shift = vote % 8 * 8;
            low += (ulong)(vote < 8) << shift;
            high += (ulong)(vote >= 8) << shift;
            if ((int)((vote < 8 ? low : high) >> shift & 255) > majority) {
                break;
            }
        }
        int winner = 0;
        int most = 0;
        int second = 0;
        int ofChosen = 0;
        for (int each = 0; each < MOST_CLASSES; ++each) {
            const int votes = (each < 8 ? low : high) >> (each % 8 * 8) & 255;
            winner = votes > most ? each : winner;
            second = max(second, min(votes, most));
            most = max(most, votes);
            ofChosen = each == chosen ? votes : ofChosen;
        }
        const float share = (float)(reading == PROBABILITY ? ofChosen : trees - most + second) / trees;
        const float value = reading == CLASSES ? labels[winner] : reading == MASK ? winner == chosen : share;
        out[at] = out_from_float(isThere ? value : 0, &clipped);
    }
    report_clipping(clipFlag, clipped);
}
