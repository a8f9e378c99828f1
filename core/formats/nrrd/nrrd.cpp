#include <algorithm>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/array/array_sink.h"
#include "core/formats/array/array_source.h"
#include "core/formats/array/itk_calls.h"
#include "core/formats/array/notes.h"
#include "core/formats/array/text_header.h"
#include "core/formats/formats.h"
#include "core/formats/nrrd/space.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLongestTypedHeader = 1 << 20;
constexpr std::size_t kLongestNrrdField = 800;

/// Comments, notes and `content` may hold anything, so ITK never finds fault with them.
bool isFreeText(std::string_view line) {
    const std::string_view start = line.substr(0, std::min(line.find('\0'), kLongestNrrdField));
    const std::size_t colon = start.find(':');
    return start.starts_with('#') || start.starts_with("content: ") ||
           (colon != std::string_view::npos && start.substr(colon).starts_with(":="));
}

/// ITK prints a faulty line into a buffer of 1 KiB, and keeps only the low 32 bits of a size.
void requireSafeForItk(const fs::path& path, const TextHeader& text) {
    for (std::string_view rest = text.text(); !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        if (line.size() > kLongestNrrdField && !isFreeText(line)) {
            throw cannotRead(path, "its header is damaged or of another format: the line " + quote(line) +
                                       " is longer than " + formatBytes(kLongestNrrdField));
        }
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    }
    for (const std::string& word : text.words("sizes")) {
        if (const std::int64_t size = parseInteger(word).value_or(0); size < 1 || size > UINT32_MAX) {
            throw cannotRead(path, "its header gives an impossible size: " + quote(text.value("sizes")));
        }
    }
}

/// ITK refuses a byte-order mark, stray spaces and a last line without its end, as in headers that were
/// typed. It also refuses a second axis that is not spatial, and one that only its direction shows to be
/// none. It then gets a plain copy of the header; the place is read from the original.
class NrrdForItk {
public:
    NrrdForItk(fs::path path, const TextHeader& text, const std::vector<fs::path>& dataFiles)
        : path_(std::move(path)), itk_("ITK's NRRD reader", path_) {
        try {
            readHeader(path_);
            return;
        } catch (const FileError&) {
            if (dataFiles.size() > 1 || text.bytes() > kLongestTypedHeader) {
                throw;
            }
        }
        const std::vector<std::string> lines = split(text.text(), '\n');
        tidy_ = lines.front() + "\n";
        for (const char* field : {"type", "dimension", "sizes", "endian", "encoding", "byte skip"}) {
            std::string key = field;
            std::erase(key, ' ');
            tidy_ += text.value(key).empty() ? "" : field + (": " + text.value(key)) + "\n";
        }
        std::vector<std::string> kinds(text.words("sizes").size(), "domain");
        if (const std::size_t components = nrrdComponentAxis(text); components < kinds.size()) {
            kinds[components] =
                text.value("kinds").find("complex") == std::string::npos ? "vector" : "complex";
        }
        tidy_ += "kinds: " + join(kinds, " ") + "\nline skip: " +
                 std::to_string(std::min(text.wholeNumber("lineskip"), kLongestAxis) +
                                (dataFiles.empty() ? std::ssize(lines) - 1 : 0)) +
                 "\ndata file: " + pathToUtf8(absoluteForm(dataFiles.empty() ? path_ : dataFiles.front())) +
                 "\n";
        withTidyCopy([&](const fs::path& copy) { readHeader(copy); });
    }

    const ArrayHeader& header() const { return header_; }

    void readVoxels(std::span<std::byte> out) const {
        const auto decode = [&](const fs::path& file) {
            const std::string voxels = itk_.askForBytes(
                kDecodeWithItk,
                {{"reader", ItkReader::Nrrd}, {"file", path_}, {"read", file}, {"bytes", out.size()}});
            voxels.copy(reinterpret_cast<char*>(out.data()), out.size());
        };
        if (tidy_.empty()) {
            decode(path_);
        } else {
            withTidyCopy(decode);
        }
    }

private:
    void readHeader(const fs::path& file) {
        header_ = itk_.ask<ItkImage>(kDescribeWithItk,
                                     {{"reader", ItkReader::Nrrd}, {"file", path_}, {"read", file}})
                      .header;
    }

    void withTidyCopy(const std::function<void(const fs::path&)>& read) const {
        std::error_code ignored;
        const TemporaryFile copy(fs::temp_directory_path(ignored), ".nhdr");
        writeFileAtomically(copy.path(), tidy_);
        read(copy.path());
    }

    fs::path path_;
    ParserCalls itk_;
    ArrayHeader header_;
    std::string tidy_;
};

ArrayStorage storageOf(const fs::path& path, const TextHeader& text, const NrrdForItk& forItk,
                       const std::vector<fs::path>& dataFiles) {
    const ArrayHeader& header = forItk.header();
    const std::string encoding = lowercase(text.value("encoding"));
    const std::string dataFile = text.value("datafile");
    const std::int64_t bytesSkipped = text.wholeNumber("byteskip");
    const std::int64_t linesSkipped = text.wholeNumber("lineskip");
    const std::size_t components = nrrdComponentAxis(text);
    const std::int64_t numbers = header.dtype == DType::Complex64 ? 2 : header.components;
    const bool plainOrder =
        numbers == 1 || (components == 0 && text.words("sizes").at(0) == std::to_string(numbers));
    if (plainOrder && !namesSeveralFiles(dataFile) && bytesSkipped == 0 && linesSkipped == 0) {
        const fs::path file = dataFile.empty() ? path : dataFiles.front();
        const std::uint64_t offset = dataFile.empty() ? text.bytes() : 0;
        if (encoding == "raw") {
            return {file, offset, header.byteOrder};
        }
        if (encoding == "gzip" || encoding == "gz") {
            return ArrayStorage::deflated(file, offset, 0, header.byteOrder);
        }
    }
    return {.file = path, .decode = [forItk](std::span<std::byte> out) { forItk.readVoxels(out); }};
}

/// A note's backslashes are doubled.
std::string nrrdEscaped(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        escaped.append(letter == '\\' ? 2 : 1, letter);
    }
    return escaped;
}

std::string nrrdNote(const TextHeader& text, const std::string& key) {
    const std::string escaped = text.value(key + "=");
    std::string note;
    for (std::size_t at = 1; at < escaped.size(); ++at) {  // after the "="
        at += escaped.compare(at, 2, "\\\\") == 0 ? 1 : 0;
        note += escaped[at];
    }
    return note;
}

std::string nrrdHeader(const VolumeInfo& info, const std::string& provenance) {
    const ArrayPlace place = ArrayPlace::of(info, isPlainWord);
    const ArrayAxes axes = ArrayAxes::of(info, place);
    const bool complex = info.dtype == DType::Complex64;
    std::vector<std::string> sizes;
    std::vector<std::string> kinds;
    std::vector<std::string> directions;
    std::vector<std::string> units(axes.sizes.size(), '"' + place.unit + '"');
    if (complex || info.shape.c > 1) {
        sizes.push_back(std::to_string(complex ? 2 : info.shape.c));
        kinds.emplace_back(complex ? "complex" : "vector");
        directions.emplace_back("none");
    }
    for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
        sizes.push_back(std::to_string(axes.sizes[axis]));
        kinds.emplace_back(axis < kAxes.size() ? "domain" : "time");
        directions.push_back("(" + joinNumbers(axes.vectors[axis], ",") + ")");
        if (axis == kAxes.size()) {
            units[axis] = info.timing.interval ? R"("s")" : R"("")";
        } else if (!place.steps[kX - axis]) {
            units[mainComponent(axes.vectors[axis])] = R"("")";
        }
    }

    std::string text = "NRRD0004\n";
    const auto add = [&](const std::string& field, const std::string& value) {
        text += field + ": " + value + "\n";
    };
    add("type", isInteger(info.dtype)          ? dtypeName(info.dtype)
                : info.dtype == DType::Float64 ? "double"
                                               : "float");
    add("dimension", std::to_string(sizes.size()));
    if (axes.sizes.size() == kAxes.size()) {
        add("space", "left-posterior-superior");  // as ITK writes it; 3D Slicer wants a named space
    } else {
        add("space dimension", std::to_string(axes.sizes.size()));
    }
    add("sizes", join(sizes, " "));
    add("space directions", join(directions, " "));
    add("kinds", join(kinds, " "));
    add("endian", std::endian::native == std::endian::little ? "little" : "big");
    add("encoding", "raw");
    add("space units", join(units, " "));
    add("space origin", "(" + joinNumbers(axes.origin, ",") + ")");
    for (const HeaderNote& note : headerNotes(info, provenance)) {
        text += note.key + ":=" + note.padded(nrrdEscaped(note.text)) + "\n";
    }
    return text + "\n";
}

class NrrdSink final : public ArraySink {
public:
    NrrdSink(const fs::path& file, const VolumeInfo& volume)
        : ArraySink(file, volume, Channels::Interleaved, nrrdHeader(volume, "").size()) {}

private:
    std::string header(const std::string& provenance) const override {
        return nrrdHeader(info(), provenance);
    }
};

std::unique_ptr<FileSource> openNrrd(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const TextHeader text(path, ":", "");
    requireSafeForItk(path, text);
    if (lowercase(text.value("encoding")).starts_with("bz")) {
        throw cannotRead(path,
                         "it is compressed with bzip2, which Voxkiln does not decode; save it with gzip");
    }
    const std::vector<fs::path> dataFiles = text.dataFiles("datafile", options.reach);
    const NrrdForItk forItk(path, text, dataFiles);
    const ArrayHeader& header = forItk.header();
    const std::vector<std::string> kinds = nrrdPerAxis(text, "kinds", header);
    const std::string axes = lowercase(kinds[2]) == "time" ? "XYTZC" : "XYZTC";
    FileContents contents = arrayContents(path, header, axes);
    contents.companions = dataFiles;
    const ArrayPlace place = nrrdPlace(text, header, axes, contents);
    readHeaderNotes(
        place, [&](const std::string& key) { return nrrdNote(text, key); }, contents);
    if (header.sizes.size() > 3 && lowercase(kinds[axes.find('T')]) != "time") {
        contents.assumedAxes = "The file does not say what its fourth axis is, so it is taken as time.";
    }
    return openArray(path, contents, storageOf(path, text, forItk, dataFiles));
}

std::unique_ptr<FileSink> createNrrd(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<NrrdSink>(path, withUnitStepsWhereUnknown(info));
}

}  // namespace

std::vector<Format> nrrdFormats() {
    return {{"NRRD", {".nrrd"}, {".nhdr"}, openNrrd, createNrrd, requireFitsArray}};
}

}  // namespace voxkiln
