#include "core/ops/restore/float_stack.h"

#include <algorithm>
#include <cmath>

#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/arithmetic/convert.h"

namespace voxkiln {

FloatStack FloatStack::of(Context& context, const DeviceArray& array, const Box3& region) {
    FloatStack stack = zeros(region.size());
    const bool isReady = array.dtype == DType::Float32 && region == array.box();
    context.transfers().download(isReady ? array : convert(context, array, {region, DType::Float32}),
                                 std::as_writable_bytes(std::span(stack.values)));
    return stack;
}

DeviceArray FloatStack::upload(Context& context) const {
    DeviceArray array = context.memory().allocate(DType::Float32, size);
    context.transfers().upload(array, std::as_bytes(std::span(values)));
    return array;
}

bool FloatStack::covers(const Vector3& place) const {
    return std::ranges::all_of(kAxes, [&](Axis axis) {
        return place[axis] > -1e-6 && place[axis] < static_cast<double>(size[axis] - 1) + 1e-6;
    });
}

double FloatStack::sample(const Vector3& place) const {
    Box3 taps;
    std::array<std::array<double, 4>, 3> weights{};
    for (const Axis axis : kAxes) {
        const double below = std::floor(place[axis]);
        const std::int64_t index = std::llround(below);
        const bool isOnGrid = place[axis] == below;
        taps[axis] = isOnGrid ? Range{index, index + 1} : Range{index - 1, index + 3};
        weights[axis] = isOnGrid ? std::array<double, 4>{1} : catmullRomWeights(place[axis] - below);
    }
    double sum = 0;
    forEachVoxelOf(taps, [&](Index3 tap) {
        double weight = 1;
        for (const Axis axis : kAxes) {
            weight *= weights[axis][tap[axis] - taps[axis].begin];
            tap[axis] = std::clamp<std::int64_t>(tap[axis], 0, size[axis] - 1);
        }
        sum += weight * (*this)[tap];
    });
    return sum;
}

std::optional<Vector3> FloatStack::centroidAbove(double level, const Box3& box) const {
    Vector3 moment{};
    double mass = 0;
    forEachVoxelOf(box, [&](const Index3& index) {
        const double weight = std::max((*this)[index] - level, 0.0);
        mass += weight;
        for (const Axis axis : kAxes) {
            moment[axis] += weight * static_cast<double>(index[axis]);
        }
    });
    return mass > 0 ? std::optional(Vector3{moment[kZ] / mass, moment[kY] / mass, moment[kX] / mass})
                    : std::nullopt;
}

double FloatStack::widthAtHalfMaximum(const Vector3& peak, Axis axis) const {
    constexpr double kStep = 0.125;
    const double top = sample(peak);
    if (!(top > 0)) {
        return std::nan("");
    }
    const double half = top / 2;
    double width = 0;
    for (const double step : {-kStep, kStep}) {
        Vector3 place = peak;
        double inner = top;
        double outer = top;
        while (outer > half) {
            place[axis] += step;
            if (!covers(place)) {
                return std::nan("");
            }
            inner = outer;
            outer = sample(place);
        }
        width += std::abs(place[axis] - peak[axis]) - kStep * (half - outer) / (inner - outer);
    }
    return width;
}

std::array<double, 4> catmullRomWeights(double fraction) {
    const double t = fraction;
    const double s = 1 - t;
    return {-t * s * s / 2, 1 + t * t * (3 * t - 5) / 2, 1 + s * s * (3 * s - 5) / 2, -t * t * s / 2};
}

double quantileOf(std::vector<float>& values, double share) {
    const auto nth = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, nth);
    return *nth;
}

}  // namespace voxkiln
