#pragma once

#include "core/ops/classify/features.h"

namespace voxkiln {

/// What is made of the votes of the trees.
enum class VoteReading {
    Classes,      ///< the label of the class with the most; of several, the first
    Mask,         ///< 1 where that is the chosen class
    Probability,  ///< the chosen class's share of them
    Uncertainty,  ///< 1 less the lead of the first class over the second
};

/// Trees of decisions, in the form in which kernels/classify/forest.cl walks them.
struct Forest {
    static constexpr std::int64_t kMostClasses = 16;
    static constexpr std::int64_t kMostTrees = 250;
    static constexpr std::int64_t kDeepest = 18;
    static constexpr std::int64_t kMostNodes = 1 << 21;
    static constexpr unsigned kFeatureBits = 13;
    static constexpr std::int64_t kMostFeatures = 1 << kFeatureBits;

    /// Values up to the threshold go on to the next node, and larger ones go `way` nodes on.
    struct Node {
        float threshold = 0;
        std::uint32_t link = 0;

        /// Or for a leaf, its class.
        std::uint32_t feature() const { return link % kMostFeatures; }
        /// 0 for a leaf.
        std::uint32_t way() const { return link >> kFeatureBits; }
        void setWay(std::size_t ahead) {
            link = feature() | static_cast<std::uint32_t>(ahead) << kFeatureBits;
        }
    };

    std::vector<Node> nodes;
    std::vector<std::int32_t> roots;
    std::vector<std::int32_t> labels;  ///< of each class, ascending
};

struct Ballot {
    VoteReading reading = VoteReading::Classes;
    std::int64_t chosen = 0;    ///< the place of a class among the labels
    std::int64_t channels = 1;  ///< that the features are of
};

/// 0 where a voxel is missing. The output's region is not used.
DeviceArray askForest(Context& context, const Forest& forest, const FeatureArrays& features,
                      const Ballot& ballot, const Output& output);

}  // namespace voxkiln
