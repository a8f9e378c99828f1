#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/itk/array_sink.h"
#include "core/formats/itk/array_source.h"
#include "core/formats/itk/itk.h"
#include "core/formats/itk/notes.h"
#include "core/formats/itk/text_header.h"
#include "core/formats/units.h"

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

/// Detached headers are often typed by hand, and ITK refuses a byte-order mark, stray spaces and a last line
/// without its end. It then gets a tidy copy.
class NrrdForItk {
public:
    NrrdForItk(fs::path path, const TextHeader& text, const std::vector<fs::path>& dataFiles)
        : path_(std::move(path)), itk_("ITK's NRRD reader", path_) {
        try {
            readHeader(path_);
            return;
        } catch (const FileError&) {
            if (dataFiles.size() != 1 || text.bytes() > kLongestTypedHeader) {
                throw;
            }
        }
        for (const std::string& line : split(text.text(), '\n')) {
            std::string key = lowercase(line.substr(0, line.find(':')));
            std::erase(key, ' ');
            tidy_ += line.empty() || key == "datafile" ? "" : line + "\n";
        }
        std::error_code ignored;
        tidy_ += "data file: " + pathToUtf8(fs::absolute(dataFiles.front(), ignored)) + "\n";
        withTidyCopy([&](const fs::path& copy) { readHeader(copy); });
    }

    const ArrayHeader& header() const { return header_; }

    void readVoxels(std::span<std::byte> out) const {
        const auto decode = [&](const fs::path& file) {
            const std::string voxels =
                itk_.askForBytes(kDecodeNrrd, {{"file", path_}, {"read", file}, {"bytes", out.size()}});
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
        header_ = itk_.ask<ArrayHeader>(kDescribeNrrd, {{"file", path_}, {"read", file}});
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

/// The position of the axis that ITK turns into components, or the count of kinds if there is none.
std::size_t componentAxis(const TextHeader& text) {
    const std::vector<std::string> kinds = text.words("kinds");
    const auto isPosition = [](const std::string& word) {
        const std::string kind = lowercase(word);
        return kind == "domain" || kind == "space" || kind == "time" || kind == "???" || kind == "none";
    };
    return std::ranges::find_if_not(kinds, isPosition) - kinds.begin();
}

/// A field with one word for each axis, cut down to ITK's axes.
std::vector<std::string> perAxis(const TextHeader& text, const std::string& key, const ArrayHeader& header) {
    std::vector<std::string> words = text.words(key);
    if (const std::size_t skipped = componentAxis(text);
        words.size() > header.sizes.size() && skipped < words.size()) {
        words.erase(words.begin() + static_cast<std::ptrdiff_t>(skipped));
    }
    words.resize(std::max<std::size_t>(header.sizes.size(), 4));
    return words;
}

Spacing spacingOf(const TextHeader& text, const ArrayHeader& header, const std::string& axes) {
    const bool directions = !text.value("spacedirections").empty();
    std::vector<std::string> units = directions ? text.words("spaceunits") : perAxis(text, "units", header);
    units.resize(header.sizes.size());
    const std::vector<std::string> spacings = perAxis(text, "spacings", header);
    Spacing spacing;
    for (const Axis axis : kAxes) {
        if (const std::size_t at = axes.find("ZYX"[axis]); at < header.sizes.size()) {
            spacing[axis] =
                toMicrometres(directions ? header.steps[at] : parseNumber(spacings[at]), units[at]);
        }
    }
    return spacing;
}

ArrayStorage storageOf(const fs::path& path, const TextHeader& text, const NrrdForItk& forItk,
                       const std::vector<fs::path>& dataFiles) {
    const ArrayHeader& header = forItk.header();
    const std::string encoding = lowercase(text.value("encoding"));
    const std::string dataFile = text.value("datafile");
    const std::int64_t bytesSkipped = text.wholeNumber("byteskip");
    const std::int64_t linesSkipped = text.wholeNumber("lineskip");
    const std::size_t components = componentAxis(text);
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
    const ArrayAxes axes = ArrayAxes::of(info);
    const bool complex = info.dtype == DType::Complex64;
    std::vector<std::string> sizes;
    std::vector<std::string> kinds;
    std::vector<std::string> directions;
    std::vector<std::string> units;
    if (complex || info.shape.c > 1) {
        sizes.push_back(std::to_string(complex ? 2 : info.shape.c));
        kinds.emplace_back(complex ? "complex" : "vector");
        directions.emplace_back("none");
    }
    const std::vector<std::string> zeros(axes.sizes.size(), "0");
    for (std::size_t axis = 0; axis < axes.sizes.size(); ++axis) {
        std::vector<std::string> direction = zeros;
        direction[axis] = formatNumber(axes.steps[axis]);
        sizes.push_back(std::to_string(axes.sizes[axis]));
        kinds.emplace_back(axis < kAxes.size() ? "domain" : "time");
        directions.push_back("(" + join(direction, ",") + ")");
        units.emplace_back(axis < kAxes.size() && info.spacing[kX - axis] ? R"("um")" : R"("")");
    }

    std::string text = "NRRD0004\n";
    const auto add = [&](const std::string& field, const std::string& value) {
        text += field + ": " + value + "\n";
    };
    add("type", isInteger(info.dtype)          ? dtypeName(info.dtype)
                : info.dtype == DType::Float64 ? "double"
                                               : "float");
    add("dimension", std::to_string(sizes.size()));
    if (zeros.size() == kAxes.size()) {
        add("space", "left-posterior-superior");  // as ITK writes it; 3D Slicer wants a named space
    } else {
        add("space dimension", std::to_string(zeros.size()));
    }
    add("sizes", join(sizes, " "));
    add("space directions", join(directions, " "));
    add("kinds", join(kinds, " "));
    add("endian", std::endian::native == std::endian::little ? "little" : "big");
    add("encoding", "raw");
    add("space units", join(units, " "));
    add("space origin", "(" + join(zeros, ",") + ")");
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

}  // namespace

std::unique_ptr<FileSource> openNrrd(const fs::path& path, const OpenOptions& options) {
    requireSeries(path, options.series, 1);
    const TextHeader text(path, ":", "");
    requireSafeForItk(path, text);
    const std::vector<fs::path> dataFiles = text.dataFiles("datafile", options.reach);
    const NrrdForItk forItk(path, text, dataFiles);
    const ArrayHeader& header = forItk.header();
    const std::vector<std::string> kinds = perAxis(text, "kinds", header);
    const std::string axes = lowercase(kinds[2]) == "time" ? "XYTZC" : "XYZTC";
    FileContents contents = arrayContents(path, header, axes);
    contents.spacing = spacingOf(text, header, axes);
    contents.companions = dataFiles;
    readHeaderNotes([&](const std::string& key) { return nrrdNote(text, key); }, contents);
    if (header.sizes.size() > 3 && lowercase(kinds[axes.find('T')]) != "time") {
        contents.assumedAxes = "The file does not say what its fourth axis is, so it is taken as time.";
    }
    return openArray(path, contents, storageOf(path, text, forItk, dataFiles));
}

std::unique_ptr<FileSink> createNrrd(const fs::path& path, const VolumeInfo& info) {
    return std::make_unique<NrrdSink>(path, info);
}

}  // namespace voxkiln
