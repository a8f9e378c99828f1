#include "tests/bench/workloads.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/worker_pool.h"
#include "tests/core/support/reference.h"
#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_fourier.h"
#include "tests/core/support/reference_geometry.h"
#include "tests/core/support/reference_segment.h"

namespace voxkiln::bench {
namespace {

constexpr Index3 kMask{128, 512, 512};
constexpr Index3 kBig{128, 1024, 1024};
constexpr Index3 kOddShape{127, 1001, 999};
constexpr Index3 kSmall{64, 256, 256};
constexpr Index3 kDeconvolved{128, 512, 512};

auto overWindow(std::int64_t size, reference::Reducer reduce, const std::string& mode = "reflect") {
    return [=](const Volume& input, const Index3& index) {
        return reference::windowAt([&](const Index3& at) { return input.at({}, at); },
                                   input.info().shape.space, index, {size, size, size}, {mode}, reduce);
    };
}

template <int kSigma>
double bellWeighted(std::vector<double>& values) {
    const std::vector<double> weights = reference::gaussianWeights(kSigma);
    const std::size_t n = weights.size();
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        sum += values[i] * weights[i / n / n] * weights[i / n % n] * weights[i % n];
    }
    return sum;
}

double roundedMean(std::vector<double>& values) {
    return std::nearbyint(reference::meanOf(values));
}

double nearestVoxel(const Volume& input, Index3 at) {
    for (const Axis axis : kAxes) {
        at[axis] = std::clamp<std::int64_t>(at[axis], 0, input.info().shape.space[axis] - 1);
    }
    return input.at({}, at);
}

/// The mean around `index`, weighted by exp(-exponent(offset)).
double meanOfSimilar(const Volume& input, const Index3& index, std::int64_t radius,
                     const std::function<double(const Index3&)>& exponent) {
    double sum = 0;
    double weights = 0;
    reference::forEachOffset({radius, radius, radius}, [&](const Index3& offset) {
        const double weight = std::exp(-exponent(offset));
        sum += weight * nearestVoxel(input, reference::plus(index, offset));
        weights += weight;
    });
    return sum / weights;
}

double squaredChange(const Volume& input, const Index3& at, const Index3& offset) {
    return std::pow(nearestVoxel(input, reference::plus(at, offset)) - nearestVoxel(input, at), 2);
}

double nonLocalMean(const Volume& input, const Index3& index) {
    return meanOfSimilar(input, index, 5, [&](const Index3& offset) {
        double sum = 0;
        reference::forEachOffset({2, 2, 2}, [&](const Index3& p) {
            sum += squaredChange(input, reference::plus(index, p), offset);
        });
        return sum / 125 / 0.01;
    });
}

double bilateralMean(const Volume& input, const Index3& index) {
    return meanOfSimilar(input, index, 3, [&](const Index3& d) {
        return squaredChange(input, index, d) / 0.01 +
               static_cast<double>(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]) / 4;
    });
}

/// A doubled voxel is three parts the one that it lies in, and one part the nearer neighbour.
double doubled(const Volume& input, const Index3& index) {
    double sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
        Index3 at{};
        double weight = 1;
        for (const Axis axis : kAxes) {
            const bool isNeighbour = (corner >> axis & 1) != 0;
            const std::int64_t step = isNeighbour ? index[axis] % 2 * 2 - 1 : 0;
            at[axis] =
                std::clamp<std::int64_t>(index[axis] / 2 + step, 0, input.info().shape.space[axis] - 1);
            weight *= isNeighbour ? 0.25 : 0.75;
        }
        sum += weight * input.at({}, at);
    }
    return std::nearbyint(sum);
}

auto labelsByFaces() {
    return [labels = std::make_shared<reference::Array>()](const Volume& input, const Index3& index) {
        if (labels->values.empty()) {
            *labels = reference::components(reference::Array::of(input), 1);
        }
        return labels->at(index);
    };
}

/// Searches ever larger cubes, until one holds a 0 that nothing outside it can beat.
double distanceToZero(const Volume& input, const Index3& index) {
    const Index3& size = input.info().shape.space;
    double least = HUGE_VAL;
    for (std::int64_t radius = 4; radius < 2 * std::ranges::max(size); radius *= 2) {
        reference::forEachOffset({radius, radius, radius}, [&](const Index3& d) {
            if (nearestVoxel(input, reference::plus(index, d)) == 0) {
                least = std::min(least, std::hypot(d[0], d[1], d[2]));
            }
        });
        if (least <= static_cast<double>(radius)) {
            break;
        }
    }
    return least;
}

double magnitudeOfFrequency(const Volume& input, const Index3& index) {
    return std::abs(reference::dftAt(input, index));
}

/// By 0.3 radians, about the middle of a plane of kBig.
Workload turnAboutZ(const std::string& name, std::int64_t shrink, const std::string& mode) {
    const double cosine = std::cos(0.3);
    const double sine = std::sin(0.3);
    const double down = 174 / static_cast<double>(shrink);
    const double right = -128 / static_cast<double>(shrink);
    std::string step = "affine mode=" + mode + " matrix=1,0,0,0";
    for (const double entry : {0.0, cosine, -sine, down, 0.0, sine, cosine, right}) {
        step += "," + formatNumber(entry);
    }
    const auto turned = [=](const Volume& input, const Index3& index) {
        const auto y = static_cast<double>(index[kY]);
        const auto x = static_cast<double>(index[kX]);
        const Vector3 place{static_cast<double>(index[kZ]), cosine * y - sine * x + down,
                            sine * y + cosine * x + right};
        return reference::sampleAt([&](const Index3& at) { return input.at({}, at); },
                                   input.info().shape.space, place, 1, {mode});
    };
    return {name, step, kBig, DType::Float32, turned, 1e-5};
}

/// Ten steps of Richardson-Lucy along a line that repeats, with a Gaussian PSF.
std::vector<double> deconvolvedLine(const reference::Array& observed, double sigma) {
    const auto blurred = [&](const reference::Array& line) {
        return reference::gaussian(line, {0, 0, sigma}, {"wrap"});
    };
    reference::Array estimate = reference::map(observed, [](double) { return 1; });
    for (int step = 0; step < 10; ++step) {
        reference::Array ratios = blurred(estimate);
        std::ranges::transform(observed.values, ratios.values, ratios.values.begin(), std::divides());
        std::ranges::transform(estimate.values, blurred(ratios).values, estimate.values.begin(),
                               std::multiplies());
    }
    return estimate.values;
}

/// Every voxel depends on all others. But if stack and PSF are products of one factor for each axis, so is
/// each estimate. The step knows nothing of that and does all its work, while three lines give the answer.
auto tenRichardsonLucySteps() {
    using Lines = std::array<std::vector<double>, 3>;
    return [lines = std::make_shared<Lines>()](const Volume& input, const Index3& index) {
        const double corner = input.at({}, {});
        double value = corner;
        for (const Axis axis : kAxes) {
            if ((*lines)[axis].empty()) {
                const auto factor = [&](const Index3& along) {
                    Index3 at{};
                    at[axis] = along[kX];
                    return input.at({}, at) / corner;
                };
                (*lines)[axis] =
                    deconvolvedLine(reference::Array::from({1, 1, input.info().shape.space[axis]}, factor),
                                    axis == kZ ? 3 : 2);
            }
            value *= (*lines)[axis][index[axis]];
        }
        return value;
    };
}

/// Beer and Lambert's law for a plane wave of 0.5 um.
double lightLeft(const Volume& input, const Index3& index) {
    double absorbing = 0;
    for (std::int64_t z = 1; z <= index[kZ]; ++z) {
        absorbing += 0.001 * 0.5 * input.at({}, {z, 0, 0});
    }
    return std::exp(-8 * std::numbers::pi * absorbing);
}

std::vector<Workload> mainWorkloads(std::int64_t shrink) {
    using enum DType;
    return {
        {"mean7_u8", "mean size=7 dtype=same", kBig, UInt8, overWindow(7, roundedMean)},
        {"median3_u8", "median size=3", kBig, UInt8, overWindow(3, reference::medianOf)},
        {"median3_u16", "median size=3", kBig, UInt16, overWindow(3, reference::medianOf)},
        {"median7_u16", "median size=7", kSmall, UInt16, overWindow(7, reference::medianOf)},
        {"gaussian_s2_f32", "gaussian sigma=2", kBig, Float32, overWindow(17, bellWeighted<2>), 1e-5},
        {"gaussian_s5_f32", "gaussian sigma=5", kBig, Float32, overWindow(41, bellWeighted<5>), 1e-5, 100},
        {"max15_u16", "maximum size=15", kBig, UInt16, overWindow(15, reference::maximumOf)},
        {"zoom2_u8", "zoom factor=2 dtype=same", kBig, UInt8, doubled},
        turnAboutZ("affine_f32", shrink, "constant"),
        {"nlm_p2_s5_f32", "nlm sigma=0.1 patch_radius=2 search_radius=5", kSmall, Float32, nonLocalMean, 1e-5,
         100},
        // gputools' sigmas of 0.1 and 2, which lack the factor 2 in the exponent.
        {"bilateral_r3_f32", "bilateral radius=3 sigma_intensity=0.0707107 sigma_space=1.41421", kSmall,
         Float32, bilateralMean, 1e-5},
        // A typical magnitude is 4700.
        {"fft_c64", "fft", kBig, Complex64, magnitudeOfFrequency, 0.02, 12},
        {"rl10_f32",
         "richardson_lucy model=gaussian sigma=3,2,2 iterations=10 acceleration=none periodic=true block=512",
         kDeconvolved, Float32, tenRichardsonLucySteps(), 1e-5, 100000, Input::Product},
        {"median15_u16", "median size=15", kSmall, UInt16, overWindow(15, reference::medianOf)},
        {"label30_u8", "label", kMask, UInt8, labelsByFaces(), 0, 300, Input::SparseMask},
        {"distance_u8", "distance", kMask, UInt8, distanceToZero, 1e-4, 300, Input::DenseMask},
        {"beam_f32", "beam_propagation index_scale=0.03 absorption_scale=0.001", kDeconvolved, Float32,
         lightLeft, 2e-4, 300, Input::Layers}};
}

std::vector<Workload> variedWorkloads(const std::vector<Workload>& mains, std::int64_t shrink) {
    using enum DType;
    std::vector<Workload> rows;
    const auto named = [&](const std::string& name) {
        return *std::ranges::find(mains, name, &Workload::name);
    };
    const auto add = [&](const std::string& like, bool isSameWork, Workload row) {
        row.like = like;
        row.isSameWork = isSameWork;
        rows.push_back(std::move(row));
    };
    for (Workload row : mains) {
        if (const std::string like = row.name; row.size == kBig) {
            row.name += "_odd";
            row.size = kOddShape;
            add(like, true, row);
        }
    }

    const auto addBorder = [&](const std::string& like, const std::string& mode, std::int64_t window,
                               reference::Reducer reduce) {
        Workload row = named(like);
        row.name += "_" + mode;
        row.step += " mode=" + mode;
        row.expected = overWindow(window, reduce, mode);
        add(like, true, row);
    };
    for (const std::string mode : {"mirror", "nearest", "wrap", "constant"}) {
        addBorder("gaussian_s2_f32", mode, 17, bellWeighted<2>);
    }
    addBorder("median3_u16", "wrap", 3, reference::medianOf);
    addBorder("median3_u16", "constant", 3, reference::medianOf);
    addBorder("mean7_u8", "constant", 7, roundedMean);
    addBorder("max15_u16", "wrap", 15, reference::maximumOf);
    add("affine_f32", true, turnAboutZ("affine_f32_reflect", shrink, "reflect"));

    const auto addType = [&](const std::string& like, const std::string& name, DType dtype,
                             double tolerance) {
        Workload row = named(like);
        row.name = name;
        row.dtype = dtype;
        row.tolerance = tolerance;
        add(like, false, row);
    };
    addType("mean7_u8", "mean7_u16", UInt16, 0);
    addType("median3_u16", "median3_f32", Float32, 0);
    addType("gaussian_s2_f32", "gaussian_s2_u16", UInt16, 1e-5 * 65535);
    addType("max15_u16", "max15_u8", UInt8, 0);
    addType("max15_u16", "max15_f32", Float32, 0);
    addType("zoom2_u8", "zoom2_u16", UInt16, 0);
    add("median3_u16", false,
        {"median5_u16", "median size=5", kBig, UInt16, overWindow(5, reference::medianOf)});
    add("gaussian_s2_f32", false,
        {"gaussian_s1_f32", "gaussian sigma=1", kBig, Float32, overWindow(9, bellWeighted<1>), 1e-5});
    add("gaussian_s5_f32", false,
        {"gaussian_s10_f32", "gaussian sigma=10", kBig, Float32, overWindow(81, bellWeighted<10>), 1e-5, 24});
    return rows;
}

Volume productInput(const Index3& size, std::mt19937& random) {
    std::array<std::vector<float>, 3> factors;
    for (const Axis axis : kAxes) {
        // Of 8 bits each, so that float32 holds a product of three.
        std::generate_n(std::back_inserter(factors[axis]), size[axis],
                        [&] { return static_cast<float>(96 + random() % 160) / 256; });
    }
    Volume input(VolumeInfo::of({.space = size}, DType::Float32));
    auto voxel = input.voxels<float>().begin();
    for (const float ofZ : factors[kZ]) {
        for (const float ofY : factors[kY]) {
            voxel =
                std::ranges::transform(factors[kX], voxel, [&](float ofX) { return ofZ * ofY * ofX; }).out;
        }
    }
    return input;
}

void fillPlane(Volume& input, std::size_t z) {
    std::mt19937 random(z);
    const std::size_t count = input.info().shape.space[kY] * input.info().shape.space[kX];
    if (input.info().dtype == DType::Complex64) {
        const auto part = [&] { return static_cast<float>(static_cast<double>(random()) * 0x1p-32 - 0.5); };
        std::ranges::generate(input.voxels<std::complex<float>>().subspan(z * count, count), [&] {
            return std::complex{part(), part()};
        });
        return;
    }
    visitDType(input.info().dtype, [&]<class Voxel>(Voxel) {
        std::ranges::generate(input.voxels<Voxel>().subspan(z * count, count), [&] {
            const auto bits = static_cast<std::uint32_t>(random());
            return std::is_integral_v<Voxel> ? static_cast<Voxel>(bits)
                                             : static_cast<Voxel>(bits * 0x1p-32 + 0.1);
        });
    });
}

}  // namespace

std::vector<Workload> workloads(std::int64_t shrink) {
    std::vector<Workload> rows = mainWorkloads(shrink);
    std::ranges::move(variedWorkloads(rows, shrink), std::back_inserter(rows));
    for (Workload& row : rows) {
        for (std::int64_t& length : row.size) {
            length = divideRoundingUp(length, shrink);
        }
    }
    return rows;
}

Volume randomInput(const Workload& workload) {
    std::mt19937 random(1);
    if (workload.input == Input::Product) {
        return productInput(workload.size, random);
    }
    Volume input(VolumeInfo::of({.space = workload.size}, workload.dtype));
    if (workload.input == Input::Layers) {
        Volume layers(VolumeInfo::of(input.info().shape, DType::Float32, {0.5, 0.5, 0.5}));
        const std::int64_t plane = workload.size[kY] * workload.size[kX];
        for (std::int64_t z = 0; z < workload.size[kZ]; ++z) {
            std::ranges::fill(layers.voxels<float>().subspan(z * plane, plane),
                              static_cast<float>(random()) * 0x1p-32F);
        }
        return layers;
    }
    if (workload.input != Input::Random) {
        const double share = workload.input == Input::SparseMask ? 0.3 : 0.999;
        std::ranges::generate(input.voxels<std::uint8_t>(),
                              [&] { return static_cast<double>(random()) * 0x1p-32 < share ? 1 : 0; });
        return input;
    }
    // In parallel, because drawing the numbers takes longer than timing a row.
    WorkerPool(std::thread::hardware_concurrency())
        .forEach(workload.size[kZ], [&](std::size_t z, std::size_t) { fillPlane(input, z); });
    return input;
}

void checkResult(const Workload& workload, const Volume& input, const Volume& result) {
    const Index3 size = result.info().shape.space;
    std::mt19937 random(2);
    for (int sample = 0; sample < workload.samples; ++sample) {
        Index3 index{};
        for (const Axis axis : kAxes) {
            index[axis] = sample < 8 ? (sample >> axis & 1) * (size[axis] - 1)
                                     : static_cast<std::int64_t>(random() % size[axis]);
        }
        const double expected = workload.expected(input, index);
        if (!(std::abs(result.at({}, index) - expected) <= workload.tolerance)) {
            throw Error("wrong result: " + formatNumber(result.at({}, index)) + " instead of " +
                        formatNumber(expected) + " at " + formatBox(Box3::at(index, {1, 1, 1})));
        }
    }
}

}  // namespace voxkiln::bench
