#include "core/ops/engine/patches.h"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/cpu_kernels.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kPatchRun = 8;
/// Differences for one result. One work-item must finish well within a display watchdog's patience.
constexpr double kMostPatchWork = 1 << 22;

/// Runs lie along an axis on which patches overlap.
Axis runAxisOf(const PatchFilter& filter) {
    return filter.patchRadius[kZ] > 0 ? kZ : kY;
}

Index3 paddedSizeFor(const PatchFilter& filter, const Index3& resultSize) {
    Index3 block{1, 1, 1};
    block[runAxisOf(filter)] = kPatchRun;
    return paddedSize(resultSize, filter.window(), block);
}

double voxelsWithin(const Index3& radius) {
    return static_cast<double>(2 * radius[kZ] + 1) * static_cast<double>(2 * radius[kY] + 1) *
           static_cast<double>(2 * radius[kX] + 1);
}

/// Finite even for a variance of 0, so that a difference of 0 keeps the weight 1.
float reciprocalOf(double variance) {
    return static_cast<float>(variance * FLT_MAX > 1 ? 1 / variance : FLT_MAX);
}

void tryRadius(Context& context, const KernelSpec& kernel, const Index3& patchRadius);

void tryPatches(Context& context, const KernelSpec& kernel) {
    tryRadius(context, kernel, {1, 1, 1});
}

/// For a CPU: the results of one work-item, and the largest patch radius for which it has room.
constexpr Index3 kPatchBlock{8, 16, kMostFloatLanes};
constexpr std::int64_t kLargestBlockedRadius = 8;

KernelSpec kernelOfBlocks(DType result) {
    return {.file = "denoise/patch_blocks.cl",
            .name = "average_similar_blocks",
            .defines = {{"IN", "float32"},
                        {"OUT", dtypeName(result)},
                        {"BLOCK_Z", std::to_string(kPatchBlock[kZ])},
                        {"BLOCK_Y", std::to_string(kPatchBlock[kY])},
                        {"LARGEST_RADIUS", std::to_string(kLargestBlockedRadius)}},
            .trial = tryPatches};
}

void averageInBlocks(Context& context, const DeviceArray& padded, const PatchFilter& filter,
                     float perSquaredDifference, const DeviceArray& result, const DeviceBuffer& clipFlag) {
    Index3 items{};
    double differences = voxelsWithin(filter.searchRadius);
    for (const Axis axis : kAxes) {
        items[axis] = divideRoundingUp(result.size[axis], kPatchBlock[axis]);
        differences *= static_cast<double>(std::min(kPatchBlock[axis], result.size[axis]) +
                                           2 * filter.patchRadius[axis]);
    }
    context.kernels().run(kernelOfBlocks(result.dtype),
                          {items, differences * static_cast<double>(4 + filter.patchRadius[kX])},
                          {padded, padded.size, result, result.size, filter.patchRadius, filter.searchRadius,
                           perSquaredDifference, clipFlag});
}

/// For a GPU: the work-items of a tile, and the largest patch radius that leaves it a useful middle.
constexpr std::int64_t kPatchTile = 256;
constexpr std::int64_t kLargestTiledRadius = 4;

struct PatchTiles {
    std::int64_t width = 0;
    std::int64_t alongX = 0;
    std::int64_t across = 0;
};

/// The shape of tile of which the fewest cover the result. Both arguments are (across, along the runs, x).
PatchTiles patchTilesFor(const Index3& size, const Index3& radius, std::int64_t items) {
    PatchTiles best;
    for (std::int64_t width = items; width >= 16; width /= 2) {
        if (const std::int64_t rows = items / width - 2 * radius[kZ]; rows > 0) {
            const PatchTiles tiles{width, divideRoundingUp(size[kX], width - 2 * radius[kX]),
                                   divideRoundingUp(size[kZ], rows)};
            if (best.width == 0 || tiles.alongX * tiles.across < best.alongX * best.across) {
                best = tiles;
            }
        }
    }
    return best;
}

/// As (across the runs, along them, x).
Index3 turnedFor(const PatchFilter& filter, const Index3& values) {
    return runAxisOf(filter) == kZ ? Index3{values[kY], values[kZ], values[kX]} : values;
}

KernelSpec kernelOfRuns(const std::string& file, const std::string& name, const Index3& group, DType result) {
    return {file,
            name,
            group,
            {{"IN", "float32"}, {"OUT", dtypeName(result)}, {"RUN", std::to_string(kPatchRun)}},
            tryPatches};
}

KernelSpec kernelOfTiles(DType result) {
    KernelSpec spec =
        kernelOfRuns("denoise/patch_tiles.cl", "average_similar_tiles", {1, 1, kPatchTile}, result);
    spec.defines["LARGEST_RADIUS"] = std::to_string(kLargestTiledRadius);
    return spec;
}

/// The same bits a quarter sooner, from a larger tile and loops of a fixed length. It is compiled for each
/// patch.
KernelSpec kernelOfFixedTiles(DType result, const PatchFilter& filter) {
    KernelSpec spec = kernelOfTiles(result);
    spec.group[kX] *= 2;
    for (const Axis axis : kAxes) {
        spec.defines["PATCH_" + axisName(axis)] = std::to_string(turnedFor(filter, filter.patchRadius)[axis]);
    }
    spec.trial = [radius = filter.patchRadius](Context& context, const KernelSpec& kernel) {
        tryRadius(context, kernel, radius);
    };
    return spec;
}

KernelSpec quickestKernelOfTiles(Context& context, const PatchFilter& filter, const DeviceArray& result) {
    constexpr double kComparisonsWorthCompiling = 0x1p28;
    KernelRunner& kernels = context.kernels();
    if (kernels.onTrial() != nullptr) {
        return *kernels.onTrial();
    }
    KernelSpec fixed = kernelOfFixedTiles(result.dtype, filter);
    const bool isWorthIt = static_cast<double>(product(result.size)) * voxelsWithin(filter.searchRadius) >=
                               kComparisonsWorthCompiling &&
                           std::cmp_less_equal(fixed.group[kX], context.device().largestWorkGroup);
    return isWorthIt && kernels.isAtHand(fixed) && kernels.accepts(fixed) ? fixed
                                                                          : kernelOfTiles(result.dtype);
}

void averageInTiles(Context& context, const DeviceArray& padded, const PatchFilter& filter,
                    float perSquaredDifference, const DeviceArray& result, const DeviceBuffer& clipFlag) {
    const auto turned = [&](const Index3& values) { return turnedFor(filter, values); };
    const Index3 size = turned(result.size);
    const KernelSpec kernel = quickestKernelOfTiles(context, filter, result);
    const PatchTiles tiles = patchTilesFor(size, turned(filter.patchRadius), kernel.group[kX]);
    context.kernels().run(
        kernel,
        {{tiles.across, divideRoundingUp(size[kY], kPatchRun), tiles.alongX * kernel.group[kX]},
         kPatchRun * voxelsWithin(filter.searchRadius) * 40},
        {padded, turned(stridesOf(padded.size)), result, turned(stridesOf(result.size)), size,
         turned(filter.patchRadius), turned(filter.searchRadius), perSquaredDifference,
         KernelArgument::toInt(tiles.width), clipFlag});
}

void averageInRuns(Context& context, const DeviceArray& padded, const PatchFilter& filter,
                   float perSquaredDifference, const DeviceArray& result, const DeviceBuffer& clipFlag) {
    const auto turned = [&](const Index3& values) { return turnedFor(filter, values); };
    KernelSpec spec = kernelOfRuns("denoise/patches.cl", "average_similar", rowGroup(context), result.dtype);
    const Axis along = runAxisOf(filter);
    DeviceBuffer perSquaredOffset;
    if (const auto& space = filter.sigmaInSpace) {
        const auto factor = [&](Axis axis) { return reciprocalOf(2 * (*space)[axis] * (*space)[axis]); };
        perSquaredOffset =
            context.memory().tableOf(std::array{factor(along == kZ ? kY : kZ), factor(along), factor(kX)});
        spec.defines["BILATERAL"] = "1";
    }
    const double perOffset =
        30 + 6 * voxelsWithin(filter.patchRadius) / static_cast<double>(2 * filter.patchRadius[along] + 1);
    const Index3 size = turned(result.size);
    context.kernels().run(
        spec,
        {{size[kZ], divideRoundingUp(size[kY], kPatchRun), divideRoundingUp(size[kX], floatLanes(context))},
         kPatchRun * voxelsWithin(filter.searchRadius) * perOffset * (context.prefersVectors() ? 8 : 1)},
        {padded, turned(stridesOf(padded.size)), result, turned(stridesOf(result.size)), size,
         turned(filter.patchRadius), turned(filter.searchRadius), perSquaredDifference, perSquaredOffset,
         clipFlag});
}

void averagePadded(Context& context, const DeviceArray& padded, const PatchFilter& filter, double sigma,
                   const DeviceArray& result, const DeviceBuffer& clipFlag) {
    const float perSquaredDifference = reciprocalOf(sigma * sigma * voxelsWithin(filter.patchRadius));
    if (hasLargeStacks(context) && !filter.sigmaInSpace &&
        std::ranges::max(filter.patchRadius) <= kLargestBlockedRadius &&
        context.kernels().accepts(kernelOfBlocks(result.dtype))) {
        averageInBlocks(context, padded, filter, perSquaredDifference, result, clipFlag);
    } else if (!context.prefersVectors() && !filter.sigmaInSpace &&
               std::ranges::max(filter.patchRadius) <= kLargestTiledRadius &&
               context.kernels().accepts(kernelOfTiles(result.dtype))) {
        averageInTiles(context, padded, filter, perSquaredDifference, result, clipFlag);
    } else {
        averageInRuns(context, padded, filter, perSquaredDifference, result, clipFlag);
    }
}

void tryRadius(Context& context, const KernelSpec& kernel, const Index3& patchRadius) {
    constexpr double kSigma = 50;
    const bool isBilateral = kernel.defines.contains("BILATERAL");
    const PatchFilter filter{isBilateral ? Index3{} : patchRadius,
                             {1, 0, 1},
                             isBilateral ? std::optional(Vector3{1, 1, 1}) : std::nullopt};
    const DeviceArray result = context.memory().allocate(kernel.type("OUT"), {9, 3, 19});
    const Specimen padded(context, DType::Float32, paddedSizeFor(filter, result.size), 100);
    averagePadded(context, padded.array, filter, kSigma, result, {});

    const auto around = [](const Index3& at, const Index3& radius) {
        return Box3::at(at, {1, 1, 1}).grown(radius, radius);
    };
    const auto mean = [&](const Index3& at) {
        const Index3 centre = at + filter.patchRadius + filter.searchRadius;
        const std::vector<double> own = padded.within(around(centre, filter.patchRadius));
        double sum = 0;
        double weights = 0;
        forEachVoxelOf(around({}, filter.searchRadius), [&](const Index3& offset) {
            const std::vector<double> other = padded.within(around(centre + offset, filter.patchRadius));
            double distance =
                isBilateral ? static_cast<double>(offset[kZ] * offset[kZ] + offset[kX] * offset[kX]) / 2 : 0;
            for (std::size_t i = 0; i < own.size(); ++i) {
                distance += std::pow((own[i] - other[i]) / kSigma, 2) / voxelsWithin(filter.patchRadius);
            }
            sum += std::exp(-distance) * padded(centre + offset);
            weights += std::exp(-distance);
        });
        return sum / weights;
    };
    expectVoxels(context, result, mean, 10 * padded.rounding());
}

}  // namespace

Index3 PatchFilter::window() const {
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = 2 * (patchRadius[axis] + searchRadius[axis]) + 1;
    }
    return size;
}

void PatchFilter::check() const {
    const double work = voxelsWithin(patchRadius) * voxelsWithin(searchRadius);
    if (std::ranges::min(patchRadius) < 0 || std::ranges::min(searchRadius) < 0 || work > kMostPatchWork) {
        throw UsageError("the radii are out of range; they take " + formatNumber(work) +
                         " comparisons for each voxel, and the most is " + formatNumber(kMostPatchWork));
    }
}

Scratch PatchFilter::scratch(const Index3& resultSize) const {
    return {product(paddedSizeFor(*this, resultSize)) * sizeof(float)};
}

DeviceArray applyPatches(Context& context, const DeviceArray& input, const PatchFilter& filter, double sigma,
                         const Output& output) {
    filter.check();
    const Box3 region = output.region.value_or(input.box());
    DeviceArray result = context.memory().allocate(output.dtype.value_or(DType::Float32), region.size());
    const Box3 positions =
        Box3::at(windowsOver(region, filter.window()).begin(), paddedSizeFor(filter, region.size()));
    const DeviceArray padded = paddedFloats(context, input, positions, filter.border);
    averagePadded(context, padded, filter, sigma, result, output.clipFlag);
    return result;
}

}  // namespace voxkiln
