#include "core/ops/segment/star_distances.h"

#include <numbers>

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

void tryFollowing(Context& context, const KernelSpec& kernel);

/// One ray through one stack.
class StarRay {
public:
    StarRay(const Vector3& direction, const Index3& stack, const Index3& grid)
        : direction_(direction), stack_(stack), grid_(grid) {
        if (!(std::abs(std::hypot(direction[kZ], direction[kY], direction[kX]) - 1) < 1e-6) ||
            std::ranges::min(grid) < 1 || (stack[kZ] == 1 && direction[kZ] != 0)) {
            throw UsageError(
                "a ray must have length 1 and lie in a single plane's own; a grid must be at least 1");
        }
        for (double m = 1; addStep(m); ++m) {
        }
    }

    /// What rays of up to `length` steps from `box` of the result can read.
    Box3 reach(Box3 box, std::int64_t length) const {
        for (const Axis axis : kAxes) {
            const auto ahead = static_cast<std::int64_t>(
                std::ceil(std::abs(direction_[axis]) * static_cast<double>(length)));
            box[axis] = {box[axis].begin * grid_[axis] - (direction_[axis] < 0 ? ahead : 0),
                         (box[axis].end - 1) * grid_[axis] + 1 + (direction_[axis] > 0 ? ahead : 0)};
        }
        return intersection(box, Box3::of(stack_));
    }

    /// Nothing if a ray needs a part of the stack that `labels` lacks.
    std::optional<DeviceArray> follow(Context& context, const Patch& labels, const Box3& box) const {
        const DeviceArray result = context.memory().allocate(DType::Float32, box.size());
        const DeviceBuffer beyond = zeroInt(context);
        context.kernels().run(
            {.file = "segment/star.cl", .name = "follow_ray", .group = {1, 4, 32}, .trial = tryFollowing},
            {box.size(), 10 * static_cast<double>(steps_.size())},
            {asLabels(context, labels.array), labels.box.begin(), labels.box.size(), stack_,
             reach(box, 0).begin(), grid_, context.memory().tableOf(steps_),
             context.memory().tableOf(distances_), result, box.size(), beyond});
        return labels.box == Box3::of(stack_) || readInt(context, beyond) == 0 ? std::optional(result)
                                                                               : std::nullopt;
    }

private:
    /// False once the step leaves the stack from any voxel.
    bool addStep(double m) {
        std::array<std::int32_t, 4> step{};
        Vector3 whole{};
        bool canBeInside = true;
        for (const Axis axis : kAxes) {
            // A sine that should be exactly one half is a little off.
            const double exact = m * direction_[axis];
            const bool isTie = std::abs(exact - std::floor(exact) - 0.5) < 1e-9;
            whole[axis] = std::nearbyint(isTie ? std::floor(exact) + 0.5 : exact);
            step[kX - axis] = static_cast<std::int32_t>(isTie ? std::floor(exact) : whole[axis]);
            step[3] |= isTie ? 1 << (kX - axis) : 0;
            canBeInside = canBeInside && std::abs(exact) < static_cast<double>(stack_[axis]);
        }
        steps_.push_back(step);
        distances_.push_back(static_cast<float>(
            stack_[kZ] == 1 ? m - 1 + 0.5 / std::max(std::abs(direction_[kY]), std::abs(direction_[kX]))
                            : std::hypot(whole[kZ], whole[kY], whole[kX])));
        return canBeInside;
    }

    Vector3 direction_;
    Index3 stack_;
    Index3 grid_;
    std::vector<std::array<std::int32_t, 4>> steps_;  ///< as kernels/segment/star.cl takes them
    std::vector<float> distances_;
};

void tryFollowing(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen labels(context, DType::UInt32, known::kBlocksSize, known::byIndex(known::numberedBlocks));
    const Box3 box = labels.array.box();
    const auto found = StarRay({0, 0, 1}, box.size(), {1, 1, 1}).follow(context, {labels.array, box}, box);
    expectVoxels(context, found.value_or(labels.array), [&](const Index3& at) {
        return labels(at) != 0 ? static_cast<double>(7 - at[kX] % 10) : 0;
    });
}

Index3 sizeOnGrid(Index3 size, const Index3& grid) {
    for (const Axis axis : kAxes) {
        size[axis] = divideRoundingUp(size[axis], std::max<std::int64_t>(grid[axis], 1));
    }
    return size;
}

/// How long rays are is not known beforehand, so a piece is done again with twice the reach until none is
/// cut.
void followInPieces(Sweep& sweep, const StarRay& ray, const Store& result, const Box3& region,
                    std::int64_t length) {
    const Store& labels = sweep.inputs.front();
    const auto needs = [&](const Box3& piece) {
        const std::uint64_t read = ray.reach(piece, length + 1).voxels();
        return Scratch{read * byteSize(labels.dtype()),
                       labels.dtype() == DType::UInt32 ? 0 : read * sizeof(std::uint32_t),
                       piece.voxels() * sizeof(float)};
    };
    for (const Box3& piece : sweep.pieces(region, needs)) {
        const Box3 read = ray.reach(piece, length);
        if (!sweep.fits(needs(piece))) {
            followInPieces(sweep, ray, result, piece, length);
        } else if (const auto made =
                       ray.follow(sweep.context, {labels.load(sweep.context, read), read}, piece)) {
            result.save(sweep.context, *made, piece);
            sweep.advanceBy(piece);
        } else {
            followInPieces(sweep, ray, result, piece, 2 * length);
        }
    }
}

std::vector<Vector3> raysOf(const Arguments& arguments) {
    const bool isPlane = arguments.input().shape.space[kZ] == 1;
    const int count = arguments.has("rays") ? static_cast<int>(arguments.number("rays")) : isPlane ? 32 : 70;
    return isPlane ? planarRays(count) : goldenSpiralRays(count, arguments.factors("anisotropy"));
}

Task prepareStarDistances(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const Index3 stack = input.shape.space;
    const Index3 grid = rounded(arguments.factors("grid"));
    const std::vector<Vector3> rays = raysOf(arguments);
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.precision = Precision::Integers;
    VolumeInfo& result = task.result;
    result.content = Content::Intensity;
    result.shape = {input.shape.t, input.shape.c * std::ssize(rays), sizeOnGrid(stack, grid)};
    if (result.shape.c > kMostChannels) {
        throw UsageError(std::to_string(rays.size()) + " rays for each of " + std::to_string(input.shape.c) +
                         " channels would make " + std::to_string(result.shape.c) +
                         " channels, and the limit is " + std::to_string(kMostChannels));
    }
    rescaleGrid(result, arguments.factors("grid"), {});
    result.recorded = {};
    result.channelColours.clear();
    result.channelNames.clear();
    for (std::int64_t c = 0; c < result.shape.c; ++c) {
        const std::string of = input.shape.c > 1 ? " of channel " + std::to_string(c / std::ssize(rays)) : "";
        result.channelNames.push_back("ray " + std::to_string(c % std::ssize(rays)) + of);
    }
    if (stack[kZ] == 1 && arguments.factors("anisotropy") != Vector3{1, 1, 1}) {
        arguments.tell("anisotropy= has no effect on a single plane.");
    }
    const auto rayOf = [=](Frame frame) { return StarRay(rays[frame.c % std::ssize(rays)], stack, grid); };
    task.inputBox = [stack](std::size_t, const Box3&) { return Box3::of(stack); };
    task.scratch = [stack, from = input.dtype, to = result.dtype](const Box3& box) {
        return Scratch{from == DType::UInt32 ? 0 : product(stack) * sizeof(std::uint32_t),
                       to == DType::Float32 ? 0 : box.voxels() * sizeof(float)};
    };
    task.run = [rayOf](Context& context, const Tile& tile) {
        return shapedAs(context, rayOf(tile.frame).follow(context, tile.inputs.front(), tile.box).value(),
                        {{}, tile.dtype, tile.clipFlag});
    };
    const auto inPieces = [rayOf](Sweep& sweep) {
        Store distances = sweep.makeStore(DType::Float32, sweep.box);
        followInPieces(sweep, rayOf(sweep.frame), distances, sweep.box, 16);
        return distances;
    };
    return {task.geometry(), Swept{inPieces, task.tiled()}};
}

}  // namespace

std::vector<Vector3> planarRays(int count) {
    if (count < 3) {
        throw UsageError("a single plane takes at least 3 rays");
    }
    std::vector<Vector3> rays(count);
    for (int k = 0; k < count; ++k) {
        const double angle = 2 * std::numbers::pi * k / count;
        rays[k] = {0, std::sin(angle), std::cos(angle)};
    }
    return rays;
}

std::vector<Vector3> goldenSpiralRays(int count, const Vector3& anisotropy) {
    if (count < 4) {
        throw UsageError("a stack of several planes takes at least 4 rays");
    }
    std::vector<Vector3> rays(count);
    for (int k = 0; k < count; ++k) {
        const double z = -1 + 2.0 * k / (count - 1);
        const double angle = k * std::numbers::pi * (3 - std::sqrt(5.0));
        const double radius = std::sqrt(1 - z * z);
        const Vector3 ray{z / anisotropy[kZ], radius * std::sin(angle) / anisotropy[kY],
                          radius * std::cos(angle) / anisotropy[kX]};
        const double length = std::hypot(ray[kZ], ray[kY], ray[kX]);
        rays[k] = {ray[kZ] / length, ray[kY] / length, ray[kX] / length};
    }
    return rays;
}

DeviceArray starDistances(Context& context, const DeviceArray& labels, const Vector3& ray, const Index3& grid,
                          const Output& output) {
    const Box3 box = Box3::of(sizeOnGrid(labels.size, grid));
    return shapedAs(context,
                    StarRay(ray, labels.size, grid).follow(context, {labels, labels.box()}, box).value(),
                    output);
}

Operation starDistancesOperation() {
    return {.name = "star_distances",
            .label = "Star distances (StarDist)",
            .family = "Segment",
            .help =
                "Makes a channel for each ray: the distance in voxels along it to the edge of the labelled "
                "object.",
            .footprint = Footprint::Whole,
            .parameters =
                {{.name = "rays",
                  .label = "Rays",
                  .help = "How many directions. If it is not given, 32 for a single plane and else 70.",
                  .limits = {3, 1024},
                  .slider = {4, 128},
                  .isWhole = true},
                 {.name = "grid",
                  .label = "Grid",
                  .help = "Starts rays from every n-th voxel only.",
                  .kind = ParameterKind::Factors,
                  .defaultValue = "1",
                  .limits = {1, 65535},
                  .slider = {1, 8},
                  .isWhole = true},
                 {.name = "anisotropy",
                  .label = "Anisotropy",
                  .help = "The shape of a voxel, such as 2,1,1. Rays in 3D are spread evenly for that shape.",
                  .kind = ParameterKind::Factors,
                  .defaultValue = "1",
                  .limits = {1e-3, 1e3},
                  .slider = {1, 10}}},
            .prepare = prepareStarDistances,
            .knownAnswer = {"rays=4", known::numberedBlocks, [](double z, double y, double x) {
                                return known::blocks(z, y, x) > 0 ? z - 1 : 0;
                            }}};
}

}  // namespace voxkiln
