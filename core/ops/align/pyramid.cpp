#include "core/ops/align/pyramid.h"

#include <cmath>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/region.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/sweep.h"
#include "core/ops/transform/bin.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// So many voxels place a specimen to a twentieth of their size.
constexpr double kVoxelsToMatch = 0x1p20;
/// Coarser ones would not give a fifth of the stack's own voxel.
constexpr double kMostBinningToMatch = 4;
constexpr double kMostVoxelsToMatch = 0x1p24;
constexpr double kVoxelsToSearch = 0x1p16;
constexpr Vector3 kShortestLevel{8, 16, 16};
constexpr std::int64_t kShortestToSplitPixels = 64;

/// The block that brings an array nearest to the voxel size `wanted`.
Index3 blockTowards(const Vector3& wanted, const Placement& placement, const Index3& size) {
    Index3 block{};
    for (const Axis axis : kAxes) {
        block[axis] =
            std::clamp<std::int64_t>(std::llround(wanted[axis] / placement.steps()[axis]), 1, size[axis]);
    }
    return block;
}

Placement placementOfBlocks(const Placement& fine, const Index3& block) {
    return fine.after(Placement::scaling(toVector(block), middleOf(block)));
}

DeviceArray squaresOfOneColour(Context& context, const DeviceArray& voxels, bool isBlack) {
    return applyFormula(context, voxelFormula("where((y + x) % 2 == p, 2 * a, 0)", true),
                        {{{voxels, voxels.box()}}, voxels.box(), {isBlack ? 0.0 : 1.0}});
}

/// The finest level, before its filters. It is read in as many pieces as the memory asks for.
PyramidLevel readBinned(const Inspection& inspection, const Excerpt& excerpt, const Scales& scales,
                        Role role) {
    constexpr std::uint64_t kArraysOfALevel = 8;
    constexpr std::uint64_t kBytesOfAPieceVoxel = 48;
    Context& context = inspection.context;
    const Placement own = excerpt.stack->placement.after(translation(toVector(excerpt.box.begin())));
    const Index3 block = blockTowards(scales.steps.front(), own, excerpt.box.size());
    const bool splits = scales.splitsPixels && block[kY] % 2 == 0 && block[kX] % 2 == 0;
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = excerpt.box[axis].size() / block[axis];
    }
    const Index3 levelSize{(splits ? 2 : 1) * size[kZ], size[kY], size[kX]};
    if (const std::uint64_t needed = kArraysOfALevel * sizeof(float) * product(levelSize);
        needed > inspection.deviceBytes) {
        refuseDeviceMemory(inspection.stepName, needed, inspection.deviceBytes, context.device(), "");
    }
    PyramidLevel level{context.memory().allocate(DType::Float32, levelSize), placementOfBlocks(own, block)};

    const auto mostBlocks = static_cast<std::int64_t>(std::min<std::uint64_t>(
                                inspection.deviceBytes / kBytesOfAPieceVoxel, 1 << 26)) /
                            product(block);
    const std::int64_t rows = std::clamp<std::int64_t>(mostBlocks / size[kX], 1, size[kY]);
    const std::int64_t planes = std::clamp<std::int64_t>(mostBlocks / size[kX] / size[kY], 1, size[kZ]);
    const Region region{excerpt.stack->recorded, excerpt.reading.frame};
    for (std::int64_t z = 0; z < size[kZ]; z += planes) {
        for (std::int64_t y = 0; y < size[kY]; y += rows) {
            const Box3 blocks = intersection(Box3::at({z, y, 0}, {planes, rows, size[kX]}), Box3::of(size));
            Box3 box;
            for (const Axis axis : kAxes) {
                const std::int64_t first = excerpt.box[axis].begin;
                box[axis] = {first + blocks[axis].begin * block[axis],
                             first + blocks[axis].end * block[axis]};
            }
            Patch piece{inspection.fetch(excerpt.reading, box), box};
            piece = region.holds(box) ? piece : withGapsAsNan(context, piece, box, region);
            for (Index3 corner = blocks.begin(); corner[kZ] < levelSize[kZ]; corner[kZ] += size[kZ]) {
                const bool isBlack = (corner[kZ] < size[kZ]) == (role == Role::Fixed);
                const DeviceArray binned = bin(
                    context, splits ? squaresOfOneColour(context, piece.array, isBlack) : piece.array, block);
                context.kernels().copy(binned, binned.box(), level.voxels, corner);
            }
        }
    }
    return level;
}

/// `present` is 1 where `values` has a voxel, and else 0 like `values`. Without it, all are there.
DeviceArray withoutNoise(Context& context, const DeviceArray& values, const DeviceArray& present,
                         const Vector3& sigma) {
    DeviceArray smooth = gaussian(context, values, sigma, 3);
    if (!present.buffer) {
        return smooth;
    }
    return formulaOfArrays(context, "where(c > 0.5, a / b, nan)",
                           {smooth, gaussian(context, present, sigma, 3), present});
}

/// The same width in the specimen for both stacks, whatever their voxels are.
Vector3 blurOfLevel(const Vector3& wanted, const Vector3& own, bool isFlat) {
    constexpr double kLeastSigma = 0.45;
    const double alongZ = std::min({wanted[kZ], wanted[kY], wanted[kX]}) / own[kZ];
    return {isFlat || alongZ < kLeastSigma ? 0 : alongZ, wanted[kY] / own[kY], wanted[kX] / own[kX]};
}

}  // namespace

Scales Scales::forPair(const Excerpt& fixed, const Excerpt& moving, bool overlapWhole) {
    Vector3 step{};
    Vector3 shorter{};
    Vector3 longer{};
    for (const Axis axis : kAxes) {
        const double fixedStep = fixed.stack->placement.steps()[axis];
        const double movingStep = moving.stack->placement.steps()[axis];
        step[axis] = std::max(fixedStep, movingStep);
        const double fixedLength = fixedStep * static_cast<double>(fixed.box[axis].size());
        const double movingLength = movingStep * static_cast<double>(moving.box[axis].size());
        shorter[axis] = std::min(fixedLength, movingLength);
        longer[axis] = std::max(fixedLength, movingLength);
    }
    Scales scales{.isFlat =
                      std::min(fixed.box[kZ].size(), moving.box[kZ].size()) < kFewestPlanesToMatchDepth};
    if (scales.isFlat) {
        step[kZ] = std::min(fixed.stack->placement.steps()[kZ], moving.stack->placement.steps()[kZ]);
        longer[kZ] = shorter[kZ] = step[kZ] * static_cast<double>(fixed.box[kZ].size());
    }
    const auto voxels = [&] {
        return longer[kZ] * longer[kY] * longer[kX] / (step[kZ] * step[kY] * step[kX]);
    };
    // The finest axes go first, so that voxels become cubes.
    const auto halve = [&] {
        const auto isLong = [&](Axis axis) {
            return shorter[axis] / step[axis] + 1e-6 >= 2 * kShortestLevel[axis];
        };
        double finest = HUGE_VAL;
        for (const Axis axis : kAxes) {
            finest = isLong(axis) ? std::min(finest, step[axis]) : finest;
        }
        for (const Axis axis : kAxes) {
            step[axis] *= isLong(axis) && step[axis] < 1.5 * finest ? 2 : 1;
        }
        return std::isfinite(finest);
    };
    const double coarsestToMatch = kMostBinningToMatch * step[kX];
    scales.splitsPixels = scales.isFlat && overlapWhole &&
                          std::min(shorter[kY] / step[kY], shorter[kX] / step[kX]) >= kShortestToSplitPixels;
    if (scales.splitsPixels) {
        step = {step[kZ], 2 * step[kY], 2 * step[kX]};
    }
    while (voxels() > (step[kX] < coarsestToMatch ? kVoxelsToMatch : kMostVoxelsToMatch) && halve()) {
    }
    scales.steps = {step};
    while (voxels() > kVoxelsToSearch && halve()) {
        scales.steps.push_back(step);
    }
    return scales;
}

Pyramid buildPyramid(const Inspection& inspection, const Excerpt& excerpt, const Scales& scales, Role role) {
    Context& context = inspection.context;
    PyramidLevel plain = readBinned(inspection, excerpt, scales, role);
    DeviceArray present;
    if (!isAllFinite(context, plain.voxels)) {
        present = formulaOfArrays(context, "not isnan(a - a)", {plain.voxels});
        plain.voxels = formulaOfArrays(context, "where(b, a, 0)", {plain.voxels, present});
    }
    Pyramid pyramid;
    for (const Vector3& step : scales.steps) {
        if (!pyramid.empty()) {
            const Index3 block = blockTowards(step, plain.placement, plain.voxels.size);
            plain = {bin(context, plain.voxels, block), placementOfBlocks(plain.placement, block)};
            present = present.buffer ? bin(context, present, block) : present;
        }
        const Vector3 sigma = blurOfLevel(step, plain.placement.steps(), scales.isFlat);
        pyramid.push_back({withoutNoise(context, plain.voxels, present, sigma), plain.placement});
    }
    return pyramid;
}

}  // namespace voxkiln
