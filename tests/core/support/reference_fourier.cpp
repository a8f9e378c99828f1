#include "tests/core/support/reference_fourier.h"

#include <numbers>

namespace voxkiln::reference {
namespace {

Index3 complexSize(const Array& complex) {
    return {complex.size[0], complex.size[1], complex.size[2] / 2};
}

Complex complexAt(const Array& complex, const Index3& at) {
    return {complex.at({at[0], at[1], 2 * at[2]}), complex.at({at[0], at[1], 2 * at[2] + 1})};
}

Array complexFrom(const Index3& size, const std::function<Complex(const Index3&)>& valueAt) {
    return Array::from({size[0], size[1], 2 * size[2]}, [&](const Index3& at) {
        const Complex value = valueAt({at[0], at[1], at[2] / 2});
        return at[2] % 2 == 0 ? value.real() : value.imag();
    });
}

bool names(const std::string& axes, int axis) {
    return axes.find("zyx"[axis]) != std::string::npos;
}

/// exp(-2 pi i n k / length) for each n.
std::vector<Complex> wave(std::int64_t length, std::int64_t k) {
    std::vector<Complex> values;
    for (std::int64_t n = 0; n < length; ++n) {
        values.push_back(std::polar(
            1.0, -2 * std::numbers::pi * static_cast<double>(n * k % length) / static_cast<double>(length)));
    }
    return values;
}

/// The sum of line[n] * turn[n * k], in which `turn` repeats.
Complex sumWithWave(const std::vector<Complex>& line, const std::vector<Complex>& turn, std::int64_t k) {
    Complex sum = 0;
    std::int64_t phase = 0;
    for (const Complex& value : line) {
        sum += value * turn[phase];
        phase += phase + k < std::ssize(turn) ? k : k - std::ssize(turn);
    }
    return sum;
}

}  // namespace

Array asComplex(const Array& real) {
    return complexFrom(real.size, [&](const Index3& at) { return real.at(at); });
}

Array mapComplex(const Array& complex, double (*function)(Complex)) {
    return Array::from(complexSize(complex),
                       [&](const Index3& at) { return function(complexAt(complex, at)); });
}

Array dft(const Array& complex, const std::string& axes, bool inverse) {
    const Index3 size = complexSize(complex);
    Array result = complex;
    for (int axis = 0; axis < 3; ++axis) {
        if (!names(axes, axis)) {
            continue;
        }
        const std::vector<Complex> turn = wave(size[axis], inverse ? -1 : 1);
        const std::int64_t length = size[axis];
        const std::int64_t gap = axis == 2 ? 1 : axis == 1 ? size[2] : size[1] * size[2];
        std::vector<Complex> line(length);
        for (std::int64_t index = 0; index < product(size) / length; ++index) {
            double* const first = &result.values[2 * (index / gap * gap * length + index % gap)];
            for (std::int64_t n = 0; n < length; ++n) {
                line[n] = {first[2 * n * gap], first[2 * n * gap + 1]};
            }
            for (std::int64_t k = 0; k < length; ++k) {
                const Complex sum = sumWithWave(line, turn, k) / static_cast<double>(inverse ? length : 1);
                first[2 * k * gap] = sum.real();
                first[2 * k * gap + 1] = sum.imag();
            }
        }
    }
    return result;
}

Array fftShift(const Array& input, const std::string& axes, bool inverse, bool isComplex) {
    const Index3 size = isComplex ? complexSize(input) : input.size;
    const auto source = [&](Index3 at) {
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t half = names(axes, axis) ? size[axis] / 2 : 0;
            at[axis] = (at[axis] + size[axis] + (inverse ? half : -half)) % size[axis];
        }
        return at;
    };
    return isComplex ? complexFrom(size, [&](const Index3& at) { return complexAt(input, source(at)); })
                     : Array::from(size, [&](const Index3& at) { return input.at(source(at)); });
}

Array signedKernel(const Index3& size) {
    return Array::from(size, [&](const Index3& at) {
        const double weight =
            std::sin(static_cast<double>(1 + 7 * at[0] + 3 * at[1] * at[1] + at[2] * (at[0] + 2)));
        return static_cast<float>(weight / static_cast<double>(product(size)));
    });
}

Array integral(const Array& input) {
    Array sums = input;
    std::int64_t stride = 1;
    for (int axis = 2; axis >= 0; stride *= input.size[axis--]) {
        for (std::int64_t i = 0; i < product(input.size); ++i) {
            sums.values[i] += i / stride % input.size[axis] > 0 ? sums.values[i - stride] : 0;
        }
    }
    return sums;
}

Complex dftAt(const Volume& input, const Index3& frequency) {
    const Index3& size = input.info().shape.space;
    const std::vector<Complex> alongX = wave(size[2], frequency[2]);
    const std::vector<Complex> alongY = wave(size[1], frequency[1]);
    auto voxel = input.voxels<std::complex<float>>().begin();
    Complex sum = 0;
    for (const Complex ofZ : wave(size[0], frequency[0])) {
        for (const Complex ofY : alongY) {
            Complex row = 0;
            for (const Complex ofX : alongX) {
                row += Complex(*voxel++) * ofX;
            }
            sum += row * ofY * ofZ;
        }
    }
    return sum;
}

}  // namespace voxkiln::reference
