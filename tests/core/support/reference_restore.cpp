#include "tests/core/support/reference_restore.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/core/support/reference_filters.h"
#include "tests/core/support/reference_fourier.h"

namespace voxkiln::reference {
namespace {

Array withSumOfOne(const Array& psf) {
    const double sum = std::accumulate(psf.values.begin(), psf.values.end(), 0.0);
    return map(psf, [&](double weight) { return weight / sum; });
}

Index3 indexOfNth(std::int64_t n, const Index3& size) {
    return {n / size[kX] / size[kY], n / size[kX] % size[kY], n % size[kX]};
}

}  // namespace

Array lopsidedPsf(const Index3& size) {
    return Array::from(size, [&](const Index3& index) {
        double weight = 64;
        for (const Axis axis : kAxes) {
            const std::int64_t offset = index[axis] - size[axis] / 2;
            weight *= std::pow(offset < 0 ? 0.25 : 0.75, std::abs(offset));
        }
        return weight;
    });
}

Array richardsonLucy(const Array& input, const Array& psf, int iterations,
                     const std::array<bool, 3>& repeats) {
    const Array weights = withSumOfOne(psf);
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = input.size[axis] + (repeats[axis] ? 0 : psf.size[axis] - 1);
    }
    // Each voxel that is seen, each that its light comes from, and the weight between the two.
    const auto forEachPair = [&](const std::function<void(std::int64_t, std::int64_t, double)>& visit) {
        for (std::int64_t seen = 0; seen < product(input.size); ++seen) {
            for (std::int64_t tap = 0; tap < product(psf.size); ++tap) {
                const Index3 at = indexOfNth(seen, input.size);
                const Index3 offset = indexOfNth(tap, psf.size);
                std::int64_t from = 0;
                for (const Axis axis : kAxes) {
                    const std::int64_t index = at[axis] + psf.size[axis] / 2 - offset[axis];
                    from = from * size[axis] + (index % size[axis] + size[axis]) % size[axis];
                }
                visit(seen, from, weights.values[tap]);
            }
        }
    };
    Array estimate{size, std::vector<double>(product(size), 1)};
    for (int iteration = 0; iteration < iterations; ++iteration) {
        std::vector<double> blurred(input.values.size());
        forEachPair(
            [&](auto seen, auto from, double weight) { blurred[seen] += weight * estimate.values[from]; });
        std::vector<double> back(estimate.values.size());
        std::vector<double> total(estimate.values.size());
        forEachPair([&](auto seen, auto from, double weight) {
            back[from] += weight * input.values[seen] / blurred[seen];
            total[from] += weight;
        });
        for (std::size_t i = 0; i < back.size(); ++i) {
            estimate.values[i] *= back[i] / total[i];
        }
    }
    return Array::from(input.size, [&](const Index3& index) { return estimate.at(index); });
}

Array wiener(const Array& input, const Array& psf, double weight) {
    const Array point =
        Array::from(input.size, [](const Index3& index) { return index == Index3{} ? 1 : 0; });
    const Array transfer = dft(asComplex(convolve(point, withSumOfOne(psf), {"wrap"})), "zyx", false);
    Array spectrum = dft(asComplex(input), "zyx", false);
    for (std::int64_t i = 0; i < product(input.size); ++i) {
        double laplacian = 0;
        for (const Axis axis : kAxes) {
            const double turns =
                static_cast<double>(indexOfNth(i, input.size)[axis]) / static_cast<double>(input.size[axis]);
            laplacian += std::pow(2 * std::sin(std::numbers::pi * turns), 2);
        }
        const Complex h{transfer.values[2 * i], transfer.values[2 * i + 1]};
        const Complex value = Complex{spectrum.values[2 * i], spectrum.values[2 * i + 1]} * std::conj(h) /
                              (std::norm(h) + weight * laplacian * laplacian);
        spectrum.values[2 * i] = value.real();
        spectrum.values[2 * i + 1] = value.imag();
    }
    return mapComplex(dft(spectrum, "zyx", true), [](Complex value) { return value.real(); });
}

}  // namespace voxkiln::reference
