#include "core/ops/segment/distance.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"
#include "core/ops/objects/exchange.h"
#include "core/ops/segment/bit_mask.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// The passes of a transform. They count in the finest step, so that cubic voxels give whole squares.
class DistancePasses {
public:
    DistancePasses(Context& context, const Vector3& step, const Index3& size)
        : context_(context), step_(step), unit_(step[finestAxis(step, size)]) {
        for (const Axis axis : {kX, kY, kZ}) {
            if (axis != kX && size[axis] == 1) {
                continue;
            }
            if (const double ratio = step[axis] / unit_; size[axis] > 1 && !(unit_ > 0 && ratio <= 1e6)) {
                throw UsageError(
                    "voxel sizes must be positive, and within a factor of a million of each other");
            }
            axes_.push_back(axis);
        }
    }

    const std::vector<Axis>& axes() const { return axes_; }

    /// `squares` is what the passes before made. `input` is the mask, or else uint32 labels.
    DeviceArray run(const std::vector<Axis>& axes, DistanceTo target, const DeviceArray& input,
                    DeviceArray squares) const {
        for (const Axis axis : axes) {
            if (target == DistanceTo::OtherLabels) {
                squares = alongLines(axis, squares, input.buffer,
                                     context_.memory().allocate(DType::Float32, input.size));
            } else {
                squares = axis == kX ? alongRows(input) : acrossRows(axis, squares);
            }
        }
        return squares;
    }

private:
    /// The trial takes the job's own way, so that it compiles nothing else: from a mask of this type, or else
    /// from labels.
    static KernelSpec kernel(const std::string& name, std::optional<DType> mask = {}) {
        const auto trial = [mask](Context& context, const KernelSpec&) {
            const Specimen blocks(context, mask.value_or(DType::UInt32), known::kBlocksSize,
                                  known::byIndex(known::blocks));
            const VoxelValues depth = known::byIndex(known::depthInBlock);
            const DistancePasses passes(context, {1, 1, 1}, known::kBlocksSize);
            expectVoxels(
                context,
                passes.run(passes.axes(), mask ? DistanceTo::Zero : DistanceTo::OtherLabels, blocks.array,
                           {}),
                [&](const Index3& at) { return mask || blocks(at) != 0 ? depth(at) : std::nan(""); }, 1e-5);
        };
        return {.file = "segment/distance.cl", .name = name, .trial = trial};
    }
    float weight(Axis axis) const { return static_cast<float>(std::pow(step_[axis] / unit_, 2)); }
    float unitAfter(Axis axis) const { return axis == axes_.back() ? static_cast<float>(unit_) : 0; }

    DeviceArray alongRows(const DeviceArray& mask) const {
        const Index3 words = wordsOf(mask.size);
        const std::int32_t rows = KernelArgument::toInt(words[kZ] * words[kY]);
        const DeviceBuffer bits = packBits(context_, mask);
        const DeviceBuffer around =
            context_.memory().allocateBytes(product(words) * 2 * sizeof(std::int32_t));
        runOverItems(context_, kernel("find_zeros", mask.dtype), rows, 40 * static_cast<double>(words[kX]),
                     {bits, KernelArgument::toInt(mask.size[kX]), rows, around});
        DeviceArray result = context_.memory().allocate(DType::Float32, mask.size);
        runOverRows(context_, kernel("along_rows", mask.dtype), mask.size,
                    {bits, around, weight(kX), unitAfter(kX), result, mask.size}, 40);
        return result;
    }

    DeviceArray acrossRows(Axis axis, const DeviceArray& squares) const {
        constexpr std::int64_t kLanes = 16;
        const Index3& size = squares.size;
        DeviceArray result = context_.memory().allocate(DType::Float32, size);
        if (!context_.prefersVectors()) {
            return alongLines(axis, squares, nullptr, result);
        }
        const DeviceBuffer unsettled = zeroInt(context_);
        context_.kernels().run(
            {.file = "segment/distance.cl",
             .name = "look_nearby",
             .group = rowGroup(context_),
             .defines = {{"LANES", std::to_string(size[kX] >= kLanes ? kLanes : 1)}},
             .trial = tryLookingNearby},
            {{size[kZ], size[kY], 1}, 30.0 * static_cast<double>(size[kX])},
            {squares, size, axis == kZ ? 1 : 0, weight(axis), unitAfter(axis), result, unsettled});
        return readInt(context_, unsettled) == 0 ? result : alongLines(axis, squares, nullptr, result);
    }

    /// From one 0 to voxels both near and far.
    static void tryLookingNearby(Context& context, const KernelSpec& kernel) {
        const Index3 size{3, 50, kernel.defines.at("LANES") == "1" ? 9 : 21};
        const Specimen rows(context, DType::Float32, size, [](const Index3& at) {
            return at[kZ] == 0 && at[kY] == 1 ? static_cast<double>(at[kX] * at[kX]) : HUGE_VAL;
        });
        const DistancePasses passes(context, {1, 1, 1}, size);
        expectVoxels(
            context, passes.run({kY, kZ}, DistanceTo::Zero, {}, rows.array),
            [](const Index3& at) { return std::hypot(at[kZ], at[kY] - 1, at[kX]); }, 1e-4);
    }

    DeviceArray alongLines(Axis axis, const DeviceArray& squares, const DeviceBuffer& labels,
                           DeviceArray result) const {
        const Index3 size = result.size;
        const DeviceArray sites = context_.memory().allocate(DType::Int32, size);
        const Axis inner = axis == kX ? kY : kX;
        const Axis outer = axis == kZ ? kY : kZ;
        const Index3 lines{1, size[outer], size[inner]};
        const Index3 strides = stridesOf(size);
        KernelSpec spec = kernel("along_lines");
        spec.group = {1, 1, 64};
        context_.kernels().run(
            spec, {lines, 80 * static_cast<double>(size[axis])},
            {squares, labels, lines, strides[inner], strides[outer], strides[axis],
             KernelArgument::toInt(size[axis]), weight(axis), unitAfter(axis), sites, result});
        return result;
    }

    Context& context_;
    Vector3 step_;
    double unit_;
    std::vector<Axis> axes_;
};

Task prepareDistance(const Arguments& arguments) {
    tellAboutUnits(arguments);
    const auto sweep = [step = voxelSizeInUnits(arguments)](Sweep& over) {
        over.passes = 2;
        return distancesIn(over, Field::of(over, over.inputs.front()), DistanceTo::Zero, step);
    };
    return wholeStackTask(arguments, {Content::Mask, DType::Float32, Content::Intensity, 2, sweep});
}

}  // namespace

Store distancesIn(const Sweep& sweep, const Field& input, DistanceTo target, const Vector3& step) {
    Context& context = sweep.context;
    const DistancePasses passes(context, step, sweep.box.size());
    const auto needs = [&](const Box3& piece) {
        // The mask's words and their neighbours take the room of two arrays, but for rows of a single voxel.
        return Scratch(input.arrays + (piece[kX].size() == 1 ? 4 : 3), piece.voxels() * sizeof(float));
    };
    // The passes along x and y share one visit if a plane fits.
    const bool planeFits = sweep.fits(needs(Box3::of({1, sweep.box[kY].size(), sweep.box[kX].size()})));
    std::vector<std::vector<Axis>> visits;
    for (const Axis axis : passes.axes()) {
        if (axis != kY || !planeFits) {
            visits.emplace_back();
        }
        visits.back().push_back(axis);
    }
    Store squares = sweep.makeStore(DType::Float32, sweep.box);
    for (const std::vector<Axis>& axes : visits) {
        const bool isFirst = &axes == &visits.front();
        for (const Box3& piece : sweep.pieces(sweep.box, needs, axes)) {
            const DeviceArray voxels =
                isFirst || target == DistanceTo::OtherLabels ? input.load(piece) : DeviceArray{};
            squares.save(
                context,
                passes.run(axes, target, voxels, isFirst ? DeviceArray{} : squares.load(context, piece)),
                piece);
            sweep.advanceBy(piece);
        }
    }
    return squares;
}

Operation distanceOperation() {
    return {.name = "distance",
            .label = "Distance to background",
            .family = "Segment",
            .help = "Each voxel of a mask becomes its exact distance to the nearest voxel that is 0.",
            .footprint = Footprint::Whole,
            .parameters = {unitsParameter("The unit of the distances.")},
            .prepare = prepareDistance,
            .knownAnswer = {
                .input = known::blocks,
                .result = [](double z, double y, double x) { return known::depthInBlock(z, y, x) / 4; },
                .tolerance = 1e-6,
                .spacing = {0.25, 0.25, 0.25}}};
}

}  // namespace voxkiln
