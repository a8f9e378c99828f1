#include "core/volume/dtype.h"

#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

DType componentOf(DType dtype) {
    return dtype == DType::Complex64 ? DType::Float32 : dtype;
}

}  // namespace

void refuseComplex() {
    throw UsageError(
        "complex voxels cannot become real ones by themselves; choose a part with the step \"complex\"");
}

std::string dtypeName(DType dtype) {
    if (dtype == DType::Complex64) {
        return "complex64";
    }
    const char* family = !isInteger(dtype) ? "float" : isSigned(dtype) ? "int" : "uint";
    return family + std::to_string(8 * byteSize(dtype));
}

std::optional<DType> parseDType(std::string_view name) {
    const std::string wanted = lowercase(trim(name));
    for (int index = 0; index <= static_cast<int>(DType::Complex64); ++index) {
        const auto dtype = static_cast<DType>(index);
        if (dtypeName(dtype) == wanted) {
            return dtype;
        }
    }
    return std::nullopt;
}

std::size_t byteSize(DType dtype) {
    return componentSize(dtype) * (dtype == DType::Complex64 ? 2 : 1);
}

std::size_t componentSize(DType dtype) {
    return visitDType(componentOf(dtype), [](auto zero) { return sizeof(zero); });
}

bool isInteger(DType dtype) {
    return visitDType(componentOf(dtype), [](auto zero) { return std::is_integral_v<decltype(zero)>; });
}

bool isSigned(DType dtype) {
    return visitDType(componentOf(dtype), [](auto zero) { return std::is_signed_v<decltype(zero)>; });
}

double lowestValue(DType dtype) {
    return visitDType(componentOf(dtype), [](auto zero) {
        return static_cast<double>(std::numeric_limits<decltype(zero)>::lowest());
    });
}

double highestValue(DType dtype) {
    return visitDType(componentOf(dtype), [](auto zero) {
        return static_cast<double>(std::numeric_limits<decltype(zero)>::max());
    });
}

DType commonType(DType a, DType b) {
    if (a == DType::Complex64 || b == DType::Complex64) {
        return DType::Complex64;
    }
    const auto holds = [](DType wide, DType other) {
        if (isInteger(wide)) {
            return isInteger(other) && lowestValue(wide) <= lowestValue(other) &&
                   highestValue(wide) >= highestValue(other);
        }
        return isInteger(other) ? byteSize(wide) > byteSize(other) : byteSize(wide) >= byteSize(other);
    };
    for (const DType wide : {a, b, DType::Int16, DType::Int32, DType::Float32}) {
        if (holds(wide, a) && holds(wide, b)) {
            return wide;
        }
    }
    return DType::Float64;
}

bool canHold(DType dtype, double value) {
    if (!std::isfinite(value)) {
        return !isInteger(dtype);
    }
    const bool inRange = value >= lowestValue(dtype) && value <= highestValue(dtype);
    // The highest 64-bit integer rounds up as a double, to a value that it cannot take.
    return inRange && (!isInteger(dtype) || (value == std::floor(value) && value < highestValue(dtype) + 1));
}

}  // namespace voxkiln
