#include "core/ops/simulate/propagator.h"

#include <numbers>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/fft/plans.h"
#include "core/ops/engine/rows.h"
#include "core/ops/simulate/beam_kernels.h"

namespace voxkiln {
namespace {

constexpr double kWholeTurn = 2 * std::numbers::pi;
constexpr std::int64_t kLongestBeamGrid = 32768;
/// In nepers over a length equal to the margin's width. More would reflect light that comes in at a low
/// angle.
constexpr double kMarginDamping = 12;
constexpr double kWaveOperations = 150;

/// Runs a kernel that leaves two sums for each column in `sums`, and adds them up.
std::array<double, 2> sumOverColumns(Context& context, KernelSpec spec, const Index3& size,
                                     const DeviceArray& sums,
                                     std::initializer_list<KernelArgument> arguments) {
    spec.group = {1, 1, 32};
    spec.defines["ROW_RUN"] = "1";
    context.kernels().run(spec, {{1, 1, size[kX]}, kWaveOperations * static_cast<double>(size[kY])},
                          arguments);
    std::vector<std::array<float, 2>> columns(size[kX]);
    context.transfers().read(sums.buffer, std::as_writable_bytes(std::span(columns)));
    std::array<double, 2> total{};
    for (const auto& [first, second] : columns) {
        total = {total[0] + first, total[1] + second};
    }
    return total;
}

}  // namespace

Propagator::Propagator(const Index3& stackSize, Propagation settings)
    : stackSize_(stackSize), settings_(std::move(settings)) {
    settings_.beam.check(settings_.mediumIndex);
    if (settings_.firstPlane < 0 || settings_.firstPlane >= stackSize[kZ]) {
        throw UsageError("the beam cannot enter at plane " + std::to_string(settings_.firstPlane) +
                         "; the stack has " + std::to_string(stackSize[kZ]) + ", counted from 0");
    }
    for (const Axis axis : {kY, kX}) {
        if (stackSize[axis] == 1) {
            continue;
        }
        inner_[axis] = settings_.grid[axis] > 0 ? settings_.grid[axis] : stackSize[axis];
        if (inner_[axis] < 2) {
            throw UsageError("the grid needs at least 2 points along " + axisName(axis));
        }
        ratio_[axis] = static_cast<double>(stackSize[axis] - 1) / static_cast<double>(inner_[axis] - 1);
        const auto margin =
            std::llround(std::ceil(static_cast<double>(settings_.margin[axis]) / ratio_[axis]));
        size_[axis] = margin > 0 ? quickLength(inner_[axis] + 2 * margin) : inner_[axis];
        margin_[axis] = (size_[axis] - inner_[axis]) / 2;
        if (size_[axis] > kLongestBeamGrid) {
            throw UsageError("the grid and its margins may have " + std::to_string(kLongestBeamGrid) +
                             " points along " + axisName(axis));
        }
    }
}

Scratch Propagator::scratch() const {
    const Transform plane{size_};
    // The field, the transfer function and one more for what is scattered or being replaced.
    return {plane.bytes(), plane.bytes(), plane.bytes(), plane.scratchBytes()};
}

Wavefront Propagator::enter(Context& context, const DeviceArray& given) const {
    Wavefront light{context.memory().allocate(DType::Complex64, size_), settings_.firstPlane};
    if (settings_.beam.kind == BeamKind::Given) {
        if (given.size != Index3{1, stackSize_[kY], stackSize_[kX]}) {
            throw UsageError("the field must be one plane as large as those of the stack");
        }
        runOverRows(context, beamKernel("take_field", given.dtype), size_,
                    {given, given.size, gridTable(context), light.field, size_});
        return light;
    }
    const double depth = static_cast<double>(stackSize_[kZ] - 1) * settings_.spacing[kZ];
    const double fromFocus =
        static_cast<double>(light.plane) * settings_.spacing[kZ] - settings_.focus.value_or(depth / 2);
    const auto field = fieldOfBeam(settings_.beam, settings_.wavelength, settings_.mediumIndex,
                                   {placesAlong(kY), placesAlong(kX), fromFocus},
                                   [&] { context.kernels().throwIfCancelled(); });
    context.transfers().upload(light.field, std::as_bytes(std::span(field)));
    if (settings_.beam.kind == BeamKind::Gaussian && fromFocus != 0) {
        diffract(context, light.field, transferOver(context, fromFocus, 0));
    }
    return light;
}

void Propagator::advance(Context& context, Wavefront& light, const Patch& medium, std::int64_t plane,
                         const std::function<void()>& arrived) const {
    const DeviceBuffer grid = gridTable(context);
    const auto phasePerIndex = static_cast<float>(kWholeTurn / settings_.wavelength * stepLength());
    DeviceArray transfer;
    while (light.plane < plane) {
        for (std::int64_t step = 1; step <= settings_.substeps; ++step) {
            if (!transfer.buffer || settings_.mean != MeanIndex::None) {
                transfer = transferOver(context, stepLength(), meanIndexChange(context, light, medium, step));
            }
            diffract(context, light.field, transfer);
            runOverRows(context, beamKernel("refract", medium.array.dtype), size_,
                        {medium.array, medium.array.size,
                         KernelArgument::toInt(light.plane + 1 - medium.box[kZ].begin),
                         static_cast<float>(step) / static_cast<float>(settings_.substeps), grid,
                         phasePerIndex, light.field, size_},
                        kWaveOperations);
        }
        ++light.plane;
        if (arrived) {
            arrived();
        }
    }
}

void Propagator::give(Context& context, const Wavefront& light, const DeviceArray& to, std::int64_t z,
                      const Index3& corner) const {
    const double travelled = static_cast<double>(light.plane - settings_.firstPlane) * settings_.spacing[kZ];
    runOverRows(context, beamKernel("give_plane"), {1, to.size[kY], to.size[kX]},
                {light.field, light.field.size, gridTable(context),
                 static_cast<float>(std::remainder(wavenumber() * travelled, kWholeTurn)), corner,
                 to.dtype == DType::Complex64 ? 0 : 1, to, to.size, KernelArgument::toInt(z)});
}

Scattering Propagator::scatteringOf(Context& context, const Wavefront& light) const {
    const DeviceArray scattered = context.memory().allocate(DType::Complex64, size_);
    runOverRows(context, beamKernel("take_scattered"), size_, {light.field, scattered, size_});
    transform(context, scattered, false);
    const DeviceArray sums = context.memory().allocate(DType::Complex64, {1, 1, size_[kX]});
    const auto [power, forward] =
        sumOverColumns(context, beamKernel("sum_scattered"), size_, sums,
                       {gridTable(context), static_cast<float>(wavenumber()), scattered, size_, sums});
    const auto points = static_cast<double>(product(size_));
    // Rounding alone scatters this much amplitude.
    const double rounding =
        1e-6 * static_cast<double>((light.plane - settings_.firstPlane) * settings_.substeps + 1);
    return {gridStep(kY) * gridStep(kX) * power / points,
            std::sqrt(power) > rounding * points ? forward / power : std::nan("")};
}

double Propagator::wavenumber(double indexChange) const {
    return kWholeTurn / settings_.wavelength * (settings_.mediumIndex + indexChange);
}

DeviceBuffer Propagator::gridTable(Context& context) const {
    std::array<GridNumbers, 1> table{};
    GridNumbers& grid = table[0];
    for (const Axis axis : {kY, kX}) {
        const std::size_t part = kX - axis;
        const auto margin = static_cast<double>(margin_[axis]);
        grid.ratio[part] = static_cast<float>(ratio_[axis]);
        grid.inverse[part] = static_cast<float>(1 / ratio_[axis]);
        grid.margin[part] = static_cast<float>(margin);
        grid.last[part] = static_cast<float>(inner_[axis] - 1);
        grid.dk[part] = static_cast<float>(kWholeTurn / (static_cast<double>(size_[axis]) * gridStep(axis)));
        grid.damping[part] =
            margin > 0 ? static_cast<float>(kMarginDamping * stepLength() / (margin * gridStep(axis))) : 0;
    }
    grid.scale = {static_cast<float>(settings_.scale.real()), static_cast<float>(settings_.scale.imag())};
    return context.memory().tableOf(table);
}

/// From the beam's axis, the shorter way round the grid.
std::vector<double> Propagator::placesAlong(Axis axis) const {
    const std::int64_t middle = stackSize_[axis] / 2;
    const double centre = (static_cast<double>(middle) + settings_.offset[axis]) / ratio_[axis];
    const auto length = static_cast<double>(size_[axis]);
    std::vector<double> places;
    for (std::int64_t point = 0; point < size_[axis]; ++point) {
        const double distance = static_cast<double>(point - margin_[axis]) - centre;
        places.push_back((distance - length * std::floor(distance / length + 0.5)) * gridStep(axis));
    }
    return places;
}

void Propagator::transform(Context& context, const DeviceArray& field, bool inverse) const {
    context.attachment<FftPlans>().run({.size = size_, .inverse = inverse, .library = settings_.library},
                                       field, field);
}

DeviceArray Propagator::transferOver(Context& context, double distance, double indexChange) const {
    const double k = wavenumber(indexChange);
    if (!(k > 0)) {
        throw UsageError(
            "the mean refractive index of a plane is not above 0; check the stack for NaNs, and "
            "index_scale=");
    }
    DeviceArray transfer = context.memory().allocate(DType::Complex64, size_);
    runOverRows(context, beamKernel("make_transfer"), size_,
                {gridTable(context), static_cast<float>(k), static_cast<float>(distance),
                 static_cast<float>(std::remainder(k * distance, kWholeTurn)), settings_.fresnel ? 1 : 0,
                 transfer, size_},
                kWaveOperations);
    return transfer;
}

void Propagator::diffract(Context& context, const DeviceArray& field, const DeviceArray& transfer) const {
    transform(context, field, false);
    runOverRows(context, beamKernel("diffract"), size_, {transfer, field, size_});
    transform(context, field, true);
}

/// Evenly over the plane that this substep leads to, or by the intensity in the one that it starts from.
double Propagator::meanIndexChange(Context& context, const Wavefront& light, const Patch& medium,
                                   std::int64_t step) const {
    if (settings_.mean == MeanIndex::None) {
        return 0;
    }
    const std::int32_t weighted = settings_.mean == MeanIndex::Local ? 1 : 0;
    const DeviceArray sums = context.memory().allocate(DType::Complex64, {1, 1, size_[kX]});
    const auto [sum, weight] = sumOverColumns(
        context, beamKernel("sum_index", medium.array.dtype), size_, sums,
        {medium.array, medium.array.size, KernelArgument::toInt(light.plane + 1 - medium.box[kZ].begin),
         static_cast<float>(step - weighted) / static_cast<float>(settings_.substeps), gridTable(context),
         weighted, light.field, size_, sums});
    return weight == 0 ? 0 : sum / weight;
}

}  // namespace voxkiln
