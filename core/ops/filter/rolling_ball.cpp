#include "core/ops/filter/rolling_ball.h"

#include "core/device/memory_pool.h"
#include "core/ops/composition.h"
#include "core/ops/engine/ball.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/filter/morphology.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kSquareSide = 8;
constexpr Index3 kSquareOfTaps{1, kSquareSide, kSquareSide};
constexpr std::int64_t kMostRollingTaps = 1 << 23;

struct RollingBall {
    Vector3 radii{};
    double height = 0;     ///< in the unit of the voxel values
    bool isWhole = false;  ///< whether drops are rounded down
    Index3 reach{};

    /// How far its surface lies below its top. Infinite beside the ball.
    float dropAt(const Index3& offset) const {
        // In this form a round ball's drop is exact wherever it is a whole number.
        const double longest = std::ranges::max(radii);
        double rest = longest * longest;
        for (const Axis axis : kAxes) {
            if (std::abs(offset[axis]) > reach[axis]) {
                return HUGE_VALF;
            }
            const auto along = static_cast<double>(offset[axis]);
            rest -= along == 0 ? 0 : std::pow(along * (longest / radii[axis]), 2);
        }
        if (rest < -2e-9 * longest * longest) {
            return HUGE_VALF;
        }
        const double drop =
            longest == 0 ? 0 : (longest - std::sqrt(std::max(rest, 0.0))) * (height / longest);
        return static_cast<float>(isWhole ? std::floor(drop + 1e-9) : drop);
    }
};

/// The tables of kernels/filter/rolling_ball.cl.
struct BallInSquares {
    Index3 reach{};
    Index3 window{};              ///< of whole squares
    std::vector<Index3> corners;  ///< in the window; those near the top come first, since they win most often
    std::vector<float> bounds;
    std::vector<float> drops;

    explicit BallInSquares(const RollingBall& ball) : reach(ball.reach) {
        const Box3 grid = blocksOver(Box3::of(windowOfReach(reach)), kSquareOfTaps);
        window = {grid[kZ].end, grid[kY].end * kSquareSide, grid[kX].end * kSquareSide};
        std::multimap<float, std::pair<Index3, std::vector<float>>> byLeastDrop;
        forEachVoxelOf(grid, [&](const Index3& square) {
            const Index3 corner{square[kZ], square[kY] * kSquareSide, square[kX] * kSquareSide};
            std::vector<float> own;
            forEachVoxelOf(Box3::at(corner, kSquareOfTaps).relativeTo(Box3::at(reach, {})),
                           [&](const Index3& offset) { own.push_back(ball.dropAt(offset)); });
            if (const float least = std::ranges::min(own); std::isfinite(least)) {
                byLeastDrop.emplace(least, std::pair(corner, std::move(own)));
            }
        });
        for (const auto& [least, square] : byLeastDrop) {
            corners.push_back(square.first);
            bounds.insert(bounds.end(), {least, std::ranges::max(square.second)});
            drops.insert(drops.end(), square.second.begin(), square.second.end());
        }
    }

    Index3 paddedFor(const Index3& size) const { return paddedSize(size, window, {1, 1, 1}); }
};

SeparableFilter minimumOfSquares() {
    return {Fold::Minimum, kSquareOfTaps, {}, {BorderMode::Nearest}};
}

void tryRolling(Context& context, const KernelSpec& kernel);

/// `input` has no NaN.
DeviceArray rolledUnder(Context& context, const DeviceArray& input, const Box3& region,
                        const BallInSquares& ball) {
    MemoryPool& memory = context.memory();
    const Box3 positions = Box3::at(region.grown(ball.reach, {}).begin(), ball.paddedFor(region.size()));
    const DeviceArray voxels = paddedFloats(context, input, positions, {BorderMode::Constant, HUGE_VAL});
    const DeviceArray minima = applySeparable(context, voxels, minimumOfSquares(),
                                              {Box3::at({0, kSquareSide / 2, kSquareSide / 2}, voxels.size)});
    DeviceArray result = memory.allocate(DType::Float32, region.size());
    const std::int64_t lanes = floatLanes(context);
    context.kernels().run(
        {"filter/rolling_ball.cl",
         "roll_ball",
         rowGroup(context),
         {{"IN", "float32"}, {"OUT", "float32"}, {"SIDE", std::to_string(kSquareSide)}},
         tryRolling},
        {{result.size[kZ], result.size[kY], divideRoundingUp(result.size[kX], lanes)},
         2 * static_cast<double>(ball.drops.size())},
        {voxels, minima, voxels.size, offsetOf(ball.reach, voxels.size),
         memory.tableOf(offsetsIn(voxels.box(), ball.corners)), memory.tableOf(ball.bounds),
         memory.tableOf(ball.drops), KernelArgument::toInt(std::ssize(ball.corners)), result, result.size});
    return result;
}

void tryRolling(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen in(context, DType::Float32, {1, 19, 45}, 100);
    const RollingBall ball{{0, 11, 11}, 60, true, {0, 11, 11}};
    const auto lowest = [&](const Index3& at) {
        double best = HUGE_VAL;
        const Box3 centre = Box3::at(at, {1, 1, 1});
        forEachVoxelOf(intersection(centre.grown(ball.reach, ball.reach), in.array.box()),
                       [&](const Index3& other) {
                           const Index3 offset{0, other[kY] - at[kY], other[kX] - at[kX]};
                           best = std::min(best, in(other) + ball.dropAt(offset));
                       });
        return best;
    };
    expectVoxels(context, rolledUnder(context, in.array, in.array.box(), BallInSquares(ball)), lowest);
}

RollingBall rollingBallOf(const Arguments& arguments, bool isWhole) {
    const Index3& size = arguments.input().shape.space;
    // A disc needs no voxel size along z.
    VolumeInfo grid = arguments.input();
    grid.shape.space[kZ] = arguments.flag("in_plane") ? 1 : size[kZ];
    RollingBall ball{.radii = arguments.withInput(grid).lengths("radius"), .isWhole = isWhole};
    ball.radii[kZ] = arguments.flag("in_plane") ? 0 : ball.radii[kZ];
    ball.height = arguments.has("height") ? arguments.number("height") : std::ranges::max(ball.radii);
    ball.reach = reachOfBall(ball.radii);
    for (const Axis axis : kAxes) {
        ball.reach[axis] = std::min(ball.reach[axis], size[axis] - 1);
    }
    if (product(windowOfReach(ball.reach)) > kMostRollingTaps) {
        throw UsageError("a ball of " + formatSize(windowOfReach(ball.reach)) +
                         " voxels is too large; use a smaller radius, or bin the stack first");
    }
    return ball;
}

Task prepareRollingBall(const Arguments& arguments) {
    const DType input = arguments.input().dtype;
    const DType dtype =
        arguments.resultType(input == DType::UInt8 || input == DType::UInt16 ? input : DType::Float32);
    const auto ball =
        std::make_shared<const BallInSquares>(rollingBallOf(arguments, isInteger(input) && isInteger(dtype)));
    const double sign = arguments.choice<Background>("background") == Background::Dark ? 1 : -1;
    const std::array<double, 4> constants{sign, HUGE_VAL, isInteger(input) ? 0 : std::nan("")};

    Composition steps(arguments.inputs(), BorderMode::Constant);
    const Composition::Value recorded = steps.gapsAsNan(0);
    const Composition::Value level =
        steps.add({.inputs = {steps.formula("where(isnan(a), q, p * a)", {recorded}, constants)},
                   .run =
                       [ball](Context& context, const Tile& tile) {
                           return rolledUnder(context, tile.input(),
                                              tile.box.relativeTo(tile.inputs.front().box), *ball);
                       },
                   .window = windowOfReach(ball->reach),
                   .scratch =
                       [ball](const Index3&, const Index3& to) {
                           const Index3 padded = ball->paddedFor(to);
                           Scratch arrays = minimumOfSquares().scratch(DType::Float32, padded, padded);
                           arrays.insert(arrays.end(), 2, product(padded) * sizeof(float));
                           return arrays;
                       }});
    steps.formula(arguments.text("result") == "background" ? "where(isnan(a), r, p * b)"
                                                           : "where(isnan(a), r, p * a - b)",
                  {recorded, level}, constants);
    TiledTask task = steps.task(dtype);
    clearOutsideRecorded(task);
    return task;
}

}  // namespace

Operation rollingBallOperation() {
    return {
        .name = "rolling_ball",
        .label = "Subtract background (rolling ball)",
        .family = "Morphology",
        .help = "Rolls a ball under the intensities, and subtracts the background that its top traces.",
        .parameters = {{.name = "radius",
                        .label = "Radius",
                        .help = "At least the radius of the largest object to keep.",
                        .kind = ParameterKind::Lengths,
                        .defaultValue = "50",
                        .limits = {0, 1024},
                        .slider = {1, 200}},
                       {.name = "background",
                        .label = "Background",
                        .help = "Dark for fluorescence. On a bright one, dark objects come out bright.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "dark",
                        .choices = {"dark", "bright"}},
                       {.name = "result",
                        .label = "Result",
                        .help = "The stack without its background, or the background itself.",
                        .kind = ParameterKind::Choice,
                        .defaultValue = "subtracted",
                        .choices = {"subtracted", "background"}},
                       {.name = "in_plane",
                        .label = "Plane by plane",
                        .help = "Each plane gets a background of its own. Otherwise the ball reaches along z "
                                "too, which is much slower.",
                        .kind = ParameterKind::Flag,
                        .defaultValue = "true"},
                       {.name = "height",
                        .label = "Height",
                        .help = "The ball's radius in intensity. If it is not given, its radius in voxels. A "
                                "higher ball follows a steeper background.",
                        .limits = {0, 1e30},
                        .isIntensity = true,
                        .isDifference = true,
                        .advanced = true}},
        .prepare = prepareRollingBall,
        .knownAnswer = {"radius=9", [](double z, double y, double x) { return 100 + known::point(z, y, x); },
                        known::point}};
}

}  // namespace voxkiln
