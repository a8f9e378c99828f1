#include "core/ops/fourier/fft.h"

#include "core/base/error.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/fft/plans.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/fourier/block_grid.h"
#include "core/ops/fourier/parameters.h"

namespace voxkiln {
namespace {

/// Enough to keep a GPU busy, and little enough for a preview.
constexpr std::int64_t kVoxelsPerBatch = 1 << 21;

Transform transformOf(const Index3& size, const FftOptions& options, bool inverse) {
    return {.size = size, .axes = options.axes, .inverse = inverse, .library = options.library};
}

DeviceArray transformRegion(Context& context, const DeviceArray& input, const Box3& region,
                            const FftOptions& options, bool inverse) {
    const bool isReady = input.dtype == DType::Complex64 && region == input.box();
    DeviceArray result = isReady ? context.memory().allocate(DType::Complex64, input.size)
                                 : convert(context, input, {region, DType::Complex64});
    context.attachment<FftPlans>().run(transformOf(result.size, options, inverse), isReady ? input : result,
                                       result);
    return result;
}

/// A library may round differently for another size of batch, so batches depend on the whole shape alone.
BlockGrid batchGrid(const Index3& size, const FftAxes& axes) {
    Index3 largest{};
    for (const Axis axis : kAxes) {
        largest[axis] = axes[axis] ? size[axis] : 1;
    }
    for (const Axis axis : {kX, kY, kZ}) {
        if (!axes[axis]) {
            largest[axis] = std::clamp<std::int64_t>(kVoxelsPerBatch / product(largest), 1, size[axis]);
        }
    }
    return BlockGrid::over(size, largest);
}

void requireLibraryTakes(const Index3& size, const FftOptions& options) {
    for (const Axis axis : kAxes) {
        if (options.library == FftLibrary::ClFft && options.axes[axis] && !isSmoothLength(size[axis])) {
            throw UsageError("library=clfft takes no length with a prime factor above 13, and " +
                             axisName(axis) + " has " + std::to_string(size[axis]) +
                             " voxels; use library=vkfft");
        }
    }
}

double realPartOfPointSpectrum(double z, double y, double x) {
    const double turns = 5 * z / known::kSize[kZ] + 15 * y / known::kSize[kY] + 143 * x / known::kSize[kX];
    return known::kBright * std::cos(2 * std::numbers::pi * turns);
}

}  // namespace

DeviceArray fft(Context& context, const DeviceArray& input, const FftOptions& options) {
    return transformRegion(context, input, input.box(), options, false);
}

DeviceArray inverseFft(Context& context, const DeviceArray& input, const FftOptions& options) {
    return transformRegion(context, input, input.box(), options, true);
}

void fftInPlace(Context& context, const DeviceArray& array, const FftOptions& options) {
    context.attachment<FftPlans>().run(transformOf(array.size, options, false), array, array);
}

void inverseFftInPlace(Context& context, const DeviceArray& array, const FftOptions& options) {
    context.attachment<FftPlans>().run(transformOf(array.size, options, true), array, array);
}

TiledTask fftTask(const Arguments& arguments, bool inverse) {
    const FftOptions options{fftAxesOf(arguments), arguments.choice<FftLibrary>("library")};
    requireLibraryTakes(arguments.input().shape.space, options);
    const BlockGrid grid = batchGrid(arguments.input().shape.space, options.axes);
    TiledTask task{{arguments.input(), Precision::Float32}};
    task.result.dtype = DType::Complex64;
    task.result.content = Content::Complex;
    task.result.recorded = {};
    task.computedBox = [grid](const Box3& box) { return grid.covering(box); };
    task.scratch = [grid, batch = transformOf(grid.block, options, inverse)](const Box3& box) {
        return Scratch{batch.scratchBytes(), box.size() == grid.block ? 0 : batch.bytes()};
    };
    task.run = [grid, options, inverse](Context& context, const Tile& tile) {
        const auto transformed = [&](const Box3& box) {
            return transformRegion(context, tile.input(), box.relativeTo(tile.inputs.front().box), options,
                                   inverse);
        };
        const std::vector<Box3> batches = grid.blocksOf(tile.box);
        if (batches.size() == 1) {
            return transformed(tile.box);
        }
        DeviceArray result = context.memory().allocate(DType::Complex64, tile.box.size());
        for (const Box3& batch : batches) {
            context.kernels().copy(transformed(batch), Box3::of(batch.size()), result,
                                   batch.relativeTo(tile.box).begin());
        }
        return result;
    };
    return task;
}

Operation fftOperation() {
    Parameter dtype = dtypeParameter();
    dtype.help = "The result is always complex64.";
    dtype.choices = {"auto", "complex64"};
    return {.name = "fft",
            .label = "Fourier transform",
            .family = "Fourier",
            .help = "The discrete Fourier transform, as complex voxels with frequency 0 first.",
            .footprint = Footprint::Whole,
            .parameters = {fftAxesParameter(),
                           {.name = "inverse",
                            .label = "Inverse",
                            .help = "From a spectrum back to the image, divided by the number of voxels.",
                            .kind = ParameterKind::Flag,
                            .defaultValue = "false"},
                           fftLibraryParameter(),
                           dtype},
            .prepare = [](const Arguments& arguments) -> Task {
                return fftTask(arguments, arguments.flag("inverse"));
            },
            .knownAnswer = {.input = known::point,
                            .result = realPartOfPointSpectrum,
                            .tolerance = 1e-5 * known::kBright,
                            .after = {"complex part=real"}},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
