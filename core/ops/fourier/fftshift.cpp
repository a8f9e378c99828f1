#include "core/ops/fourier/fftshift.h"

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/declare.h"
#include "core/ops/fourier/parameters.h"

namespace voxkiln {
namespace {

DeviceArray rolledUp(Context& context, const DeviceArray& input, const Index3& shift) {
    DeviceArray result = context.memory().allocate(input.dtype, input.size);
    for (int octant = 0; octant < 8; ++octant) {
        Box3 from;
        Index3 to{};
        for (const Axis axis : kAxes) {
            const std::int64_t split = input.size[axis] - shift[axis];
            const bool wraps = (octant >> axis & 1) != 0;
            from[axis] = wraps ? Range{split, input.size[axis]} : Range{0, split};
            to[axis] = wraps ? 0 : shift[axis];
        }
        if (!from.empty()) {
            context.kernels().copy(input, from, result, to);
        }
    }
    return result;
}

Task prepareFftShift(const Arguments& arguments) {
    const Index3 size = arguments.input().shape.space;
    const Index3 shift = fftShiftOf(size, fftAxesOf(arguments), arguments.flag("inverse"));
    TiledTask task = taskOnSameGrid(arguments, arguments.input().dtype);
    task.result.recorded = {};
    // Past its edge the input repeats, so the evaluator does the moving.
    task.inputBox = [size, shift](std::size_t, const Box3& box) {
        Index3 begin{};
        for (const Axis axis : kAxes) {
            begin[axis] = borderIndex(box[axis].begin - shift[axis], size[axis], BorderMode::Wrap);
        }
        return Box3::at(begin, box.size());
    };
    task.run = [inputBox = task.inputBox](Context& context, const Tile& tile) {
        return convert(
            context, tile.input(),
            {inputBox(0, tile.box).relativeTo(tile.inputs.front().box), tile.dtype, tile.clipFlag});
    };
    return task;
}

}  // namespace

Index3 fftShiftOf(const Index3& size, const FftAxes& axes, bool inverse) {
    Index3 shift{};
    for (const Axis axis : kAxes) {
        shift[axis] = axes[axis] ? (size[axis] + (inverse ? 1 : 0)) / 2 % size[axis] : 0;
    }
    return shift;
}

DeviceArray fftShift(Context& context, const DeviceArray& input, const FftAxes& axes) {
    return rolledUp(context, input, fftShiftOf(input.size, axes, false));
}

DeviceArray inverseFftShift(Context& context, const DeviceArray& input, const FftAxes& axes) {
    return rolledUp(context, input, fftShiftOf(input.size, axes, true));
}

Operation fftShiftOperation() {
    return {.name = "fftshift",
            .label = "Centre a spectrum",
            .family = "Fourier",
            .help = "Moves frequency 0 from the first voxel to the middle, or back.",
            .footprint = Footprint::Mapped,
            .parameters = {fftAxesParameter(),
                           {.name = "inverse",
                            .label = "Inverse",
                            .help = "From the middle back to the first voxel. It differs for odd lengths.",
                            .kind = ParameterKind::Flag,
                            .defaultValue = "false"}},
            .prepare = prepareFftShift,
            .knownAnswer = {.input = known::ramp,
                            .result =
                                [](double z, double y, double x) {
                                    return known::ramp(std::fmod(z + 5, 10), std::fmod(y + 11, 21),
                                                       std::fmod(x + 145, 290));
                                }},
            .alsoTakes = {kSpecialDTypes.begin(), kSpecialDTypes.end()}};
}

}  // namespace voxkiln
