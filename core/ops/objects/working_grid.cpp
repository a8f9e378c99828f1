#include "core/ops/objects/working_grid.h"

#include <numeric>

#include "core/ops/engine/grids.h"
#include "core/ops/engine/region.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {
namespace {

/// As in kernels/resample/blocks.cl.
struct BetweenBlocks {
    std::int32_t near;
    std::int32_t far;
    float share;
};

void tryBlockMeans(Context& context, const KernelSpec& kernel);
void tryEnlarging(Context& context, const KernelSpec& kernel);

DeviceArray meansOfBlocks(Context& context, const DeviceArray& input, const Index3& factor) {
    DeviceArray means = context.memory().allocate(DType::Float32, blocksOver(input.box(), factor).size());
    runOverRows(context,
                {.file = "resample/blocks.cl",
                 .name = "block_means",
                 .defines = {{"IN", dtypeName(input.dtype)}},
                 .trial = tryBlockMeans},
                means.size, {input, input.size, factor, means, means.size},
                10.0 * static_cast<double>(product(factor)));
    return means;
}

/// `blocks` holds the neighbours of those of `box` too, as far as there are any.
DeviceArray enlargeBlocks(Context& context, const Patch& blocks, const DeviceArray& margins,
                          const Index3& factor, const Box3& box) {
    std::vector<BetweenBlocks> places;
    for (const Axis axis : kAxes) {
        for (std::int64_t index = box[axis].begin; index < box[axis].end; ++index) {
            const std::int64_t near = index / factor[axis] - blocks.box[axis].begin;
            const double away =
                (static_cast<double>(index % factor[axis]) + 0.5) / static_cast<double>(factor[axis]) - 0.5;
            const std::int64_t far =
                std::clamp<std::int64_t>(near + (away < 0 ? -1 : 1), 0, blocks.box[axis].size() - 1);
            places.push_back({KernelArgument::toInt(near), KernelArgument::toInt(far),
                              static_cast<float>(std::abs(away))});
        }
    }
    DeviceArray result = context.memory().allocate(blocks.array.dtype, box.size());
    runOverRows(
        context,
        {.file = "resample/blocks.cl",
         .name = "enlarge_blocks",
         .defines = {{"IN", "float32"}},
         .trial = tryEnlarging},
        result.size,
        {blocks.array, margins, blocks.array.size, context.memory().tableOf(places), result, result.size},
        80);
    return result;
}

void tryBlockMeans(Context& context, const KernelSpec& kernel) {
    const Specimen in(context, kernel.type("IN"), kSpecimenSize, 100);
    const Index3 factor{1, 2, 3};
    expectVoxels(
        context, meansOfBlocks(context, in.array, factor),
        [&](const Index3& at) {
            const std::vector<double> block =
                in.within(intersection(Box3::at({at[kZ], 2 * at[kY], 3 * at[kX]}, factor), in.array.box()));
            return std::accumulate(block.begin(), block.end(), 0.0) / static_cast<double>(block.size());
        },
        in.rounding());
}

void tryEnlarging(Context& context, const KernelSpec& /*kernel*/) {
    const Specimen words(context, DType::UInt32, kSpecimenSize, 1e9);
    const Specimen margins(context, DType::Float32, kSpecimenSize,
                           [](const Index3& at) { return at[kX] < 100 ? 5 : -1; });
    const Patch blocks{words.array, words.array.box()};
    const Box3 box = Box3::of({3, 14, 597});
    expectVoxels(
        context, enlargeBlocks(context, blocks, margins.array, {1, 2, 2}, box), [&](const Index3& at) {
            return at[kX] <= 200 ? words({at[kZ], at[kY] / 2, std::min<std::int64_t>(at[kX] / 2, 99)}) : 0;
        });
}

}  // namespace

WorkingGrid::WorkingGrid(Sweep sweep, const Index3& size, bool mayHaveGaps)
    : sweep_(std::move(sweep)), mayHaveGaps_(mayHaveGaps) {
    static const Recorded kAll;
    const double share = static_cast<double>(product(size)) / static_cast<double>(sweep_.box.voxels());
    sweep_.passes /= share;
    sweep_.box = Box3::of(size);
    sweep_.recorded = &kAll;
}

Store WorkingGrid::compute(const std::vector<Store>& inputs,
                           const std::function<void(Composition&)>& build) const {
    std::vector<VolumeInfo> described;
    described.reserve(inputs.size());
    for (const Store& input : inputs) {
        described.push_back(VolumeInfo::of({.space = size()}, input.dtype()));
    }
    Composition steps(described, BorderMode::Reflect);
    build(steps);
    return filtered(sweep_, steps.task(), inputs);
}

Store WorkingGrid::formula(std::string_view text, const std::vector<Store>& inputs,
                           const std::array<double, 4>& constants, DType dtype) const {
    std::vector<Field> fields;
    std::ranges::transform(inputs, std::back_inserter(fields),
                           [this](const Store& input) { return field(input); });
    return stored(sweep_, Field::ofFormula(sweep_, text, fields, constants, dtype));
}

Composition::Value WorkingGrid::blur(Composition& steps, Composition::Value input,
                                     const Vector3& sigma) const {
    Vector3 own = sigma;
    for (const Axis axis : kAxes) {
        own[axis] = size()[axis] > 1 ? own[axis] : 0;
    }
    const SeparableFilter filter = gaussianFilter(own, kWorkingTruncate, {});
    return mayHaveGaps_ ? steps.averageOfRecorded(input, filter) : steps.separable(input, filter);
}

Composition::Value WorkingGrid::extreme(Composition& steps, Composition::Value input, Fold fold,
                                        const Vector3& radius) const {
    SeparableFilter filter{.fold = fold};
    for (const Axis axis : kAxes) {
        filter.window[axis] = 2 * std::min<std::int64_t>(std::llround(radius[axis]), size()[axis] - 1) + 1;
    }
    if (!mayHaveGaps_) {
        return steps.separable(input, filter);
    }
    const std::array<double, 4> neutral{fold == Fold::Minimum ? HUGE_VAL : -HUGE_VAL};
    const Composition::Value found =
        steps.separable(steps.formula("where(isnan(a), p, a)", {input}, neutral), filter);
    return steps.formula("where(isnan(a), a, b)", {input, found});
}

Store WorkingGrid::blurred(const Store& input, const Vector3& sigma) const {
    return compute({input}, [&](Composition& steps) { blur(steps, 0, sigma); });
}

WorkingGrid WorkingGrid::coarser(const Index3& factor) const {
    return {sweep_, blocksOver(sweep_.box, factor).size(), mayHaveGaps_};
}

Store WorkingGrid::blockMeans(const TiledTask& task, const std::vector<Store>& inputs,
                              const Index3& factor) const {
    const auto voxelsOf = [&](Box3 blocks) {
        for (const Axis axis : kAxes) {
            blocks[axis] = {blocks[axis].begin * factor[axis], blocks[axis].end * factor[axis]};
        }
        return intersection(blocks, sweep_.box);
    };
    TiledTask means;
    means.result.dtype = DType::Float32;
    means.inputBox = [&](std::size_t input, const Box3& box) { return task.inputBox(input, voxelsOf(box)); };
    means.scratch = [&](const Box3& box) {
        Scratch arrays = task.scratch(voxelsOf(box));
        arrays.push_back(voxelsOf(box).voxels() * byteSize(task.result.dtype));
        return arrays;
    };
    means.run = [&](Context& context, Tile tile) {
        tile.box = voxelsOf(tile.box);
        tile.dtype = task.result.dtype;
        return meansOfBlocks(context, task.run(context, tile), factor);
    };
    Sweep blocks = coarser(factor).sweep();
    blocks.passes = sweep_.passes;
    return filtered(blocks, means, inputs);
}

Store WorkingGrid::blockMeans(const Store& input, const Index3& factor, const Recorded& recorded) const {
    TiledTask voxels;
    voxels.result.dtype = DType::Float32;
    voxels.run = [&](Context& context, const Tile& tile) {
        const Region region{recorded, tile.frame};
        return region.holds(tile.box) ? tile.input()
                                      : withGapsAsNan(context, tile.inputs.front(), tile.box, region).array;
    };
    return blockMeans(voxels, {input}, factor);
}

Store WorkingGrid::enlarged(const Store& blocks, const Index3& factor, const Store* margins) const {
    TiledTask task;
    task.result.dtype = blocks.dtype();
    task.inputBox = [&, all = blocksOver(sweep_.box, factor)](std::size_t, const Box3& box) {
        return intersection(blocksOver(box, factor).grown({1, 1, 1}, {1, 1, 1}), all);
    };
    task.run = [&](Context& context, const Tile& tile) {
        return enlargeBlocks(context, tile.inputs.front(),
                             margins != nullptr ? tile.inputs.back().array : DeviceArray{}, factor, tile.box);
    };
    return filtered(sweep_, task, margins != nullptr ? std::vector{blocks, *margins} : std::vector{blocks});
}

std::vector<Axis> planeAxes(const Vector3& voxelsPerLength, const Index3& size) {
    std::vector<Axis> axes{kX, kY, kZ};
    std::erase_if(axes, [&](Axis axis) { return size[axis] == 1; });
    std::ranges::stable_sort(axes, std::greater(), [&](Axis axis) { return voxelsPerLength[axis]; });
    axes.resize(std::min<std::size_t>(axes.size(), 2));
    return axes;
}

SeparableFilter roughnessFilter(const std::vector<Axis>& axes, bool isBroad) {
    std::array<std::vector<float>, 3> weights{{{1}, {1}, {1}}};
    const float unit = 1 / std::sqrt(isBroad ? 12.0F : 6.0F);
    for (const Axis axis : axes) {
        weights[axis] = isBroad ? std::vector{unit, unit, -2 * unit, -2 * unit, unit, unit}
                                : std::vector{unit, -2 * unit, unit};
    }
    return SeparableFilter::weighted(weights, {});
}

}  // namespace voxkiln
