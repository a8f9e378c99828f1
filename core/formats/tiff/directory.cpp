#include "core/formats/tiff/directory.h"

#include <tiffio.h>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/limits.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kNearbyBytes = 1024;

FileError tiffCutShort(const TiffBytes& file) {
    return cannotRead(file.path(), "the file is cut short or damaged");
}

/// 0 for a type that TIFF lacks.
std::size_t widthOfFieldType(std::uint16_t type) {
    return type == TIFF_NOTYPE || type > TIFF_IFD8 ? 0 : TIFFDataWidth(static_cast<TIFFDataType>(type));
}

}  // namespace

TiffBytes::TiffBytes(std::filesystem::path path)
    : path_(std::move(path)), size_(fileSize(path_)), file_(path_, RandomAccessFile::Mode::Read) {
    const std::string mark = bytesAt(0, 4);
    byteOrder_ = mark.starts_with("MM") ? std::endian::big : std::endian::little;
    const auto version = numberIn<std::uint16_t>(mark, 2);
    bigTiff_ = version == TIFF_VERSION_BIG;
    if (!(mark.starts_with("II") || mark.starts_with("MM")) ||
        !(bigTiff_ || version == TIFF_VERSION_CLASSIC)) {
        throw cannotRead(path_, "it is not a TIFF file");
    }
    firstDirectory_ = bigTiff_ ? numberAt<std::uint64_t>(8) : numberAt<std::uint32_t>(4);
}

std::string TiffBytes::bytesAt(std::uint64_t offset, std::uint64_t count) const {
    if (!holds(offset, count)) {
        throw tiffCutShort(*this);
    }
    if (count > kLargestMetadataBlock) {
        throw cannotRead(path_,
                         "a block of its metadata is larger than " + formatBytes(kLargestMetadataBlock));
    }
    if (metadataBytesLeft_ && count > kNearbyBytes) {
        if (count > *metadataBytesLeft_) {
            throw cannotRead(path_, "it is damaged: its pages list far more metadata than the file holds");
        }
        *metadataBytesLeft_ -= count;
    }
    std::string stored(count, '\0');
    file_.read(offset, std::as_writable_bytes(std::span(stored)));
    return stored;
}

void TiffBytes::limitMetadataReads() {
    constexpr std::uint64_t kSharedByAllPages = 32 << 20;
    metadataBytesLeft_ = kSharedByAllPages + 8 * size_;
}

std::optional<double> TiffBytes::ratioAt(std::uint64_t offset) const {
    const double numerator = numberAt<std::uint32_t>(offset);
    const double denominator = numberAt<std::uint32_t>(offset + 4);
    return denominator == 0 ? std::nullopt : std::optional(numerator / denominator);
}

TiffDirectory::TiffDirectory(const TiffBytes& file, std::uint64_t offset)
    : file_(file),
      offset_(offset),
      wordBytes_(file.bigTiff() ? 8 : 4),
      nearby_(file.bytesAt(offset, std::min(kNearbyBytes, file.size() - offset))) {
    const std::size_t countBytes = file.bigTiff() ? 8 : 2;
    const std::size_t entryBytes = 4 + 2 * wordBytes_;
    const std::uint64_t count = unsignedIn(bytesAt(offset, countBytes), 0, countBytes);
    if (offset == 0 || count > UINT16_MAX) {
        throw tiffCutShort(file);
    }
    const std::string entries = bytesAt(offset + countBytes, count * entryBytes);
    link_ = offset + countBytes + entries.size();
    fields_.reserve(count);
    for (std::size_t at = 0; at < entries.size(); at += entryBytes) {
        const std::size_t slot = at + 4 + wordBytes_;
        TiffField entry{file.numberIn<std::uint16_t>(entries, at + 2),
                        unsignedIn(entries, at + 4, wordBytes_), offset + countBytes + slot};
        if (const std::size_t width = widthOfFieldType(entry.type); width > 0) {
            if (entry.count > wordBytes_ / width) {
                entry.offset = unsignedIn(entries, slot, wordBytes_);
            }
            fields_.emplace_back(file.numberIn<std::uint16_t>(entries, at), entry);
        }
    }
}

std::uint64_t TiffDirectory::next() const {
    return unsignedIn(bytesAt(link_, wordBytes_), 0, wordBytes_);
}

std::optional<TiffField> TiffDirectory::field(std::uint16_t tag) const {
    const auto found = std::ranges::find(fields_, tag, &std::pair<std::uint16_t, TiffField>::first);
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::uint64_t> TiffDirectory::numbers(std::uint16_t tag, std::uint64_t first,
                                                  std::uint64_t most) const {
    const std::optional<TiffField> found = field(tag);
    if (!found || first >= found->count) {
        return {};
    }
    const std::size_t width = widthOfFieldType(found->type);
    const std::uint64_t count = std::min({most, found->count - first, file_.size()});
    if (count > kLargestMetadataBlock / sizeof(std::uint64_t)) {
        throw tiffCutShort(file_);
    }
    const std::string stored = bytesAt(found->offset + first * width, count * width);
    std::vector<std::uint64_t> all(count);
    for (std::size_t i = 0; i < count; ++i) {
        all[i] = unsignedIn(stored, i * width, width);
    }
    return all;
}

std::uint64_t TiffDirectory::number(std::uint16_t tag, std::uint64_t fallback) const {
    const std::vector<std::uint64_t> found = numbers(tag, 0, 1);
    return found.empty() ? fallback : found.front();
}

std::string TiffDirectory::values(std::uint16_t tag, std::uint64_t most) const {
    const std::optional<TiffField> found = field(tag);
    return found ? bytesAt(found->offset,
                           std::min({most, found->count, file_.size()}) * widthOfFieldType(found->type))
                 : std::string();
}

std::string TiffDirectory::text(std::uint16_t tag, std::uint64_t most) const {
    const std::string stored = values(tag, most);
    return validUtf8(std::string_view(stored).substr(0, stored.find('\0')));
}

std::string TiffDirectory::bytesAt(std::uint64_t offset, std::uint64_t count) const {
    const std::uint64_t within = offset - offset_;
    const bool isNearby = offset >= offset_ && within <= nearby_.size() && count <= nearby_.size() - within;
    return isNearby ? nearby_.substr(within, count) : file_.bytesAt(offset, count);
}

std::uint64_t TiffDirectory::unsignedIn(std::string_view stored, std::size_t at, std::size_t width) const {
    switch (width) {
        case 1: return file_.numberIn<std::uint8_t>(stored, at);
        case 2: return file_.numberIn<std::uint16_t>(stored, at);
        case 4: return file_.numberIn<std::uint32_t>(stored, at);
        default: return file_.numberIn<std::uint64_t>(stored, at);
    }
}

}  // namespace voxkiln
