#include "core/formats/tiff/directory_writer.h"

#include <tiffio.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/store/bytes.h"

namespace voxkiln {
namespace {

/// Some readers take the two halves of a ratio as signed.
constexpr double kLargestTerm = INT32_MAX;

/// By continued fractions, so that 0.38 comes back as exactly 19 / 50.
std::pair<std::uint32_t, std::uint32_t> nearestRatio(double value) {
    value = std::clamp(value, 2 / kLargestTerm, kLargestTerm);
    std::pair<double, double> earlier{0, 1};
    std::pair<double, double> ratio{1, 0};
    for (double rest = value;;) {
        const double whole = std::floor(rest);
        const std::pair next{whole * ratio.first + earlier.first, whole * ratio.second + earlier.second};
        if (next.first > kLargestTerm || next.second > kLargestTerm) {
            break;
        }
        earlier = std::exchange(ratio, next);
        if (ratio.first / ratio.second == value || rest == whole) {
            break;
        }
        rest = 1 / (rest - whole);
    }
    return {static_cast<std::uint32_t>(ratio.first), static_cast<std::uint32_t>(ratio.second)};
}

}  // namespace

template <class Number>
std::string DirectoryWriter::stored(Number number) const {
    std::string bytes = bytesOf(number);
    if (order_ != std::endian::native) {
        std::ranges::reverse(bytes);
    }
    return bytes;
}

std::string DirectoryWriter::header(std::uint64_t firstDirectory) const {
    std::string bytes = order_ == std::endian::little ? "II" : "MM";
    bytes += bigTiff_ ? stored<std::uint16_t>(TIFF_VERSION_BIG) + stored<std::uint16_t>(8) +
                            stored<std::uint16_t>(0)
                      : stored<std::uint16_t>(TIFF_VERSION_CLASSIC);
    bytes += word(firstDirectory);
    bytes.resize(kHeaderBytes);
    return bytes;
}

void DirectoryWriter::setStored(std::uint16_t tag, std::uint16_t type, std::string_view values) {
    std::string slot = word(0);
    if (values.size() <= slot.size()) {
        slot.replace(0, values.size(), values);
    } else {
        slot = word(overflowOffset_ + overflow_.size());
        overflow_.append(values).append(values.size() % 2, '\0');
    }
    entries_[tag] = stored(tag) + stored(type) +
                    word(values.size() / TIFFDataWidth(static_cast<TIFFDataType>(type))) + slot;
}

void DirectoryWriter::setShort(std::uint16_t tag, std::uint16_t value) {
    setStored(tag, TIFF_SHORT, stored(value));
}

void DirectoryWriter::setLong(std::uint16_t tag, std::uint32_t value) {
    setStored(tag, TIFF_LONG, stored(value));
}

void DirectoryWriter::setSizes(std::uint16_t tag, std::span<const std::uint64_t> values) {
    std::string bytes;
    for (const std::uint64_t value : values) {
        bytes += word(value);
    }
    setStored(tag, bigTiff_ ? TIFF_LONG8 : TIFF_LONG, bytes);
}

void DirectoryWriter::setText(std::uint16_t tag, const std::string& text) {
    setStored(tag, TIFF_ASCII, text + '\0');
}

void DirectoryWriter::setReciprocal(std::uint16_t tag, double step) {
    const auto [length, pixels] = nearestRatio(step);
    setStored(tag, TIFF_RATIONAL, stored(pixels) + stored(length));
}

std::string DirectoryWriter::directory(std::uint64_t next) const {
    std::string bytes =
        bigTiff_ ? word(entries_.size()) : stored(static_cast<std::uint16_t>(entries_.size()));
    for (const auto& [tag, entry] : entries_) {
        bytes += entry;
    }
    return bytes + word(next);
}

std::string DirectoryWriter::word(std::uint64_t value) const {
    return bigTiff_ ? stored(value) : stored(static_cast<std::uint32_t>(value));
}

}  // namespace voxkiln
