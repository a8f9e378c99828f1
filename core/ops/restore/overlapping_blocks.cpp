#include "core/ops/restore/overlapping_blocks.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"

namespace voxkiln {

OverlappingBlocks::OverlappingBlocks(const Index3& size, const Index3& psfSize, const Edges& edges,
                                     const BlockWishes& wishes)
    : psfSize_(psfSize), edges_(edges), margin_(psfSize), library_(wishes.library), grid_{size, size} {
    for (const Axis axis : kAxes) {
        // A Wiener filter rings for longer than the PSF is wide.
        const std::int64_t usual = edges.estimatesOutside
                                       ? psfSize[axis]
                                       : std::min(2 * psfSize[axis], std::max(size[axis], psfSize[axis] / 2));
        margin_[axis] = size[axis] == 1 ? 0 : wishes.margin ? (*wishes.margin)[axis] : usual;
    }
    grid_ = BlockGrid::over(size, wishes.block ? *wishes.block : automaticBlock(wishes.shareOfUsualSize));
    double voxels = 1;
    for (const Axis axis : kAxes) {
        // Blocks that each read all of an axis would only repeat each other's work.
        const bool readsAll = edges.estimatesOutside || edges.mode == BorderMode::Wrap;
        if (readsAll && grid_.block[axis] + 2 * margin_[axis] >= size[axis]) {
            grid_.block[axis] = size[axis];
        }
        voxels *= static_cast<double>(lengthsFor(axis, grid_.block[axis]).transform);
    }
    if (voxels > 0x1p40) {
        throw UsageError("a block with its margin would have " + formatSize(transform().size) +
                         " voxels; lower block=, margin= or psf_size=");
    }
}

OverlappingBlocks::Lengths OverlappingBlocks::lengthsFor(Axis axis, std::int64_t block) const {
    const std::int64_t length = grid_.size[axis];
    const std::int64_t window = block + 2 * margin_[axis];
    if (edges_.mode == BorderMode::Wrap && window >= length) {
        return {length, length};
    }
    if (!edges_.estimatesOutside) {
        return {quickLength(window), quickLength(window)};
    }
    return {std::min(window, length), quickLength(std::min(window, length) + psfSize_[axis] - 1)};
}

/// With a shorter transform along the axis where that wastes least on margins.
std::optional<Index3> OverlappingBlocks::shortened(const Index3& block) const {
    const auto transformed = [&](Axis axis, std::int64_t length) {
        return static_cast<double>(lengthsFor(axis, length).transform);
    };
    std::optional<Index3> best;
    double leastWaste = 0;
    for (const Axis axis : kAxes) {
        std::int64_t shorter = block[axis];
        while (shorter > 1 && transformed(axis, shorter) >= transformed(axis, block[axis])) {
            shorter -= divideRoundingUp(shorter, 16);
        }
        shorter = divideRoundingUp(grid_.size[axis], divideRoundingUp(grid_.size[axis], shorter));
        const double waste = transformed(axis, shorter) / static_cast<double>(shorter);
        if (transformed(axis, shorter) < transformed(axis, block[axis]) && 2 * shorter >= psfSize_[axis] &&
            (!best || waste < leastWaste)) {
            best = block;
            (*best)[axis] = shorter;
            leastWaste = waste;
        }
    }
    return best;
}

/// From the sizes alone, so that the result is the same under any memory limit. Larger PSFs get larger
/// blocks, or nearly all the work would go into margins.
Index3 OverlappingBlocks::automaticBlock(double shareOfUsualSize) const {
    Index3 block = grid_.size;
    const auto voxels = [&] {
        double count = 1;
        for (const Axis axis : kAxes) {
            count *= static_cast<double>(lengthsFor(axis, block[axis]).transform);
        }
        return count;
    };
    // Both leave a small PSF within a memory limit of 256 MiB.
    constexpr double kUsualBlock = 6.5e6;
    constexpr double kUsualSingleBlock = 0x1p23;
    const double forPsf = std::min(512 * static_cast<double>(product(psfSize_)), 0x1p26);
    const double most = shareOfUsualSize * std::max(forPsf, kUsualBlock);
    if (voxels() <= shareOfUsualSize * std::max(2 * forPsf, kUsualSingleBlock)) {
        return block;
    }
    for (auto next = shortened(block); next && voxels() > most; next = shortened(block)) {
        block = *next;
    }
    return block;
}

std::optional<OverlappingBlocks> OverlappingBlocks::smaller() const {
    const std::optional<Index3> block = shortened(grid_.block);
    if (!block) {
        return {};
    }
    return OverlappingBlocks(grid_.size, psfSize_, edges_, {block, margin_, library_});
}

Box3 OverlappingBlocks::windowOf(const Box3& block) const {
    Box3 window;
    for (const Axis axis : kAxes) {
        const std::int64_t length = lengthsFor(axis, grid_.block[axis]).window;
        std::int64_t begin = block[axis].begin - (length - grid_.block[axis]) / 2;
        if (!edges_.mode) {
            begin = std::clamp<std::int64_t>(begin, 0, grid_.size[axis] - length);
        }
        window[axis] = {begin, begin + length};
    }
    return window;
}

Box3 OverlappingBlocks::inputBox(const Box3& covered) const {
    Box3 last = covered;
    for (const Axis axis : kAxes) {
        last[axis].begin = (covered[axis].end - 1) / grid_.block[axis] * grid_.block[axis];
    }
    return boxReadFor(hull(windowOf(covered), windowOf(last)));
}

Box3 OverlappingBlocks::boxReadFor(const Box3& window) const {
    return boxReadBy(window, grid_.size, edges_.mode.value_or(BorderMode::Nearest));
}

std::vector<std::int32_t> OverlappingBlocks::indexTable(const Box3& window, const Box3& patch,
                                                        Axis axis) const {
    // The patch's edge is either the stack's or out of reach, and one that repeats the stack holds it all.
    return voxkiln::indexTable(window.relativeTo(patch)[axis], patch[axis].size(),
                               edges_.mode.value_or(BorderMode::Nearest));
}

bool OverlappingBlocks::isCirculant() const {
    return windowOf(Box3::of(grid_.block)).size() == transform().size;
}

Transform OverlappingBlocks::transform(bool inverse) const {
    Transform result{.inverse = inverse, .library = library_};
    for (const Axis axis : kAxes) {
        result.size[axis] = lengthsFor(axis, grid_.block[axis]).transform;
    }
    result.real = result.size[kX] % 2 == 0 && isSmoothLength(result.size[kX]);
    return result;
}

}  // namespace voxkiln
