#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/io/itk/array_sink.h"
#include "core/io/itk/array_source.h"
#include "core/io/itk/inflate.h"
#include "core/io/itk/itk.h"
#include "core/io/itk/notes.h"
#include "core/io/itk/text_header.h"
#include "core/io/units.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

// MetaImage has no field for a unit in common use, so we add these two.
constexpr const char* kUnitKey = "DistanceUnits";
constexpr const char* kUnknownAxesKey = "UnknownSpacing";
/// MetaIO reads no line beyond 500 characters, so a note is cut into numbered pieces in quotes.
constexpr std::size_t kMetaImagePieceBytes = 400;

TextHeader readText(const fs::path& path) {
    return {path, "=:", "elementdatafile"};
}

bool isTrue(const std::string& value) {
    return value.find_first_of("Tt1") == 0;
}

ItkHeader readMetaImageHeader(const fs::path& path, const TextHeader& text) {
    try {
        return readItkHeader(ItkFormat::MetaImage, path);
    } catch (const FileError&) {
        if (const std::string steps = text.value("elementspacing"); steps.find(',') != std::string::npos) {
            throw cannotRead(path, "its ElementSpacing is " + quote(steps) +
                                       "; use a point for decimals, and spaces between the numbers");
        }
        throw;
    }
}

/// Each file holds a plane, a stack or another run of the fastest axes.
void requireFileForEachPart(const fs::path& path, const ItkHeader& header, std::size_t files) {
    std::size_t parts = 1;
    for (auto size = header.sizes.rbegin(); size != header.sizes.rend() && parts < files; ++size) {
        parts *= static_cast<std::size_t>(*size);
    }
    if (parts != files) {
        throw cannotRead(path, "it names " + std::to_string(files) + " data files, and its DimSize needs " +
                                   std::to_string(std::max<std::size_t>(parts, header.sizes.back())));
    }
}

/// ITK would leave the voxels of a file that it passes over undefined. A negative `skipped` means that the
/// voxels end their file.
void readEqualShares(const std::vector<fs::path>& files, std::int64_t skipped, bool compressed,
                     std::span<std::byte> out) {
    const std::size_t share = out.size() / files.size();
    for (const fs::path& file : files) {
        const std::uint64_t size = fileSize(file);
        const auto offset = static_cast<std::uint64_t>(std::max<std::int64_t>(skipped, 0));
        if (compressed) {
            inflateFile(file, offset, 0, out.first(share));
        } else if (size < offset || size - offset < share) {
            throw cannotRead(file,
                             "the file is cut short: it must hold " + formatBytes(share) + " of voxels");
        } else {
            RandomAccessFile(file, RandomAccessFile::Mode::Read)
                .read(skipped < 0 ? size - share : offset, out.first(share));
        }
        out = out.subspan(share);
    }
}

ArrayStorage storageOf(const fs::path& path, const TextHeader& text, const ItkHeader& header,
                       const std::vector<fs::path>& dataFiles) {
    const std::string dataFile = text.value("elementdatafile");
    const std::string binary = text.value("binarydata");
    const bool isText = !binary.empty() && !isTrue(binary);
    const bool compressed = isTrue(text.value("compresseddata"));
    const std::int64_t skipped = text.wholeNumber("headersize");
    const std::string order = text.value("binarydatabyteordermsb");
    const std::endian byteOrder = isTrue(order.empty() ? text.value("elementbyteordermsb") : order)
                                      ? std::endian::big
                                      : std::endian::little;
    if (namesSeveralFiles(dataFile)) {
        if (isText) {
            throw cannotRead(path, "its voxels are text in several files; save it as binary data");
        }
        requireFileForEachPart(path, header, dataFiles.size());
        return {path, 0, byteOrder,
                [=](std::span<std::byte> out) { readEqualShares(dataFiles, skipped, compressed, out); }};
    }
    if (skipped < 0 || isText) {
        if (dataFile.find('%') != std::string::npos) {  // a pattern to ITK
            throw cannotRead(path, "the name of its data file has a '%'; rename that file");
        }
        return ArrayStorage::decodedByItk(ItkFormat::MetaImage, path);
    }
    const bool local = lowercase(dataFile) == "local";
    const fs::path file = local ? path : dataFiles.at(0);
    const std::uint64_t offset = local && skipped == 0 ? text.bytes() : skipped;
    if (!compressed) {
        return {file, offset, byteOrder};
    }
    if (offset + parseInteger(text.value("compresseddatasize")).value_or(0) > fileSize(file)) {
        throw cannotRead(file, "the file is cut short");
    }
    return ArrayStorage::deflated(file, offset, 0, byteOrder);
}

std::string metaImageNote(const TextHeader& text, const std::string& key) {
    std::string note;
    for (int number = 0;; ++number) {
        const std::string piece = text.value(key + "_" + std::to_string(number));
        if (piece.size() < 2) {
            return note;
        }
        note += piece.substr(1, piece.size() - 2);
    }
}

std::string metaImageType(DType dtype) {
    if (!isInteger(dtype)) {
        return dtype == DType::Float32 ? "MET_FLOAT" : "MET_DOUBLE";
    }
    constexpr std::array kNames{"CHAR", "SHORT", "INT", "LONG_LONG"};
    return std::string(isSigned(dtype) ? "MET_" : "MET_U") + kNames[std::countr_zero(byteSize(dtype))];
}

std::string metaImageHeader(const VolumeInfo& info, const std::string& provenance) {
    const ArrayAxes axes = ArrayAxes::of(info);
    std::vector<std::string> sizes;
    std::vector<std::string> steps;
    for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
        sizes.push_back(std::to_string(axes.sizes[axis]));
        steps.push_back(formatNumber(axes.steps[axis]));
    }
    std::string unknown;
    for (const Axis axis : kAxes) {
        unknown += info.spacing[axis] ? "" : axisName(axis);
    }

    std::string text;
    const auto add = [&](const std::string& field, const std::string& value) {
        text += field + " = " + value + "\n";
    };
    add("ObjectType", "Image");
    add("NDims", std::to_string(sizes.size()));
    add("BinaryData", "True");
    add("BinaryDataByteOrderMSB", std::endian::native == std::endian::big ? "True" : "False");
    add("CompressedData", "False");
    add("ElementSpacing", join(steps, " "));
    if (info.spacing != Spacing{}) {
        add(kUnitKey, "um");
        if (!unknown.empty()) {
            add(kUnknownAxesKey, unknown);
        }
    }
    for (const HeaderNote& note : headerNotes(info, provenance)) {
        const std::string whole = note.padded(note.text);
        for (std::size_t number = 0; number * kMetaImagePieceBytes < whole.size(); ++number) {
            add(note.key + "_" + std::to_string(number),
                "'" + whole.substr(number * kMetaImagePieceBytes, kMetaImagePieceBytes) + "'");
        }
    }
    add("DimSize", join(sizes, " "));
    if (info.shape.c > 1) {
        add("ElementNumberOfChannels", std::to_string(info.shape.c));
    }
    add("ElementType", metaImageType(info.dtype));
    add("ElementDataFile", "LOCAL");
    return text;
}

class MetaImageSink final : public ArraySink {
public:
    MetaImageSink(const fs::path& file, const VolumeInfo& volume)
        : ArraySink(file, volume, Channels::Interleaved, metaImageHeader(volume, "").size()) {}

private:
    std::string header(const std::string& provenance) const override {
        return metaImageHeader(info(), provenance);
    }
};

}  // namespace

std::unique_ptr<FileSource> openMetaImage(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const TextHeader text = readText(path);
    // Else ITK would take the name of the data file from another line than we check.
    if (text.value("elementdatafile").empty() || !text.endsAtFirst("ElementDataFile")) {
        throw cannotRead(
            path,
            "its header is cut short, damaged or of another format: it does not end in an ElementDataFile");
    }
    const ItkHeader header = readMetaImageHeader(path, text);
    FileContents contents = arrayContents(path, header);
    if (lowercase(text.value("elementdatafile")) != "local") {
        contents.companions = text.dataFiles("elementdatafile", options.reach);
    }
    readHeaderNotes([&](const std::string& key) { return metaImageNote(text, key); }, contents);
    // From the text, because ITK would stop in silence at a decimal comma.
    std::vector<std::string> steps =
        text.words(text.value("elementspacing").empty() ? "elementsize" : "elementspacing");
    steps.resize(kAxes.size());
    for (const Axis axis : kAxes) {
        if (text.value(lowercase(kUnknownAxesKey)).find(axisName(axis)) == std::string::npos) {
            contents.spacing[axis] =
                toMicrometres(parseNumber(steps[kX - axis]), text.value(lowercase(kUnitKey)));
        }
    }
    if (header.sizes.size() > 3) {
        contents.assumedAxes = "The file does not say what its fourth axis is, so it is taken as time.";
    }
    return openArray(path, contents, storageOf(path, text, header, contents.companions));
}

std::unique_ptr<FileSink> createMetaImage(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<MetaImageSink>(path, info);
}

void requireFitsMetaImage(const VolumeInfo& info) {
    if (info.dtype == DType::Complex64) {
        throw UsageError("MetaImage cannot hold complex64 voxels; write .ome.tif or .nrrd");
    }
}

}  // namespace voxkiln
