#include "core/ops/engine/warp.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/images.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/both_parts.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

constexpr double kFixedOne = 0x1p32;
constexpr double kFarthestMatrix = 0x1p30;
constexpr double kFarthestField = 0x1p29;

std::int64_t toFixedPoint(double value) {
    return std::llrint(value * kFixedOne);
}

/// Added to every coordinate, so that the kernel rounds by cutting off bits. For nearest it is a half, and
/// the two units that rounding the terms may have cost an exact tie; else half a unit of a 24-bit weight.
std::int64_t roundingBias(Interpolation interpolation) {
    return interpolation == Interpolation::Nearest ? (std::int64_t{1} << 31) + 2 : std::int64_t{1} << 7;
}

/// The least range of an axis that `positions` read. Only with Wrap does it pass the edge.
Range rangeSampled(const Range& positions, std::int64_t length, BorderMode mode) {
    if (mode != BorderMode::Reflect && mode != BorderMode::Mirror) {
        return boxReadBy({{positions, positions, positions}}, {length, length, length}, mode)[kZ];
    }
    const std::int64_t period = std::max<std::int64_t>(2 * length - (mode == BorderMode::Mirror ? 2 : 0), 1);
    const auto passes = [&](std::int64_t index) {
        return borderIndex(index - positions.begin, period, BorderMode::Wrap) < positions.size();
    };
    const std::int64_t first = borderIndex(positions.begin, length, mode);
    const std::int64_t last = borderIndex(positions.end - 1, length, mode);
    return {passes(0) ? 0 : std::min(first, last), passes(length - 1) ? length : std::max(first, last) + 1};
}

void tryFixedPoint(Context& context, const KernelSpec& kernel) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const CoordinateField field = CoordinateField::of(context, in.array, in.array.box());
    expectVoxels(context, {field.values, DType::Int64, field.size},
                 [&](const Index3& at) { return in(at)*kFixedOne; });
}

}  // namespace

std::int64_t CoordinateField::valueOf(double coordinate) {
    return std::abs(coordinate) <= kFarthestField ? toFixedPoint(coordinate)
                                                  : std::numeric_limits<std::int64_t>::min();
}

CoordinateField CoordinateField::of(Context& context, const DeviceArray& coordinates, const Box3& region) {
    if (coordinates.dtype == DType::Complex64) {
        refuseComplex();
    }
    if (!coordinates.box().contains(region)) {
        throw UsageError("the box " + formatBox(region) + " passes the edge of its coordinates");
    }
    CoordinateField field{context.memory().allocateBytes(region.voxels() * sizeof(std::int64_t)),
                          region.size()};
    runOverRows(context,
                {"resample/coordinates.cl",
                 "to_fixed_point",
                 {},
                 {{"IN", dtypeName(coordinates.dtype)}},
                 tryFixedPoint},
                field.size, {coordinates, coordinates.size, region.begin(), field.values, field.size});
    return field;
}

Warp::Warp(const Index3& inputSize, const Index3& resultSize, CoordinateMap map, const Sampling& sampling)
    : inputSize_(inputSize), resultSize_(resultSize), map_(std::move(map)), sampling_(sampling) {
    if (!isValidShape({.space = resultSize})) {
        throw UsageError("a result of " + formatSize(resultSize) + " voxels is empty or too large");
    }
    const BorderMode mode = sampling.border.mode;
    std::array<std::vector<float>, 3> weights;
    for (const Axis axis : kAxes) {
        const std::array<double, 4>& row = map_.matrix.rows[axis];
        double farthest = std::abs(row[3]);
        bool isWhole = !map_.fieldBounds[axis] && row[3] == std::floor(row[3]);
        for (const Axis along : kAxes) {
            farthest += std::abs(row[along]) * static_cast<double>(resultSize[along] - 1);
            isWhole = isWhole && (resultSize[along] == 1 || row[along] == std::floor(row[along]));
        }
        if (!(farthest <= kFarthestMatrix)) {
            throw UsageError("the transform reaches " + formatNumber(farthest, 6) + " voxels along " +
                             axisName(axis) + ", and the most is " + formatNumber(kFarthestMatrix));
        }
        onGrid_[axis] = isWhole ? 1 : 0;
        const bool prefilters = sampling.interpolation == Interpolation::Cubic && !isWhole;
        weights[axis] = prefilters ? cubicPrefilter() : std::vector<float>{1};
        // Under the other rules, the coefficients have the symmetry of the voxels.
        if (mode == BorderMode::Constant || mode == BorderMode::Nearest) {
            margin_[axis] = std::ssize(weights[axis]) / 2;
        }
    }
    prefilter_ = SeparableFilter::weighted(weights, sampling.border);
}

/// What the result's index along one axis adds to the coordinate `of`. That along z brings the offset too.
std::int64_t Warp::term(Axis of, Axis along, std::int64_t index) const {
    const std::array<double, 4>& row = map_.matrix.rows[of];
    const std::int64_t offset =
        along == kZ ? toFixedPoint(row[3]) + roundingBias(sampling_.interpolation) : 0;
    return toFixedPoint(row[along] * static_cast<double>(index)) + offset;
}

/// Four numbers for each index of `box`: what it adds to x, y and z, and the plane of the input array that it
/// reads if the map keeps planes.
std::vector<std::int64_t> Warp::termsAlong(Axis along, const Box3& box, std::int64_t firstPlane) const {
    std::vector<std::int64_t> table;
    table.reserve(4 * box[along].size());
    for (std::int64_t index = box[along].begin; index < box[along].end; ++index) {
        for (const Axis of : {kX, kY, kZ}) {
            table.push_back(term(of, along, index) + (along == kZ ? margin_[of] << 32 : 0));
        }
        const std::int64_t plane =
            along == kZ ? borderIndex(table.back() >> 32, inputSize_[kZ], sampling_.border.mode) : kOutside;
        table.push_back(
            plane == kOutside ? plane : borderIndex(plane - firstPlane, inputSize_[kZ], BorderMode::Wrap));
    }
    return table;
}

/// Whether the matrix makes each plane of the result from one plane of the input, and all in the same way.
bool Warp::keepsPlanes() const {
    const auto& rows = map_.matrix.rows;
    return onGrid_[kZ] != 0 && rows[kZ][kY] == 0 && rows[kZ][kX] == 0 && rows[kY][kZ] == 0 &&
           rows[kX][kZ] == 0;
}

/// The positions that have weight in `box`, before the border rule.
Range Warp::taps(Axis axis, const Box3& box) const {
    std::int64_t low = 0;
    std::int64_t high = 0;
    for (const Axis along : kAxes) {
        const std::int64_t first = term(axis, along, box[along].begin);
        const std::int64_t last = term(axis, along, box[along].end - 1);
        low += std::min(first, last);
        high += std::max(first, last);
    }
    if (map_.fieldBounds[axis]) {
        const Interval bounds = map_.fieldBounds[axis](box);
        const auto limited = [](double bound, double unknown) {
            return toFixedPoint(std::isnan(bound) ? unknown
                                                  : std::clamp(bound, -kFarthestField, kFarthestField));
        };
        low += limited(bounds.low, -kFarthestField);
        high += limited(bounds.high, kFarthestField);
    }
    const std::int64_t count = onGrid_[axis] != 0 ? 1 : tapCount(sampling_.interpolation);
    const std::int64_t before = count == 4 ? 1 : 0;
    return {(low >> 32) - before, (high >> 32) - before + count};
}

/// The voxels or spline coefficients that the kernel reads.
Box3 Warp::sampledBox(const Box3& box) const {
    Box3 sampled;
    for (const Axis axis : kAxes) {
        const Range positions = taps(axis, box);
        const std::int64_t margin = margin_[axis];
        const Range read = rangeSampled({positions.begin + margin, positions.end + margin},
                                        inputSize_[axis] + 2 * margin, sampling_.border.mode);
        sampled[axis] = {read.begin - margin, read.end - margin};
    }
    return sampled;
}

Box3 Warp::inputBox(const Box3& box) const {
    return boxReadBy(windowsOver(sampledBox(box), prefilter_.window), inputSize_, sampling_.border.mode);
}

Scratch Warp::scratch(const Box3& box, DType input) const {
    Scratch sizes;
    if (product(prefilter_.window) > 1) {
        const Box3 sampled = sampledBox(box);
        sizes = prefilter_.scratch(DType::Float32, inputBox(box).size(), sampled.size());
        sizes.push_back(sampled.voxels() * sizeof(float));
    }
    return sampling_.copiesVoxels() ? sizes : withBothParts(sizes, input, inputBox(box), box);
}

Box3 Warp::regionOf(const Output& output) const {
    const Box3 box = output.region.value_or(Box3::of(resultSize_));
    if (!Box3::of(resultSize_).contains(box)) {
        throw UsageError("the box " + formatBox(box) + " passes the edge of the result");
    }
    return box;
}

DeviceArray Warp::run(Context& context, const DeviceArray& input, const Output& output) const {
    return run(context, {input, input.box()}, regionOf(output), output);
}

DeviceArray Warp::run(Context& context, const Patch& input, const Box3& box, const Output& output,
                      const std::array<CoordinateField, 3>& fields) const {
    const double cval = sampling_.border.cval;
    if (sampling_.copiesVoxels()) {
        return sample(context, input, box, output, fields, cval);
    }
    return onBothParts(context, input, output,
                       [&](const Patch& part, const Output& wanted, bool isImaginary) {
                           return sample(context, part, box, wanted, fields, isImaginary ? 0 : cval);
                       });
}

DeviceArray Warp::sample(Context& context, const Patch& input, const Box3& box, const Output& output,
                         const std::array<CoordinateField, 3>& fields, double cval) const {
    Patch source = input;
    if (product(prefilter_.window) > 1) {
        SeparableFilter prefilter = prefilter_;
        prefilter.border.cval = cval;
        source.box = sampledBox(box);
        source.array = applySeparable(context, input.array, prefilter, {source.box.relativeTo(input.box)});
    }
    Index3 begin{};
    Index3 length{};
    for (const Axis axis : kAxes) {
        length[axis] = inputSize_[axis] + 2 * margin_[axis];
        begin[axis] = borderIndex(source.box[axis].begin + margin_[axis], length[axis], BorderMode::Wrap);
    }
    const auto terms = [&](Axis along) {
        return context.memory().tableOf(termsAlong(along, box, begin[kZ]));
    };

    const DType type = source.array.dtype;
    const bool copies = sampling_.copiesVoxels();
    const bool isComplex = type == DType::Complex64;
    if (isComplex && output.dtype.value_or(type) != type) {
        refuseComplex();
    }
    const std::uint64_t outside = copies && !isComplex ? keyOfCval(cval, type) : floatAsBits(cval);
    // Complex voxels are only ever copied here, and as 64 bits.
    const auto nameOf = [&](DType dtype) { return dtypeName(isComplex ? DType::UInt64 : dtype); };
    const std::int64_t count = tapCount(sampling_.interpolation);
    const bool isPlanar = keepsPlanes() && fields[kY].size[kZ] == 1 && fields[kX].size[kZ] == 1;
    const std::int64_t planes = context.prefersVectors() || !isPlanar ? 4 : 16;
    const std::int64_t batch = context.prefersVectors() || count == 4 ? 1 : 4;
    DeviceArray result =
        context.memory().allocate(output.dtype.value_or(copies ? type : DType::Float32), box.size());
    KernelSpec spec{"resample/warp.cl",
                    "warp",
                    context.prefersVectors() ? Index3{1, 1, 32} : Index3{1, 8, 16},
                    {{"IN", nameOf(type)},
                     {"OUT", nameOf(result.dtype)},
                     {"TAPS", std::to_string(count)},
                     {"PLANAR", isPlanar ? "1" : "0"},
                     {"PLANES", std::to_string(planes)},
                     {"BATCH", std::to_string(batch)}},
                    trySampling};
    const DeviceBuffer stored = context.images().storedFor(spec, source.array);
    context.kernels().run(
        spec,
        {{divideRoundingUp(result.size[kZ], planes), result.size[kY], result.size[kX]},
         static_cast<double>(planes * (40 + 6 * count * count * count))},
        {stored, source.array.size, begin, length, onGrid_, static_cast<std::int32_t>(sampling_.border.mode),
         outside, result, result.size, terms(kZ), terms(kY), terms(kX), fields[kZ].values,
         broadcastStrides(fields[kZ].size), fields[kY].values, broadcastStrides(fields[kY].size),
         fields[kX].values, broadcastStrides(fields[kX].size), output.clipFlag});
    return result;
}

void Warp::trySampling(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kSize{5, 9, 37};
    const Specimen in = Specimen::forKernel(context, kernel, {5, 7, 27});
    const bool isPlanar = kernel.defines.at("PLANAR") == "1";
    // No coordinate is whole or lies halfway, but for z if the map keeps planes.
    const CoordinateMap map{{{{isPlanar ? std::array{1.0, 0.0, 0.0, 0.0} : std::array{0.75, 0.25, 0.0, -0.7},
                               {0, 0.75, 0.25, -2.3},
                               {0, -0.25, 0.75, 0.3}}}}};
    const Interpolation interpolation = interpolationOf(kernel);
    for (const Border border : {Border{BorderMode::Constant, 3}, Border{BorderMode::Reflect}}) {
        Warp warp(in.array.size, kSize, map, {interpolation, border});
        warp.prefilter_ = {};
        warp.margin_ = {};
        const auto answer = [&](const Index3& at) {
            const Vector3 index{static_cast<double>(at[kZ]), static_cast<double>(at[kY]),
                                static_cast<double>(at[kX])};
            return interpolateSpecimen(in, map.matrix.apply(index), interpolation, border);
        };
        expectVoxels(context, warp.run(context, in.array, {.dtype = kernel.type("OUT")}), answer,
                     in.rounding());
    }
}

}  // namespace voxkiln
