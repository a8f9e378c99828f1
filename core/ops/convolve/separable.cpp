#include "core/ops/convolve/separable.h"

#include <mutex>

#include "core/base/error.h"
#include "core/device/transfers.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/convolve/convolve.h"
#include "core/ops/declare.h"
#include "core/ops/engine/direct_convolution.h"
#include "core/ops/engine/formula_map.h"

namespace voxkiln {
namespace {

SeparableFilter convolutionFilter(const AxisKernels& kernels, const Border& border) {
    std::array<std::vector<float>, 3> flipped;
    for (const Axis axis : kAxes) {
        flipped[axis].assign(kernels[axis].rbegin(), kernels[axis].rend());
    }
    SeparableFilter filter = SeparableFilter::weighted(flipped, border);
    filter.reflected = true;
    return filter;
}

Parameter axisKernelParameter(const std::string& axis) {
    return {.name = axis,
            .label = "Along " + axis,
            .help = "The weights along " + axis + ", such as 1,2,1.",
            .kind = ParameterKind::Numbers,
            .defaultValue = "1",
            .limits = {-1e38, 1e38}};
}

Task prepareLowRank(const Arguments& arguments) {
    const Index3 window = arguments.input(1).shape.space;
    checkDirectKernel(window);
    TiledTask task = kernelTask(arguments, window);
    task.scratch = [window, inputBox = task.inputBox](const Box3& box) {
        Scratch sizes =
            SeparableFilter{.window = window}.scratch(DType::Float32, inputBox(0, box).size(), box.size());
        sizes.insert(sizes.end(), {box.voxels() * sizeof(float), box.voxels() * sizeof(float),
                                   product(window) * sizeof(double)});
        return sizes;
    };
    // Each frame may have its own kernel, but all of its tiles have the same.
    struct LastFit {
        std::mutex mutex;
        std::vector<double> kernel;
        std::vector<AxisKernels> series;
    };
    task.run = [terms = std::llround(arguments.number("terms")), border = borderOf(arguments),
                last = std::make_shared<LastFit>()](Context& context, const Tile& tile) {
        const DeviceArray doubles = convert(context, tile.inputs[1].array, {.dtype = DType::Float64});
        std::vector<double> kernel(product(doubles.size));
        context.transfers().read(doubles.buffer, std::as_writable_bytes(std::span(kernel)));
        const std::lock_guard lock(last->mutex);
        if (kernel != last->kernel) {
            last->series = separableSeries(kernel, doubles.size, terms);
            last->kernel = kernel;
        }
        return convolveLowRank(context, tile.input(), last->series, border, tile.output());
    };
    return task;
}

}  // namespace

DeviceArray convolveSeparable(Context& context, const DeviceArray& input, const AxisKernels& kernels,
                              const Border& border, const Output& output) {
    return applySeparable(context, input, convolutionFilter(kernels, border), output);
}

DeviceArray convolveLowRank(Context& context, const DeviceArray& input,
                            const std::vector<AxisKernels>& series, const Border& border,
                            const Output& output) {
    const auto term = [&](std::size_t index) {
        return convolveSeparable(context, input, series.at(index), border,
                                 series.size() == 1 ? output : Output{output.region});
    };
    DeviceArray sum = term(0);
    const Box3 box = sum.box();
    for (std::size_t index = 1; index < series.size(); ++index) {
        sum = applyFormula(context, voxelFormula("a + b"), {{{sum, box}, {term(index), box}}, box},
                           index + 1 == series.size() ? output : Output{});
    }
    return sum;
}

Operation convolveSeparableOperation() {
    return {.name = "convolve_separable",
            .label = "Convolve each axis",
            .family = "Convolve",
            .help = "Convolves with one list of weights along each axis.",
            .parameters = withBorderAndStride(
                {axisKernelParameter("z"), axisKernelParameter("y"), axisKernelParameter("x")}),
            .prepare = [](const Arguments& arguments) -> Task {
                return separableTask(
                    arguments, convolutionFilter(
                                   {arguments.numbers("z"), arguments.numbers("y"), arguments.numbers("x")},
                                   borderOf(arguments)));
            },
            .knownAnswer = {"z=2,0 x=0,0,1 mode=nearest", known::ramp,
                            [](double z, double y, double x) { return 2 * known::ramp(z + 1, y, x - 1); }}};
}

Operation convolveLowRankOperation() {
    return {.name = "convolve_low_rank",
            .label = "Convolve approximately",
            .family = "Convolve",
            .help =
                "Convolves with a few separable kernels that add up to nearly the given one. Fast for a "
                "large, smooth kernel.",
            .parameters = withBorder(
                {kernelParameter("A file or a step's id."),
                 {.name = "terms",
                  .label = "Terms",
                  .help = "With more terms, the sum comes closer to the kernel. A Gaussian needs one.",
                  .defaultValue = "2",
                  .limits = {1, 256},
                  .slider = {1, 10},
                  .isWhole = true}}),
            .prepare = prepareLowRank,
            .knownAnswer = knownShiftByKernel("")};
}

}  // namespace voxkiln
