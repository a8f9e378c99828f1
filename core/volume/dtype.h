#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace voxkiln {

/// The type of a voxel.
enum class DType { UInt8, Int8, UInt16, Int16, UInt32, Int32, Float32, Float64, Int64, UInt64, Complex64 };

/// The types that every filter takes.
inline constexpr std::array kAllDTypes{DType::UInt8,  DType::Int8,  DType::UInt16,  DType::Int16,
                                       DType::UInt32, DType::Int32, DType::Float32, DType::Float64};
/// The types of sums and spectra, which a step takes only if it says so (Operation::alsoTakes).
inline constexpr std::array kSpecialDTypes{DType::Int64, DType::UInt64, DType::Complex64};

/// Throws the UsageError for complex voxels where real ones are needed.
[[noreturn]] void refuseComplex();

/// Calls `function` with a zero of the matching C++ type, which must be real.
template <class Function>
constexpr decltype(auto) visitDType(DType dtype, Function&& function) {
    switch (dtype) {
        case DType::UInt8: return function(std::uint8_t{});
        case DType::Int8: return function(std::int8_t{});
        case DType::UInt16: return function(std::uint16_t{});
        case DType::Int16: return function(std::int16_t{});
        case DType::UInt32: return function(std::uint32_t{});
        case DType::Int32: return function(std::int32_t{});
        case DType::Float32: return function(float{});
        case DType::Int64: return function(std::int64_t{});
        case DType::UInt64: return function(std::uint64_t{});
        case DType::Complex64: refuseComplex();
        case DType::Float64: break;
    }
    return function(double{});
}

template <class Voxel>
consteval DType dtypeOf() {
    if (std::is_same_v<Voxel, std::complex<float>>) {
        return DType::Complex64;
    }
    int index = 0;
    while (!visitDType(static_cast<DType>(index),
                       [](auto zero) { return std::is_same_v<decltype(zero), Voxel>; })) {
        ++index;
    }
    return static_cast<DType>(index);
}

/// NumPy's name, such as "uint16".
std::string dtypeName(DType dtype);
std::optional<DType> parseDType(std::string_view name);
std::size_t byteSize(DType dtype);
/// That of one number: half a voxel, for a complex type.
std::size_t componentSize(DType dtype);
bool isInteger(DType dtype);
bool isSigned(DType dtype);
/// The finite range of the type, or of either part of a complex one.
double lowestValue(DType dtype);
double highestValue(DType dtype);
/// The smallest type that holds every value of both, or else the nearest to that.
DType commonType(DType a, DType b);
/// Whether a voxel can take this value: exactly for integers, after rounding for floats.
bool canHold(DType dtype, double value);

}  // namespace voxkiln
