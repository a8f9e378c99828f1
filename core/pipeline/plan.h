#pragma once

#include "core/pipeline/stages.h"
#include "core/pipeline/step_cache.h"

namespace voxkiln {

/// What an estimate looks at: `box` and a margin.
Box3 surroundingsOf(const Box3& box, const Index3& size);

/// The boxes that one box of a node is made from, found by mapping it backwards through the steps.
struct Plan {
    /// A box that a job has, and where it goes in a box that passes the edge of a stack that repeats.
    struct Piece {
        std::size_t job = 0;
        Box3 box;
        Index3 corner{};
    };

    struct Input {
        Box3 box;
        std::vector<Piece> pieces;

        bool isAssembled() const { return pieces.front().box != box; }
    };

    struct Job {
        NodeFrame of;
        Box3 box;
        bool isRead = false;
        Store stored;
        std::optional<Patch> cached;
        std::vector<Input> inputs;
        std::size_t lastUse = 0;  ///< the last job that reads it
        bool isEstimate = false;  ///< its step needs the whole stack, and sees less

        bool isComputed() const { return !isRead && !cached; }
        double voxelsWorkedOn() const;
        std::uint64_t bytes() const { return box.voxels() * byteSize(of.node->info.dtype); }
    };

    /// What a plan may take instead of computing it.
    struct Shortcuts {
        const Stages* stages = nullptr;
        const StepCache* cache = nullptr;
        /// Plans the last step as if all its inputs were staged. Such a plan has a cost, but cannot run.
        bool lastStepAlone = false;
        /// Estimable steps see the box and a margin only.
        bool estimates = false;
    };

    std::vector<Job> jobs;  ///< each after its inputs; the last holds the box that was asked for

    /// In order, each with the hull of its boxes.
    std::vector<std::pair<NodeFrame, Box3>> stepsComputed() const;
    /// `spare` widens the inputs of the last step, so that they still serve when a window grows.
    static Plan make(const NodeFrame& of, const Box3& box, const Shortcuts& shortcuts,
                     std::int64_t spare = 0);
};

/// What running a plan takes.
struct PlanCost {
    std::uint64_t peakBytes = 0;
    std::uint64_t largestArray = 0;
    std::int64_t largestPlane = 0;
    std::uint64_t bytesRead = 0;
    std::uint64_t resultBytes = 0;
    double voxelsRead = 0;
    double voxelsComputed = 0;

    static PlanCost of(const Plan& plan);
};

}  // namespace voxkiln
