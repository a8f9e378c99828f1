#include "core/ops/engine/specimen.h"

#include <algorithm>
#include <random>

#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"

namespace voxkiln {
namespace {

/// Quarters up to this are exact in float32, and sums of a few fit 32 bits.
constexpr double kHighestSpecimenVoxel = 1 << 20;

VoxelValues irregularVoxels(DType dtype, double highest, std::uint32_t seed) {
    const double high = std::min(highest, highestValue(dtype));
    const double low = std::max(-high / 4, lowestValue(dtype));
    const double steps = isInteger(dtype) ? 1 : 4;
    return [=, random = std::mt19937(seed)](const Index3&) mutable {
        const auto draw = [&] {
            return std::floor(std::lerp(low, high, static_cast<double>(random()) * 0x1p-32) * steps) / steps;
        };
        const double real = draw();
        return std::complex<double>(real, dtype == DType::Complex64 ? draw() : 0);
    };
}

[[noreturn]] void refuseAnswer(double found, double answer) {
    throw WrongAnswer("gave " + formatNumber(found, 7) + " instead of " + formatNumber(answer, 7));
}

}  // namespace

Specimen::Specimen(Context& context, DType dtype, const Index3& size, const VoxelValues& valueAt)
    : array(context.memory().allocate(dtype, size)) {
    const bool isComplex = dtype == DType::Complex64;
    visitDType(isComplex ? DType::Float32 : dtype, [&]<class Part>(Part) {
        std::vector<Part> parts;
        forEachVoxelOf(Box3::of(size), [&](const Index3& index) {
            const std::complex<double> value = valueAt(index);
            const auto store = [&](double part) {
                return static_cast<double>(parts.emplace_back(static_cast<Part>(part)));
            };
            const double real = store(value.real());
            largest =
                std::max(largest, std::abs(values_.emplace_back(real, isComplex ? store(value.imag()) : 0)));
        });
        context.transfers().upload(array, std::as_bytes(std::span(parts)));
    });
}

Specimen::Specimen(Context& context, DType dtype, const Index3& size, double highest, std::uint32_t seed)
    : Specimen(context, dtype, size, irregularVoxels(dtype, highest, seed)) {}

Specimen Specimen::forKernel(Context& context, const KernelSpec& kernel, const Index3& size) {
    const double held =
        kernel.defines.contains("OUT") ? highestValue(kernel.type("OUT")) : kHighestSpecimenVoxel;
    return {context, kernel.type("IN"), size, std::min(1.25 * held, kHighestSpecimenVoxel)};
}

double Specimen::at(Index3 index, const Border& border) const {
    for (const Axis axis : kAxes) {
        index[axis] = borderIndex(index[axis], array.size[axis], border.mode);
    }
    return std::ranges::min(index) == kOutside ? border.cval : (*this)(index);
}

std::vector<double> Specimen::within(const Box3& box, const Border& border) const {
    std::vector<double> values;
    const bool isInside = array.box().contains(box);
    forEachVoxelOf(
        box, [&](const Index3& index) { values.push_back(isInside ? (*this)(index) : at(index, border)); });
    return values;
}

bool holdsAnswer(DType dtype, double found, double expected, double tolerance) {
    if (isInteger(dtype)) {
        return std::abs(found - std::clamp(expected, lowestValue(dtype), highestValue(dtype))) <=
               tolerance + 0.5;
    }
    return found == expected || std::abs(found - expected) <= tolerance + 0x1p-23 * std::abs(expected);
}

std::vector<std::complex<double>> voxelsOf(Context& context, const DeviceArray& array) {
    Volume volume(VolumeInfo::of({.space = array.size}, array.dtype));
    context.transfers().download(array, volume.bytes());
    std::vector<std::complex<double>> values;
    if (array.dtype == DType::Complex64) {
        std::ranges::copy(volume.voxels<std::complex<float>>(), std::back_inserter(values));
        return values;
    }
    visitDType(array.dtype, [&]<class Voxel>(Voxel) {
        for (const Voxel voxel : volume.voxels<Voxel>()) {
            values.emplace_back(static_cast<double>(voxel));
        }
    });
    return values;
}

void expectVoxels(Context& context, const DeviceArray& found, const VoxelValues& answer, double tolerance) {
    const std::vector<std::complex<double>> values = voxelsOf(context, found);
    const auto expectPart = [&](double part, double expected) {
        if (!std::isnan(expected) && !holdsAnswer(found.dtype, part, expected, tolerance)) {
            refuseAnswer(part, expected);
        }
    };
    auto value = values.begin();
    forEachVoxelOf(found.box(), [&](const Index3& index) {
        const std::complex<double> expected = answer(index);
        expectPart(value->real(), expected.real());
        expectPart(value->imag(), expected.imag());
        ++value;
    });
}

void expectNumber(double found, double answer, double tolerance) {
    if (!std::isnan(answer) && found != answer && !(std::abs(found - answer) <= tolerance)) {
        refuseAnswer(found, answer);
    }
}

}  // namespace voxkiln
