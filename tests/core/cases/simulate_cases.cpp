#include <numbers>

#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_fourier.h"

namespace voxkiln::testing {
namespace {

// The planes of the known answer, so that all share one plan.
constexpr Index3 kBeamStack{37, 4, 8};
constexpr Spacing kBeamSpacing{0.3, 0.4, 0.2};
constexpr double kVacuumWavenumber = 4 * std::numbers::pi;
const std::string kBeamMedium = "index_scale=1e-6 absorption_scale=1e-7 ";

double squaredFrequency(const Index3& at) {
    double sum = 0;
    for (const Axis axis : {kY, kX}) {
        const auto cycles = static_cast<double>(std::min(at[axis], kBeamStack[axis] - at[axis]));
        sum += std::pow(2 * std::numbers::pi * cycles / static_cast<double>(kBeamStack[axis]) /
                            kBeamSpacing[axis].value_or(1),
                        2);
    }
    return sum;
}

/// Multiplies each value of one complex plane.
void multiplyPlane(ref::Array& plane, const std::function<ref::Complex(const Index3&)>& factorAt) {
    for (std::int64_t i = 0; i < product(plane.size) / 2; ++i) {
        const ref::Complex value = ref::Complex(plane.values[2 * i], plane.values[2 * i + 1]) *
                                   factorAt({0, i / kBeamStack[kX], i % kBeamStack[kX]});
        plane.values[2 * i] = value.real();
        plane.values[2 * i + 1] = value.imag();
    }
}

/// A plane wave, in each plane from `start` on.
std::vector<ref::Array> planeWaveThrough(const ref::Array& medium, std::int64_t start) {
    constexpr ref::Complex kStep(0, 0.3);
    const Index3 size{1, kBeamStack[kY], kBeamStack[kX]};
    std::vector<ref::Array> planes(start,
                                   ref::asComplex(ref::Array::from(size, [](const Index3&) { return 0.0; })));
    planes.push_back(ref::asComplex(ref::Array::from(size, [](const Index3&) { return 1.0; })));
    for (std::int64_t z = start + 1; z < kBeamStack[kZ]; ++z) {
        ref::Array spectrum = ref::dft(planes.back(), "yx", false);
        multiplyPlane(spectrum, [&](const Index3& at) {
            return std::exp(kStep * std::sqrt(ref::Complex(kVacuumWavenumber * kVacuumWavenumber -
                                                           squaredFrequency(at))));
        });
        planes.push_back(ref::dft(spectrum, "yx", true));
        multiplyPlane(planes.back(), [&](const Index3& at) {
            return std::exp(kStep * kVacuumWavenumber * ref::Complex(1e-6, 1e-7) *
                            medium.at({z, at[kY], at[kX]}));
        });
    }
    return planes;
}

Cases beamPropagationCases() {
    const auto make = [](const std::string& settings, DType result, std::int64_t start,
                         std::int64_t firstKept) {
        const auto expected = [=](const ref::Array& medium) {
            const std::vector<ref::Array> planes = planeWaveThrough(medium, start);
            const Index3 size{kBeamStack[kZ] - firstKept, kBeamStack[kY],
                              kBeamStack[kX] * (result == Complex64 ? 2 : 1)};
            return ref::Array::from(size, [&](const Index3& at) {
                const ref::Array& plane = planes[at[kZ] + firstKept];
                return result == Complex64 ? plane.at({0, at[kY], at[kX]})
                                           : std::norm(ref::Complex(plane.at({0, at[kY], 2 * at[kX]}),
                                                                    plane.at({0, at[kY], 2 * at[kX] + 1})));
            });
        };
        return Case{.settings = kBeamMedium + settings,
                    .size = kBeamStack,
                    .input = UInt16,
                    .result = result,
                    .match = kLinear,
                    .expected = expected,
                    .magnitude = 1,
                    .spacing = kBeamSpacing};
    };
    return {small(make("", Float32, 0, 0)), make("output=field start=14", Complex64, 14, 0),
            make("planes=last", Float32, 0, kBeamStack[kZ] - 1)};
}

ref::Array scatteringIn(const ref::Array& medium, const Box3& box) {
    const std::vector<ref::Array> planes = planeWaveThrough(medium, 0);
    const auto points = static_cast<double>(kBeamStack[kY] * kBeamStack[kX]);
    ref::Array table{{1, box[kZ].size(), 4}, {}};
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
        const double depth = 0.3 * static_cast<double>(z);
        const ref::Array spectrum = ref::dft(planes[z], "yx", false);
        double power = 0;
        double forward = 0;
        for (std::int64_t i = 0; i < product(spectrum.size) / 2; ++i) {
            const ref::Complex value = ref::Complex(spectrum.values[2 * i], spectrum.values[2 * i + 1]) -
                                       std::polar(i == 0 ? points : 0, kVacuumWavenumber * depth);
            const double sine2 = squaredFrequency({0, i / kBeamStack[kX], i % kBeamStack[kX]}) /
                                 std::pow(kVacuumWavenumber, 2);
            const double cosine = std::sqrt(std::max(1 - sine2, 0.0));
            power += cosine * std::norm(value);
            forward += cosine * cosine * std::norm(value);
        }
        table.values.insert(table.values.end(),
                            {static_cast<double>(z), depth, z == 0 ? 0 : 0.4 * 0.2 * power / points,
                             z == 0 ? std::nan("") : forward / power});
    }
    return table;
}

Cases scatteringCases() {
    return {small(
        {.settings = kBeamMedium,
         .size = kBeamStack,
         .input = UInt16,
         .result = Float32,
         .match = kLinear,
         .expected = [](const ref::Array& medium) { return scatteringIn(medium, Box3::of(kBeamStack)); },
         .expectedIn = scatteringIn,
         .spacing = kBeamSpacing})};
}

}  // namespace

CaseMakers simulateCaseMakers() {
    return {{"beam_propagation", beamPropagationCases}, {"scattering", scatteringCases}};
}

}  // namespace voxkiln::testing
