#include "tests/core/cases/cases.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_fourier.h"

namespace voxkiln::testing {
namespace {

ref::Array complexOf(const ref::Array& input, DType dtype) {
    return dtype == Complex64 ? input : ref::asComplex(input);
}

Cases complexPartCases() {
    const auto make = [](const std::string& part, const Index3& size, DType dtype, Case::Match match,
                         double (*function)(ref::Complex)) {
        return Case{"part=" + part,
                    size,
                    dtype,
                    Float32,
                    match,
                    [=](const ref::Array& input) { return ref::mapComplex(complexOf(input, dtype), function); }};
    };
    const auto magnitude = [](ref::Complex value) { return std::abs(value); };
    return {
        small(make("magnitude", kLittle, Complex64, kLinear, magnitude)),
        make("magnitude", kPlane, Int16, kLinear, magnitude),
        make("phase", kOdd, Complex64, kOfResult, [](ref::Complex value) { return std::arg(value); }),
        make("real", kOdd, Complex64, kExact, [](ref::Complex value) { return value.real(); }),
        make("imaginary", kLongAxes[2], Complex64, kExact, [](ref::Complex value) { return value.imag(); })};
}

// Each shape, choice of axes and direction is a plan of its own, which takes a CPU seconds, so there are few.
constexpr Index3 kSmoothBox{6, 10, 12};

Cases fftCases() {
    const auto make = [](const std::string& axes, bool inverse, const Index3& size, DType dtype,
                         const std::string& library = "auto") {
        return Case{
            "axes=" + axes + (inverse ? " inverse=true" : "") + " library=" + library,
            size,
            dtype,
            Complex64,
            kOfResult,
            [=](const ref::Array& input) { return ref::dft(complexOf(input, dtype), axes, inverse); }};
    };
    return {small(make("zyx", false, kTiny, Complex64)),
            make("zyx", false, kTiny, UInt16),
            make("zyx", false, {1, 1, 1}, UInt16),
            make("zyx", false, kSmoothBox, Complex64),
            make("zyx", true, kSmoothBox, Complex64),
            make("zyx", false, kSmoothBox, Float64),
            make("zx", false, kSmoothBox, Complex64, "clfft"),
            make("y", true, kSmoothBox, Complex64, "clfft"),
            make("y", false, kOdd, Complex64),
            make("x", true, kOdd, Complex64)};
}

Cases powerSpectrumCases() {
    const auto make = [](const std::string& axes, const Index3& size, DType dtype) {
        return Case{"axes=" + axes, size, dtype, Float32, kOfResult, [=](const ref::Array& input) {
                        const ref::Array spectrum =
                            ref::fftShift(ref::dft(complexOf(input, dtype), axes, false), axes, false, true);
                        return ref::mapComplex(
                            spectrum, [](ref::Complex value) { return std::log10(1 + std::norm(value)); });
                    }};
    };
    return {small(make("zyx", kTiny, Complex64)), make("zyx", kSmoothBox, Int8)};
}

Cases fftShiftCases() {
    const auto make = [](const std::string& axes, bool inverse, const Index3& size, DType dtype) {
        return Case{
            "axes=" + axes + (inverse ? " inverse=true" : ""),
            size,
            dtype,
            dtype,
            kExact,
            [=](const ref::Array& input) { return ref::fftShift(input, axes, inverse, dtype == Complex64); }};
    };
    return {small(make("zyx", false, {1, 3, 4}, Complex64)),
            make("zyx", false, kOdd, Complex64),
            make("zyx", true, kOdd, Complex64),
            make("zyx", false, {1, 1, 1}, UInt16),
            make("zyx", false, kPlane, UInt16),
            make("zyx", false, kLongAxes[0], UInt16),
            make("zx", true, kSmoothBox, UInt16),
            make("y", false, kOdd, UInt16)};
}

Cases integralCases() {
    return pointCases(
        [](const Index3& size, DType dtype) {
            const DType result = !isInteger(dtype) ? Float32 : isSigned(dtype) ? Int64 : UInt64;
            return Case{"", size, dtype, result, isInteger(dtype) ? kExact : kOfResult, ref::integral};
        },
        {Int8, UInt32, Int32, Float32, Float64});
}

}  // namespace

Cases fftConvolutionCases() {
    const auto make = [](const Index3& size, const Index3& window, DType dtype, const ref::Edge& edge,
                         const std::string& settings) {
        const ref::Array kernel = ref::signedKernel(window);
        return Case{.settings = "kernel=kernel.tif method=fft " + settings + settingsOf(edge),
                    .size = size,
                    .input = dtype,
                    .result = Float32,
                    .match = kLinear,
                    .expected = [=](const ref::Array& input) { return ref::convolve(input, kernel, edge); },
                    .files = {{"kernel.tif", kernel}}};
    };
    // None is small: VkFFT's real transforms read, fence local memory only and then write in place, which
    // Oclgrind reports as a race.
    // Most pad their blocks to 8 x 10 x 12, and so share two plans.
    Cases cases{make({1, 3, 6}, {1, 2, 2}, Float32, {"constant", 5}, "block=3"),
                make(kOdd, {3, 4, 5}, Float64, {}, "block=5,7,8"),
                make(kPlane, {1, 4, 5}, UInt8, {"wrap"}, "block=5,7,8 library=clfft")};
    for (const ref::Edge& edge : kEdges) {
        cases.push_back(make(kOdd, {3, 4, 5}, UInt16, edge, "block=5,7,8"));
        cases.push_back(make(kTiny, {6, 8, 9}, UInt16, edge, ""));
    }
    return cases;
}

CaseMakers fourierCaseMakers() {
    return {{"complex", complexPartCases},
            {"fft", fftCases},
            {"power_spectrum", powerSpectrumCases},
            {"fftshift", fftShiftCases},
            {"integral", integralCases}};
}

}  // namespace voxkiln::testing
