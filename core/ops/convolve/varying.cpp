#include "core/ops/convolve/varying.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/convolve/convolve.h"
#include "core/ops/declare.h"
#include "core/ops/engine/direct_convolution.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryBlending(Context& context, const KernelSpec& kernel) {
    const Specimen total(context, DType::Float32, kSpecimenSize, 100);
    const Specimen part(context, DType::Float32, kSpecimenSize, 100, 1);
    const Specimen factors(context, DType::Float32, {1, 1, kSpecimenSize[kX]}, 2, 2);
    runOverRows(context, kernel, kSpecimenSize,
                {total.array, kSpecimenSize, Index3{}, part.array, kSpecimenSize, factors.array,
                 factors.array, factors.array});
    expectVoxels(context, total.array, [&](const Index3& at) {
        return total(at) +
               part(at) * factors({0, 0, at[kZ]}) * factors({0, 0, at[kY]}) * factors({0, 0, at[kX]});
    });
}

class KernelGrid {
public:
    /// `largest` cuts each kernel down about its centre.
    KernelGrid(const Index3& stackSize, const Index3& arraySize, const Index3& grid, KernelLayout layout,
               const Index3& largest)
        : stackSize_(stackSize), arraySize_(arraySize), grid_(grid), layout_(layout) {
        for (const Axis axis : kAxes) {
            const std::int64_t parts = layout == KernelLayout::Mosaic ? grid[axis]
                                       : axis == kZ                   ? product(grid)
                                                                      : 1;
            if (grid[axis] < 1 || grid[axis] > stackSize[axis] || parts > arraySize[axis] ||
                (layout == KernelLayout::Stack && arraySize[axis] % parts != 0)) {
                throw UsageError("a grid of " + formatSize(grid) + " does not fit kernels of " +
                                 formatSize(arraySize) + " and a stack of " + formatSize(stackSize) +
                                 " along " + axisName(axis));
            }
            window_[axis] = std::min(arraySize[axis] / parts, largest[axis]);
        }
        checkDirectKernel(window_);
    }

    const Index3& window() const { return window_; }

    DeviceArray run(Context& context, const Patch& input, const DeviceArray& kernels, const Box3& box,
                    const Border& border, const Output& output) const {
        const DeviceArray total = applyFormula(context, voxelFormula("0"), {{}, box});
        for (std::int64_t number = 0; number < product(grid_); ++number) {
            const Index3 cell{number / grid_[kX] / grid_[kY], number / grid_[kX] % grid_[kY],
                              number % grid_[kX]};
            const Box3 reached = intersection(supportOf(cell), box);
            if (reached.empty()) {
                continue;
            }
            const DeviceArray part = convolveDirectly(context, input.array, kernels, kernelBox(cell, number),
                                                      border, {reached.relativeTo(input.box)});
            const auto factors = [&](Axis axis) {
                return context.memory().tableOf(weights(axis, cell[axis], reached[axis]));
            };
            runOverRows(context, {.file = "convolve/blend.cl", .name = "blend_into", .trial = tryBlending},
                        part.size,
                        {total, total.size, reached.relativeTo(box).begin(), part, part.size, factors(kZ),
                         factors(kY), factors(kX)});
        }
        return convert(context, total, {{}, output.dtype, output.clipFlag});
    }

private:
    static std::int64_t centreOf(std::int64_t block, std::int64_t blocks, std::int64_t length) {
        const std::int64_t begin = block * length / blocks;
        return begin + ((block + 1) * length / blocks - begin) / 2;
    }

    std::int64_t centre(Axis axis, std::int64_t block) const {
        return centreOf(block, grid_[axis], stackSize_[axis]);
    }

    /// Where the cell's weight is above 0.
    Box3 supportOf(const Index3& cell) const {
        Box3 support = Box3::of(stackSize_);
        for (const Axis axis : kAxes) {
            support[axis].begin = cell[axis] > 0 ? centre(axis, cell[axis] - 1) + 1 : 0;
            support[axis].end =
                cell[axis] + 1 < grid_[axis] ? centre(axis, cell[axis] + 1) : stackSize_[axis];
        }
        return support;
    }

    std::vector<float> weights(Axis axis, std::int64_t block, const Range& range) const {
        std::vector<float> values;
        const std::int64_t own = centre(axis, block);
        for (std::int64_t index = range.begin; index < range.end; ++index) {
            const std::int64_t neighbour = index < own ? block - 1 : block + 1;
            const bool blends = neighbour >= 0 && neighbour < grid_[axis];
            values.push_back(blends ? 1 - static_cast<float>(index - own) /
                                              static_cast<float>(centre(axis, neighbour) - own)
                                    : 1);
        }
        return values;
    }

    Box3 kernelBox(const Index3& cell, std::int64_t number) const {
        Index3 corner{};
        for (const Axis axis : kAxes) {
            const std::int64_t middle = layout_ == KernelLayout::Mosaic
                                            ? centreOf(cell[axis], grid_[axis], arraySize_[axis])
                                        : axis == kZ ? centreOf(number, product(grid_), arraySize_[axis])
                                                     : arraySize_[axis] / 2;
            corner[axis] = middle - window_[axis] / 2;
        }
        return Box3::at(corner, window_);
    }

    Index3 stackSize_;
    Index3 arraySize_;
    Index3 grid_;
    KernelLayout layout_;
    Index3 window_{};
};

Task prepareVarying(const Arguments& arguments) {
    const Vector3 counts = arguments.factors("grid");
    const Index3 kernels = arguments.input(1).shape.space;
    const KernelGrid grid(arguments.input().shape.space, kernels, rounded(counts),
                          arguments.choice<KernelLayout>("layout"),
                          arguments.has("size") ? arguments.sizes("size") : kernels);
    TiledTask task = kernelTask(arguments, grid.window());
    task.scratch = [grid](const Box3& box) {
        Scratch sizes = directConvolutionScratch(grid.window(), box.size());
        sizes.insert(sizes.end(), 2, box.voxels() * sizeof(float));
        return sizes;
    };
    task.run = [grid, border = borderOf(arguments)](Context& context, const Tile& tile) {
        return grid.run(context, tile.inputs[0], tile.inputs[1].array, tile.box, border, tile.output());
    };
    return task;
}

}  // namespace

DeviceArray convolveVarying(Context& context, const DeviceArray& input, const DeviceArray& kernels,
                            const Index3& grid, KernelLayout layout, const Border& border,
                            const Output& output) {
    return KernelGrid(input.size, kernels.size, grid, layout, kernels.size)
        .run(context, {input, input.box()}, kernels, output.region.value_or(input.box()), border, output);
}

Operation convolveVaryingOperation() {
    Parameter size = windowSizeParameter(31);
    size.help =
        "Uses only this much of each kernel, about its centre, which is faster. All of it if not given.";
    size.defaultValue.clear();
    return {.name = "convolve_varying",
            .label = "Convolve with a grid of kernels",
            .family = "Convolve",
            .help =
                "Blurs with a point spread function that changes across the stack, blending between the "
                "kernels of a grid.",
            .parameters =
                withBorder({kernelParameter("A file or a step's id that holds all kernels of the grid."),
                            {.name = "grid",
                             .label = "Grid",
                             .help = "The number of kernels along each axis.",
                             .kind = ParameterKind::Factors,
                             .defaultValue = "1",
                             .limits = {1, 256},
                             .slider = {1, 16},
                             .isWhole = true},
                            {.name = "layout",
                             .label = "Layout",
                             .help = "A mosaic has the kernels side by side. A stack has them one after "
                                     "another along z, x fastest.",
                             .kind = ParameterKind::Choice,
                             .defaultValue = "mosaic",
                             .choices = {"mosaic", "stack"}},
                            size}),
            .prepare = prepareVarying,
            // Two kernels of one voxel, 1 and 3, whose centres are at z = 2 and 7.
            .knownAnswer = {"input=source kernel=step2 grid=2,1,1",
                            known::edge,
                            [](double z, double y, double x) {
                                return known::edge(z, y, x) * (1 + 2 * std::clamp((z - 2) / 5, 0.0, 1.0));
                            },
                            1e-3,
                            {"rank_downscale size=5,21,290", "expression formula=1+2*z"}}};
}

}  // namespace voxkiln
