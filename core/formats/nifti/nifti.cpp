#include <nifti1.h>

#include <cmath>
#include <cstddef>
#include <cstring>

#include "core/base/text.h"
#include "core/formats/array/array_sink.h"
#include "core/formats/array/array_source.h"
#include "core/formats/array/inflate.h"
#include "core/formats/array/notes.h"
#include "core/formats/formats.h"
#include "core/formats/nifti/orientation.h"
#include "core/store/bytes.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::int32_t kNiftiHeaderBytes = sizeof(nifti_1_header);
/// Four bytes after the header say whether extensions follow.
constexpr std::uint64_t kFirstDataOffset = kNiftiHeaderBytes + 4;

/// An extension starts with its size, a multiple of 16, and its kind.
constexpr std::size_t kNiftiExtensionStart = 8;
constexpr std::int32_t kNiftiComment = 6;
constexpr std::uint64_t kMostNiftiExtensionBytes = 16 << 20;

struct NiftiType {
    std::int16_t code;
    DType dtype;
};
constexpr std::array<NiftiType, 13> kNiftiTypes{{{DT_UINT8, DType::UInt8},
                                                 {DT_RGB24, DType::UInt8},
                                                 {DT_RGBA32, DType::UInt8},
                                                 {DT_INT8, DType::Int8},
                                                 {DT_UINT16, DType::UInt16},
                                                 {DT_INT16, DType::Int16},
                                                 {DT_UINT32, DType::UInt32},
                                                 {DT_INT32, DType::Int32},
                                                 {DT_FLOAT32, DType::Float32},
                                                 {DT_FLOAT64, DType::Float64},
                                                 {DT_INT64, DType::Int64},
                                                 {DT_UINT64, DType::UInt64},
                                                 {DT_COMPLEX64, DType::Complex64}}};

void readNiftiStart(const fs::path& path, bool compressed, std::span<std::byte> out) {
    if (compressed) {
        InflatingReader(path, 0).read(out);
    } else {
        RandomAccessFile(path, RandomAccessFile::Mode::Read).read(0, out);
    }
}

/// The header as it is stored. ITK's reader is of no use to us: it takes an unknown unit for millimetres,
/// turns every NaN voxel into 0, and refuses or aborts on a sheared orientation.
class StoredHeader {
public:
    StoredHeader(const fs::path& path, bool compressed) {
        readNiftiStart(path, compressed, bytes_);
        if (number<std::int32_t>(0) != kNiftiHeaderBytes) {
            order_ = std::endian::big;
        }
        if (number<std::int32_t>(0) != kNiftiHeaderBytes ||
            number<char>(offsetof(nifti_1_header, magic) + 1) != '+') {
            throw cannotRead(path, "it is not a NIfTI-1 file with the header and the data in one");
        }
        if (dimension(0) < 1 || dimension(0) > 7 || !(dataOffset() < 0x1p40)) {
            throw cannotRead(path, "its header is damaged");
        }
    }

    template <class Number>
    Number number(std::size_t offset) const {
        return decodeNumber<Number>(std::span(bytes_).subspan(offset), order_);
    }
    std::endian order() const { return order_; }
    double dataOffset() const {
        return std::max<double>(number<float>(offsetof(nifti_1_header, vox_offset)), kFirstDataOffset);
    }

    /// The number of axes for 0, else the length of that axis.
    int dimension(int index) const {
        return number<std::int16_t>(offsetof(nifti_1_header, dim) + sizeof(std::int16_t) * index);
    }

    std::vector<std::int64_t> sizes() const {
        std::vector<std::int64_t> all;
        for (int index = 1; index <= dimension(0); ++index) {
            all.push_back(dimension(index));
        }
        while (all.size() > 1 && all.back() == 1) {
            all.pop_back();
        }
        return all;
    }

    /// With the fields on place and time in the host's byte order.
    nifti_1_header geometry() const {
        std::array<std::byte, kNiftiHeaderBytes> bytes = bytes_;
        const auto swap = [&](std::size_t begin, std::size_t end, std::size_t each) {
            swapBytes(std::span(bytes).subspan(begin, end - begin), each);
        };
        if (order_ != std::endian::native) {
            swap(offsetof(nifti_1_header, dim), offsetof(nifti_1_header, intent_p1), 2);
            swap(offsetof(nifti_1_header, pixdim), offsetof(nifti_1_header, vox_offset), 4);
            swap(offsetof(nifti_1_header, toffset), offsetof(nifti_1_header, glmax), 4);
            swap(offsetof(nifti_1_header, qform_code), offsetof(nifti_1_header, quatern_b), 2);
            swap(offsetof(nifti_1_header, quatern_b), offsetof(nifti_1_header, intent_name), 4);
        }
        return std::bit_cast<nifti_1_header>(bytes);
    }

    std::optional<ArrayStorage::Scaling> scaling(const fs::path& path) const {
        const double slope = number<float>(offsetof(nifti_1_header, scl_slope));
        const double stated = number<float>(offsetof(nifti_1_header, scl_inter));
        const double intercept = std::isfinite(stated) ? stated : 0;
        if (!std::isfinite(slope) || slope == 0 || (slope == 1 && intercept == 0)) {
            return std::nullopt;
        }
        if (storedType(path) == DType::Complex64) {
            throw cannotRead(path, "its complex voxels have a slope or intercept; save it without");
        }
        return ArrayStorage::Scaling{storedType(path), slope, intercept};
    }

    DType storedType(const fs::path& path) const {
        const auto code = number<std::int16_t>(offsetof(nifti_1_header, datatype));
        const auto type = std::ranges::find(kNiftiTypes, code, &NiftiType::code);
        if (type == kNiftiTypes.end()) {
            throw cannotRead(path, "Voxkiln lacks its voxel type; save it with 8, 16 or 32 bits");
        }
        return type->dtype;
    }

    int colours() const {
        const auto type = number<std::int16_t>(offsetof(nifti_1_header, datatype));
        return type == DT_RGB24 ? 3 : type == DT_RGBA32 ? 4 : 1;
    }

private:
    std::array<std::byte, kNiftiHeaderBytes> bytes_{};
    std::endian order_ = std::endian::little;
};

Timing niftiTiming(const nifti_1_header& header) {
    const int unit = XYZT_TO_TIME(header.xyzt_units);
    return arrayTiming(decimalOf(header.pixdim[4]), decimalOf(header.toffset),
                       unit == NIFTI_UNITS_SEC    ? "s"
                       : unit == NIFTI_UNITS_MSEC ? "ms"
                       : unit == NIFTI_UNITS_USEC ? "us"
                                                  : "");
}

/// Our notes are comment extensions of the form "key=text".
std::string niftiNote(std::string_view start, std::endian order, const std::string& key) {
    for (std::size_t at = kFirstDataOffset; at + kNiftiExtensionStart <= start.size();) {
        const std::size_t size =
            decodeNumber<std::uint32_t>(std::as_bytes(std::span(start)).subspan(at), order);
        if (size < kNiftiExtensionStart) {
            break;
        }
        const std::string_view text = start.substr(at, size).substr(kNiftiExtensionStart);
        if (text.starts_with(key + "=")) {
            return std::string(text.substr(0, text.find('\0')).substr(key.size() + 1));
        }
        at += size;
    }
    return {};
}

std::string niftiHeader(const VolumeInfo& info, const std::string& provenance) {
    std::string extensions;
    for (const HeaderNote& note : headerNotes(info, provenance)) {
        std::string text = note.key + "=" + note.padded(note.text);
        const std::int64_t size = roundUp(std::ssize(text) + std::int64_t{kNiftiExtensionStart}, 16);
        text.resize(size - kNiftiExtensionStart);
        extensions += bytesOf(static_cast<std::int32_t>(size), kNiftiComment) + text;
    }

    const ArrayAxes axes = ArrayAxes::of(info, ArrayPlace::of(info));
    nifti_1_header header{.sizeof_hdr = kNiftiHeaderBytes};
    std::ranges::fill(header.dim, 1);
    std::ranges::fill(header.pixdim, 1.0F);
    header.dim[0] = static_cast<std::int16_t>(info.shape.c > 1 ? 5 : axes.sizes.size());
    for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
        header.dim[axis + 1] = static_cast<std::int16_t>(axes.sizes[axis]);
    }
    header.dim[5] = static_cast<std::int16_t>(info.shape.c);
    header.intent_code = info.shape.c > 1 ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE;
    header.datatype = std::ranges::find(kNiftiTypes, info.dtype, &NiftiType::dtype)->code;
    header.bitpix = static_cast<std::int16_t>(8 * byteSize(info.dtype));
    header.vox_offset = static_cast<float>(kFirstDataOffset + extensions.size());
    header.scl_slope = 1;
    if (info.shape.t > 1 && info.timing.interval) {
        header.xyzt_units = NIFTI_UNITS_SEC;
        header.pixdim[4] = static_cast<float>(*info.timing.interval);
        header.toffset = static_cast<float>(info.timing.secondsAt(0));
    }
    setNiftiPlace(header, info);
    std::memcpy(header.magic, "n+1", sizeof(header.magic));
    return bytesOf(header, std::array<char, 4>{1}) + extensions;
}

class NiftiSink final : public ArraySink {
public:
    NiftiSink(const fs::path& file, const VolumeInfo& volume)
        : ArraySink(file, volume, Channels::Last, niftiHeader(volume, "").size()) {}

private:
    std::string header(const std::string& provenance) const override {
        return niftiHeader(info(), provenance);
    }
};

std::unique_ptr<FileSource> openNifti(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const bool compressed = hasExtension(path, ".gz");
    const StoredHeader stored(path, compressed);
    const ArrayHeader header{
        .sizes = stored.sizes(), .components = stored.colours(), .dtype = stored.storedType(path)};
    FileContents contents = arrayContents(path, header);
    const auto offset = static_cast<std::uint64_t>(stored.dataOffset());
    std::string start;
    if (offset > kFirstDataOffset && offset <= kMostNiftiExtensionBytes) {
        start.resize(offset);
        readNiftiStart(path, compressed, std::as_writable_bytes(std::span(start)));
    }
    ArrayStorage storage = compressed ? ArrayStorage::deflated(path, 0, offset, stored.order())
                                      : ArrayStorage{path, offset, stored.order()};
    storage.scaling = stored.scaling(path);
    if (storage.scaling) {
        contents.dtype = header.dtype == DType::Float64 ? DType::Float64 : DType::Float32;
        contents.notices.push_back("The stored " + dtypeName(header.dtype) +
                                   " values are scaled as the header says.");
    }
    if (contents.shape.t > 1) {
        contents.timing = niftiTiming(stored.geometry());
    }
    readHeaderNotes(
        niftiPlace(stored.geometry()),
        [&](const std::string& key) { return niftiNote(start, stored.order(), key); }, contents);
    return openArray(path, contents, std::move(storage));
}

std::unique_ptr<FileSink> createNifti(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<NiftiSink>(path, withUnitStepsWhereUnknown(info));
}

void requireFitsNifti(const VolumeInfo& info) {
    requireAxesUpTo(INT16_MAX, "NIfTI", info.shape);
    requireFitsArray(info);
}

}  // namespace

std::vector<Format> niftiFormats() {
    return {{"NIfTI", {".nii"}, {".nii.gz"}, openNifti, createNifti, requireFitsNifti}};
}

}  // namespace voxkiln
