#include <nifti1.h>

#include <cmath>
#include <cstddef>
#include <cstring>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/array/array_sink.h"
#include "core/formats/array/array_source.h"
#include "core/formats/array/notes.h"
#include "core/formats/companions.h"
#include "core/formats/formats.h"
#include "core/formats/nifti/header.h"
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
    for (std::size_t at = 0; at + kNiftiExtensionStart <= start.size();) {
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

/// The other file of a pair, which may be compressed.
fs::path niftiPartner(fs::path path, const std::string& extension, Reach reach) {
    path = hasExtension(path, ".gz") ? path.replace_extension() : path;
    const fs::path plain = inAnyCase(path.replace_extension(extension));
    const fs::path packed = inAnyCase(path += ".gz");
    std::error_code ignored;
    return existingFileNamedBy(
        path,
        pathToUtf8((!fs::exists(plain, ignored) && fs::exists(packed, ignored) ? packed : plain).filename()),
        reach);
}

std::unique_ptr<FileSource> openNifti(const fs::path& named, const OpenOptions& options) {
    requireSeries(named, options.series, 1);
    const bool namesData = hasExtension(named, ".img") || hasExtension(named, ".img.gz");
    const fs::path path = namesData ? niftiPartner(named, ".hdr", options.reach) : named;
    const NiftiHeader stored = NiftiHeader::read(path, hasExtension(path, ".gz"));
    const ArrayHeader& header = stored.array;
    if (stored.isAlone && !hasExtension(path, ".hdr") && !hasExtension(path, ".hdr.gz")) {
        throw cannotRead(path, "it is not a NIfTI file with the header and the data in one");
    }
    FileContents contents = arrayContents(path, header);
    const fs::path data = stored.isAlone ? niftiPartner(path, ".img", options.reach) : path;
    if (stored.isAlone) {
        contents.companions = {data};
    }
    ArrayStorage storage = hasExtension(data, ".gz")
                               ? ArrayStorage::deflated(data, 0, stored.dataOffset, header.byteOrder)
                               : ArrayStorage{data, stored.dataOffset, header.byteOrder};
    storage.scaling = stored.scaling;
    if (storage.scaling) {
        contents.dtype = header.dtype == DType::Float64 ? DType::Float64 : DType::Float32;
        contents.notices.push_back("The stored " + dtypeName(header.dtype) +
                                   " values are scaled as the header says.");
    }
    if (contents.shape.t > 1) {
        contents.timing = niftiTiming(stored.geometry);
    }
    readHeaderNotes(
        niftiPlace(stored.geometry),
        [&](const std::string& key) { return niftiNote(stored.extensions, header.byteOrder, key); },
        contents);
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
    return {{"NIfTI", {".nii"}, {".nii.gz"}, openNifti, createNifti, requireFitsNifti},
            {"Analyze", {}, {".hdr", ".img", ".hdr.gz", ".img.gz"}, openNifti}};
}

}  // namespace voxkiln
