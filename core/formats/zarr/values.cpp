#include "core/formats/zarr/values.h"

#include <charconv>
#include <limits>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/store/bytes.h"

namespace voxkiln::zarr {
namespace {

/// Zarr 3 spells a float as a number, a word, or its bits in hexadecimal.
template <class Real, class Bits>
std::optional<Real> floatFrom(const JsonValue& value) {
    if (value.is_number()) {
        return value.get<Real>();
    }
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    if (text == "NaN") {
        return std::numeric_limits<Real>::quiet_NaN();
    }
    if (text == "Infinity" || text == "-Infinity") {
        return (text == "Infinity" ? 1 : -1) * std::numeric_limits<Real>::infinity();
    }
    Bits bits = 0;
    const char* end = text.data() + text.size();
    if (text.size() > 2 && text.starts_with("0x") &&
        std::from_chars(text.data() + 2, end, bits, 16).ptr == end) {
        return std::bit_cast<Real>(bits);
    }
    return std::nullopt;
}

/// Empty if the type cannot hold the value.
std::string bytesOfValue(const JsonValue& value, DType dtype) {
    if (dtype == DType::Complex64) {
        const bool isPair = value.is_array() && value.size() == 2;
        return bytesOfValue(isPair ? value[0] : value, DType::Float32) +
               bytesOfValue(isPair ? value[1] : JsonValue(0), DType::Float32);
    }
    return visitDType(dtype, [&](auto zero) {
        using Voxel = decltype(zero);
        if constexpr (std::is_floating_point_v<Voxel>) {
            using Bits = std::conditional_t<sizeof(Voxel) == 4, std::uint32_t, std::uint64_t>;
            const std::optional<Voxel> real = floatFrom<Voxel, Bits>(value);
            return real ? bytesOf(*real) : std::string();
        } else if (value.is_boolean()) {
            return bytesOf(static_cast<Voxel>(value.get<bool>()));
        } else {
            const bool fits = value.is_number() && (canHold(dtype, value.get<double>()) ||
                                                    (sizeof(Voxel) == 8 && value.is_number_integer()));
            return fits ? bytesOf(value.get<Voxel>()) : std::string();
        }
    });
}

}  // namespace

std::string numpyTypeCode(DType dtype) {
    const char order = byteSize(dtype) == 1 ? '|' : std::endian::native == std::endian::little ? '<' : '>';
    return std::string{order, dtypeName(dtype).front()} + std::to_string(byteSize(dtype));
}

bool holdsHalves(const StoreNode& array) {
    const std::string name = textMember(array.array, array.version == 3 ? "data_type" : "dtype");
    return name == "float16" || name == "<f2" || name == ">f2";
}

DType typeOfArray(const StoreNode& array) {
    if (holdsHalves(array)) {
        return DType::Float32;
    }
    const JsonValue& stored = memberOf(array.array, array.version == 3 ? "data_type" : "dtype");
    const std::string name = stored.is_string() ? stored.get<std::string>() : formatJson(stored);
    if (name == "bool" || name == "|b1") {
        return DType::UInt8;
    }
    std::vector<DType> known(kAllDTypes.begin(), kAllDTypes.end());
    known.insert(known.end(), kSpecialDTypes.begin(), kSpecialDTypes.end());
    for (const DType dtype : known) {
        const std::string code = numpyTypeCode(dtype).substr(1);
        if (name == dtypeName(dtype) || name == "<" + code || name == ">" + code || name == "|" + code) {
            return dtype;
        }
    }
    throw cannotRead(array.folder,
                     "its voxels are of the type " + quote(name) +
                         ", which Voxkiln does not read; save it as float32 or an integer type");
}

std::vector<std::byte> fillValueOf(const StoreNode& array, DType dtype) {
    const JsonValue& value = memberOf(array.array, "fill_value");
    if (const std::string bits = textMember(array.array, "fill_value");
        holdsHalves(array) && bits.starts_with("0x")) {
        std::array<std::uint16_t, 2> half{};
        std::from_chars(bits.data() + 2, bits.data() + bits.size(), half[0], 16);
        const std::span<std::byte> wide = std::as_writable_bytes(std::span(half));
        widenHalves(wide);
        return {wide.begin(), wide.end()};
    }
    const std::string text = bytesOfValue(value.is_null() ? JsonValue(0) : value, dtype);
    if (text.size() != byteSize(dtype)) {
        throw cannotRead(array.file,
                         "its fill value " + quote(formatJson(value)) + " is not a " + dtypeName(dtype));
    }
    const std::span bytes = std::as_bytes(std::span(text));
    return {bytes.begin(), bytes.end()};
}

}  // namespace voxkiln::zarr
