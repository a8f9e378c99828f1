#include "core/ops/convolve/convolve.h"

#include "core/ops/declare.h"
#include "core/ops/engine/direct_convolution.h"
#include "core/ops/fourier/fft_convolution.h"
#include "core/ops/fourier/parameters.h"

namespace voxkiln {
namespace {

FftBlocks fftBlocksOf(const Arguments& arguments) {
    return {BlockGrid::over(arguments.input().shape.space, arguments.sizes("block")),
            arguments.input(1).shape.space, arguments.choice<FftLibrary>("library")};
}

/// From the parameters and the whole shape alone, so that every tile and every device chooses alike.
bool convolvesByFft(const Arguments& arguments) {
    if (arguments.text("method") != "auto") {
        return arguments.text("method") == "fft";
    }
    const FftBlocks blocks = fftBlocksOf(arguments);
    const std::int64_t weights = product(blocks.kernelSize);
    return weights > kLargestDirectKernel ||
           blocks.cost() < static_cast<double>(weights) * static_cast<double>(product(blocks.grid.size));
}

TiledTask directConvolutionTask(const Arguments& arguments) {
    const Index3 window = arguments.input(1).shape.space;
    checkDirectKernel(window);
    TiledTask task = kernelTask(arguments, window);
    task.scratch = [window](const Box3& box) { return directConvolutionScratch(window, box.size()); };
    task.run = [border = borderOf(arguments)](Context& context, const Tile& tile) {
        return convolve(context, tile.input(), tile.inputs[1].array, border, tile.output());
    };
    return task;
}

TiledTask fftConvolutionTask(const Arguments& arguments) {
    const FftBlocks blocks = fftBlocksOf(arguments);
    TiledTask task = kernelTask(arguments, blocks.kernelSize);
    task.computedBox = [grid = blocks.grid](const Box3& box) { return grid.covering(box); };
    task.scratch = [sizes = blocks.scratch(arguments.input().dtype)](const Box3&) { return sizes; };
    task.run = [blocks, border = borderOf(arguments)](Context& context, const Tile& tile) {
        return convolveByFft(context, tile.input(), tile.inputs[1].array, border, blocks, tile.output());
    };
    return task;
}

Task prepareConvolve(const Arguments& arguments) {
    return withStride(arguments, convolvesByFft(arguments) ? fftConvolutionTask(arguments)
                                                           : directConvolutionTask(arguments));
}

}  // namespace

DeviceArray convolve(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                     const Border& border, const Output& output) {
    return convolveDirectly(context, input, kernel, kernel.box(), border, output);
}

Parameter kernelParameter(const std::string& help) {
    return {.name = "kernel",
            .label = "Kernel",
            .help = help,
            .kind = ParameterKind::Input,
            .required = true,
            .expectsFile = true};
}

TiledTask kernelTask(const Arguments& arguments, const Index3& window) {
    TiledTask task = windowTask(arguments, DType::Float32, window, borderOf(arguments).mode, true);
    task.computesIntensities();
    task.inputBox = [own = task.inputBox, kernel = Box3::of(arguments.input(1).shape.space)](
                        std::size_t input, const Box3& box) { return input == 0 ? own(0, box) : kernel; };
    return task;
}

KnownAnswer knownShiftByKernel(const std::string& settings) {
    return {"input=source kernel=step2 mode=nearest " + settings,
            known::ramp,
            [](double z, double y, double x) { return 2 * known::ramp(z, y - 1, x + 2); },
            0.5,
            {"rank_downscale size=5,7,58", "expression formula='2 * (z == 1 and y == 2 and x == 0)'"}};
}

Operation convolveOperation() {
    return {
        .name = "convolve",
        .label = "Convolve",
        .family = "Convolve",
        .help =
            "Convolves with a kernel of any size, such as a point spread function. The kernel is not "
            "normalised.",
        .footprint = Footprint::Blocks,
        .parameters = withBorderAndStride(
            {kernelParameter(
                 "A file or a step's id. Its centre is the voxel at half its size, rounded down."),
             {.name = "method",
              .label = "Method",
              .help =
                  "By direct sums, by Fourier transforms, or whichever costs less for this kernel and stack.",
              .kind = ParameterKind::Choice,
              .defaultValue = "auto",
              .choices = {"auto", "direct", "fft"},
              .advanced = true},
             {.name = "block",
              .label = "FFT block",
              .help = "The most voxels of the result that one transform makes. It affects speed, memory and "
                      "rounding.",
              .kind = ParameterKind::Sizes,
              .defaultValue = "64,128,128",
              .limits = {1, 65535},
              .slider = {16, 512},
              .advanced = true,
              .isCentred = false},
             fftLibraryParameter()}),
        .prepare = prepareConvolve,
        .knownAnswer = knownShiftByKernel("")};
}

}  // namespace voxkiln
