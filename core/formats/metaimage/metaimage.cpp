#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/array/array_sink.h"
#include "core/formats/array/array_source.h"
#include "core/formats/array/inflate.h"
#include "core/formats/array/notes.h"
#include "core/formats/array/text_header.h"
#include "core/formats/formats.h"
#include "core/formats/metaimage/text_voxels.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

// MetaImage has no field for a unit in common use, so we add these.
constexpr const char* kUnitKey = "DistanceUnits";
constexpr const char* kTimeUnitKey = "TimeUnits";
constexpr const char* kUnknownAxesKey = "UnknownSpacing";
/// MetaIO reads no line beyond 500 characters, so a note is cut into numbered pieces in quotes.
constexpr std::size_t kMetaImagePieceBytes = 400;

/// The number of bytes is the same on every system, so a LONG has four.
constexpr std::array<std::pair<std::string_view, DType>, 14> kElementTypes{{{"MET_UCHAR", DType::UInt8},
                                                                            {"MET_CHAR", DType::Int8},
                                                                            {"MET_USHORT", DType::UInt16},
                                                                            {"MET_SHORT", DType::Int16},
                                                                            {"MET_UINT", DType::UInt32},
                                                                            {"MET_INT", DType::Int32},
                                                                            {"MET_ULONG_LONG", DType::UInt64},
                                                                            {"MET_LONG_LONG", DType::Int64},
                                                                            {"MET_FLOAT", DType::Float32},
                                                                            {"MET_DOUBLE", DType::Float64},
                                                                            {"MET_ULONG", DType::UInt32},
                                                                            {"MET_LONG", DType::Int32},
                                                                            {"MET_ASCII_CHAR", DType::Int8},
                                                                            {"MET_STRING", DType::Int8}}};

bool isTrue(const std::string& value) {
    return value.find_first_of("Tt1") == 0;
}

DType elementType(const fs::path& path, const TextHeader& text) {
    std::string name = lowercase(text.value("elementtype"));
    if (constexpr std::string_view kWithChannels = "_array"; name.ends_with(kWithChannels)) {
        name.resize(name.size() - kWithChannels.size());
    }
    for (const auto& [known, dtype] : kElementTypes) {
        if (lowercase(known) == name) {
            return dtype;
        }
    }
    throw cannotRead(path, "its ElementType is " + quote(text.value("elementtype")) +
                               ", and must be a type of number such as MET_USHORT");
}

ArrayHeader metaImageArrayHeader(const fs::path& path, const TextHeader& text) {
    ArrayHeader header{.dtype = elementType(path, text)};
    for (const std::string& word : text.words("dimsize")) {
        header.sizes.push_back(parseInteger(word).value_or(0));
    }
    if (std::ssize(header.sizes) != text.wholeNumber("ndims") || std::ranges::count(header.sizes, 0) > 0) {
        throw cannotRead(path, "its DimSize is " + quote(text.value("dimsize")) +
                                   ", and must be a positive whole number for each axis; its NDims is " +
                                   quote(text.value("ndims")));
    }
    if (!text.value("elementnumberofchannels").empty()) {
        header.components = text.wholeNumber("elementnumberofchannels");
    }
    const std::string order = text.value("binarydatabyteordermsb");
    header.byteOrder = isTrue(order.empty() ? text.value("elementbyteordermsb") : order)
                           ? std::endian::big
                           : std::endian::little;
    return header;
}

/// Of the first of these keys that the header has. What is no number becomes NaN.
std::vector<double> metaImageNumbers(const TextHeader& text, const std::vector<std::string>& keys) {
    std::vector<double> numbers;
    for (auto key = keys.begin(); key != keys.end() && numbers.empty(); ++key) {
        for (const std::string& word : text.words(lowercase(*key))) {
            numbers.push_back(parseNumber(word).value_or(NAN));
        }
    }
    return numbers;
}

/// Also sets the time in `contents`.
ArrayPlace metaImagePlace(const fs::path& path, const TextHeader& text, std::size_t count,
                          FileContents& contents) {
    const std::string key = text.value("elementspacing").empty() ? "ElementSize" : "ElementSpacing";
    if (const std::string field = text.value(lowercase(key)); field.find(',') != std::string::npos) {
        throw cannotRead(path, "its " + key + " is " + quote(field) +
                                   "; use a point for decimals, and spaces between the numbers");
    }
    std::vector<double> steps = metaImageNumbers(text, {key});
    steps.resize(std::max(count, kAxes.size()));
    std::vector<double> matrix = metaImageNumbers(text, {"TransformMatrix", "Rotation", "Orientation"});
    const bool hasMatrix = !matrix.empty();
    matrix.resize(count * count, NAN);
    ArrayAxes axes{.origin = metaImageNumbers(text, {"Offset", "Position", "Origin"})};
    ArrayPlace place{.unit = text.value(lowercase(kUnitKey)), .isStated = !axes.origin.empty()};
    axes.origin.resize(count, place.isStated ? NAN : 0);
    for (std::size_t axis = 0; axis < count; ++axis) {
        const double step = std::isnormal(steps[axis]) ? steps[axis] : 1;
        std::vector<double>& vector = axes.vectors.emplace_back(count);
        for (std::size_t component = 0; component < count; ++component) {
            vector[component] = hasMatrix           ? step * matrix[axis * count + component]
                                : component == axis ? step
                                                    : 0;
        }
    }
    place.toWorld = axes.toWorld("XYZTC");
    for (const Axis axis : kAxes) {
        if (text.value(lowercase(kUnknownAxesKey)).find(axisName(axis)) == std::string::npos) {
            place.steps[axis] = steps[kX - axis];
        }
    }
    if (count > kAxes.size()) {
        contents.timing = arrayTiming(steps[3], axes.origin[3], text.value(lowercase(kTimeUnitKey)));
    }
    return place;
}

/// Each file holds a plane, a stack or another run of the fastest axes.
void requireFileForEachPart(const fs::path& path, const ArrayHeader& header, std::size_t files) {
    std::size_t parts = 1;
    for (auto size = header.sizes.rbegin(); size != header.sizes.rend() && parts < files; ++size) {
        parts *= static_cast<std::size_t>(*size);
    }
    if (parts != files) {
        throw cannotRead(path, "it names " + std::to_string(files) + " data files, and its DimSize needs " +
                                   std::to_string(std::max<std::size_t>(parts, header.sizes.back())));
    }
}

/// A negative `skipped` means that the voxels end their file.
void readEqualShares(const std::vector<fs::path>& files, std::int64_t skipped, bool compressed,
                     std::span<std::byte> out) {
    const std::size_t share = out.size() / files.size();
    for (const fs::path& file : files) {
        const std::uint64_t size = fileSize(file);
        const auto offset = static_cast<std::uint64_t>(std::max<std::int64_t>(skipped, 0));
        if (compressed) {
            InflatingReader reader(file, offset);
            reader.read(out.first(share));
            reader.finish();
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

ArrayStorage storageOf(const fs::path& path, const TextHeader& text, const ArrayHeader& header,
                       const FileContents& contents) {
    const std::vector<fs::path>& dataFiles = contents.companions;
    const std::string binary = text.value("binarydata");
    const bool isText = !binary.empty() && !isTrue(binary);
    const bool compressed = !isText && isTrue(text.value("compresseddata"));
    const std::int64_t skipped = text.wholeNumber("headersize");
    if (namesSeveralFiles(text.value("elementdatafile"))) {
        if (isText) {
            throw cannotRead(path, "its voxels are text in several files; save it as binary data");
        }
        requireFileForEachPart(path, header, dataFiles.size());
        return {path, 0, header.byteOrder,
                [=](std::span<std::byte> out) { readEqualShares(dataFiles, skipped, compressed, out); }};
    }

    const fs::path file = dataFiles.empty() ? path : dataFiles.front();
    const std::uint64_t size = fileSize(file);
    const std::uint64_t stored =
        compressed ? std::max<std::int64_t>(parseInteger(text.value("compresseddatasize")).value_or(0), 0)
                   : VolumeInfo::of(contents.shape, contents.dtype).bytes();
    std::uint64_t offset = dataFiles.empty() ? text.bytes() : 0;
    if (skipped > 0) {
        if (std::cmp_less(skipped, offset)) {
            throw cannotRead(path, "its HeaderSize is " + std::to_string(skipped) +
                                       ", but its header takes " + std::to_string(offset) + " bytes");
        }
        offset = skipped;
    } else if (skipped < 0 && !isText && stored > 0) {
        offset = std::max(offset, size - std::min(size, stored));
    }
    if (isText) {
        return {.file = file, .decode = [file, offset, dtype = header.dtype](std::span<std::byte> out) {
                    readTextVoxels(file, offset, dtype, out);
                }};
    }
    if (!compressed) {
        return {file, offset, header.byteOrder};
    }
    if (offset + stored > size) {
        throw cannotRead(file, "the file is cut short");
    }
    return ArrayStorage::deflated(file, offset, 0, header.byteOrder);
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

std::string metaImageHeader(const VolumeInfo& info, const std::string& provenance) {
    const ArrayPlace place = ArrayPlace::of(info, isPlainWord);
    const ArrayAxes axes = ArrayAxes::of(info, place);
    std::vector<std::string> sizes;
    std::vector<double> steps;
    std::vector<double> matrix;
    for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
        const std::vector<double>& vector = axes.vectors[axis];
        const double length =
            std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
        const double size = axis < kAxes.size() ? place.steps[kX - axis].value_or(length) : vector[axis];
        sizes.push_back(std::to_string(axes.sizes[axis]));
        steps.push_back(std::abs(size / length - 1) < 1e-5 ? size : length);
        std::ranges::transform(vector, std::back_inserter(matrix),
                               [&](double number) { return tidyNumber(number / length); });
    }
    std::string unknown;
    for (const Axis axis : kAxes) {
        unknown += place.steps[axis] ? "" : axisName(axis);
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
    add("TransformMatrix", joinNumbers(matrix, " "));
    add("Offset", joinNumbers(axes.origin, " "));
    add("ElementSpacing", joinNumbers(steps, " "));
    if (!place.unit.empty()) {
        add(kUnitKey, place.unit);
    }
    if (!unknown.empty()) {
        add(kUnknownAxesKey, unknown);
    }
    if (info.shape.t > 1 && info.timing.interval) {
        add(kTimeUnitKey, "s");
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
    add("ElementType",
        std::string(std::ranges::find(kElementTypes, info.dtype, &std::pair<std::string_view, DType>::second)
                        ->first));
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

std::unique_ptr<FileSource> openMetaImage(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const TextHeader text(path, "=:", "elementdatafile");
    if (text.value("elementdatafile").empty()) {
        throw cannotRead(
            path,
            "its header is cut short, damaged or of another format: it does not end in an ElementDataFile");
    }
    const ArrayHeader header = metaImageArrayHeader(path, text);
    FileContents contents = arrayContents(path, header);
    if (lowercase(text.value("elementdatafile")) != "local") {
        contents.companions = text.dataFiles("elementdatafile", options.reach);
    }
    const ArrayPlace place = metaImagePlace(path, text, header.sizes.size(), contents);
    readHeaderNotes(
        place, [&](const std::string& key) { return metaImageNote(text, key); }, contents);
    if (header.sizes.size() > 3 && text.value(lowercase(kTimeUnitKey)).empty()) {
        contents.assumedAxes = "The file does not say what its fourth axis is, so it is taken as time.";
    }
    return openArray(path, contents, storageOf(path, text, header, contents));
}

std::unique_ptr<FileSink> createMetaImage(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<MetaImageSink>(path, withUnitStepsWhereUnknown(info));
}

void requireFitsMetaImage(const VolumeInfo& info) {
    if (info.dtype == DType::Complex64) {
        throw UsageError("MetaImage cannot hold complex64 voxels; write .ome.tif or .nrrd");
    }
}

}  // namespace

std::vector<Format> metaImageFormats() {
    return {{"MetaImage", {".mha"}, {".mhd"}, openMetaImage, createMetaImage, requireFitsMetaImage}};
}

}  // namespace voxkiln
