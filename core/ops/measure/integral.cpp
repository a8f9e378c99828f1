#include "core/ops/measure/integral.h"

#include <numeric>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/declare.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// A running sum is a long, or a float and its error.
constexpr std::uint64_t kRunningSumBytes = 8;

DType integralTypeOf(DType input) {
    return !isInteger(input) ? DType::Float32 : isSigned(input) ? DType::Int64 : DType::UInt64;
}

void requireSumsFit(DType dtype, const Index3& size) {
    if (dtype == DType::Complex64) {
        refuseComplex();
    }
    if (isInteger(dtype) && static_cast<double>(product(size)) * (highestValue(dtype) + 1) > 0x1p63) {
        throw UsageError("the sum of " + formatSize(size) + " " + dtypeName(dtype) +
                         " voxels may not fit 64 bits; convert them to a narrower type or to float32");
    }
}

Task prepareIntegral(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    requireSumsFit(input.dtype, input.shape.space);
    TiledTask task = taskOnSameGrid(arguments, integralTypeOf(input.dtype));
    task.result.content = Content::Intensity;
    task.precision = isInteger(input.dtype) ? Precision::Integers : Precision::Float32;
    task.computedBox = [whole = Box3::of(input.shape.space)](const Box3&) { return whole; };
    if (byteSize(task.result.dtype) != kRunningSumBytes) {
        task.scratch = [](const Box3& box) { return Scratch{box.voxels() * kRunningSumBytes}; };
    }
    task.run = [](Context& context, const Tile& tile) {
        return integralImage(context, tile.input(), tile.output());
    };
    return task;
}

void tryIntegrating(Context& context, const KernelSpec& kernel) {
    const Specimen in(context, kernel.type("IN"), {2, 3, 139}, 100);
    expectVoxels(context, integralImage(context, in.array, {.dtype = kernel.type("OUT")}),
                 [&](const Index3& at) {
                     const std::vector<double> values = in.within(Box3::of(at + Index3{1, 1, 1}));
                     return std::accumulate(values.begin(), values.end(), 0.0);
                 });
}

}  // namespace

DeviceArray integralImage(Context& context, const DeviceArray& input, const Output& output) {
    const Box3 region = output.region.value_or(input.box());
    if (!input.box().contains(region)) {
        throw UsageError("the box " + formatBox(region) + " passes the edge of its array");
    }
    const Index3 size = region.size();
    requireSumsFit(input.dtype, size);
    DeviceArray result = context.memory().allocate(output.dtype.value_or(integralTypeOf(input.dtype)), size);
    const DeviceBuffer sums = byteSize(result.dtype) == kRunningSumBytes
                                  ? result.buffer
                                  : context.memory().allocateBytes(product(size) * kRunningSumBytes);

    const std::int64_t run = context.prefersVectors() ? 128 : 1;
    KernelSpec spec{.file = "reduce/integral.cl",
                    .name = "sum_along_x",
                    .group = {1, 1, context.prefersVectors() ? 1 : 64},
                    .trial = tryIntegrating};
    spec.defines = {
        {"IN", dtypeName(input.dtype)}, {"OUT", dtypeName(result.dtype)}, {"RUN", std::to_string(run)}};
    const auto operations = [](std::int64_t voxels) { return 40 * static_cast<double>(voxels); };
    context.kernels().run(spec, {{1, 1, size[kZ] * size[kY]}, operations(size[kX])},
                          {input, input.size, region.begin(), sums, size});
    spec.name = "sum_down";
    for (const bool isLast : {false, true}) {
        const Index3 shape = isLast ? Index3{1, size[kZ], size[kY] * size[kX]} : size;
        context.kernels().run(spec,
                              {{shape[kZ], 1, divideRoundingUp(shape[kX], run)}, operations(run * shape[kY])},
                              {sums, shape, isLast ? result.buffer : nullptr, output.clipFlag});
    }
    return result;
}

Operation integralOperation() {
    return {.name = "integral",
            .label = "Integral image",
            .family = "Arithmetic",
            .help =
                "Each voxel becomes the sum of the box from the first voxel to itself. Integers give exact "
                "64-bit sums.",
            .footprint = Footprint::Whole,
            .prepare = prepareIntegral,
            .knownAnswer = {.input = known::ramp, .result = [](double z, double y, double x) {
                                return (z + 1) * (y + 1) * (x + 1) * known::ramp(z / 2, y / 2, x / 2);
                            }}};
}

}  // namespace voxkiln
