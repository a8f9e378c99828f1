#pragma once

#include <optional>

#include "core/fft/transform.h"
#include "core/ops/engine/border.h"
#include "core/ops/fourier/block_grid.h"

namespace voxkiln {

/// What a user may choose about the blocks of a deconvolution. What is unset follows from the PSF's size.
struct BlockWishes {
    std::optional<Index3> block;
    std::optional<Index3> margin;
    FftLibrary library = FftLibrary::Auto;
    double shareOfUsualSize = 1;  ///< below 1 for a solver that holds more arrays
};

/// Each block is deconvolved in a window that has a margin around it. All windows have one size, so that
/// they share one plan and one transfer function.
class OverlappingBlocks {
public:
    /// How the stack goes on past its edge.
    struct Edges {
        std::optional<BorderMode> mode;  ///< unset if what lies there is unknown
        bool estimatesOutside = false;   ///< the transform needs room for the light from around a window
    };

    OverlappingBlocks(const Index3& size, const Index3& psfSize, const Edges& edges,
                      const BlockWishes& wishes);

    const BlockGrid& grid() const { return grid_; }
    /// The positions that a block reads. Unless the edge is unknown, they may pass it.
    Box3 windowOf(const Box3& block) const;
    /// The part of the stack that the blocks of `covered` read.
    Box3 inputBox(const Box3& covered) const;
    /// The part of the stack that a window reads.
    Box3 boxReadFor(const Box3& window) const;
    /// The voxel of `patch` at each position of a window along this axis, or kOutside.
    std::vector<std::int32_t> indexTable(const Box3& window, const Box3& patch, Axis axis) const;
    /// Whether a window fills its transform, so that its far sides meet.
    bool isCirculant() const;
    Transform transform(bool inverse = false) const;
    /// The next size down, unless that would be nearly all margin.
    std::optional<OverlappingBlocks> smaller() const;

private:
    struct Lengths {
        std::int64_t window = 0;
        std::int64_t transform = 0;
    };

    Lengths lengthsFor(Axis axis, std::int64_t block) const;
    std::optional<Index3> shortened(const Index3& block) const;
    Index3 automaticBlock(double shareOfUsualSize) const;

    Index3 psfSize_;
    Edges edges_;
    Index3 margin_;
    FftLibrary library_;
    BlockGrid grid_;
};

}  // namespace voxkiln
