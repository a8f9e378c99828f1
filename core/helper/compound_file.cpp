// The text and the planes in an OIB.

#include <tiffio.h>

#include "core/base/text.h"
#include "core/formats/limits.h"
#include "core/formats/olympus/files.h"
#include "core/helper/compound_stream.h"
#include "core/helper/services.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

/// A stream, which is readable only while the folders above it are open.
struct OpenStream {
    std::vector<std::unique_ptr<CompoundEntry>> way;
    std::uint64_t position = 0;

    const CompoundEntry& entry() const { return *way.back(); }
};

class CompoundFile {
public:
    explicit CompoundFile(std::filesystem::path path) : path_(std::move(path)) {
        fileSize(path_);  // names the cause if it cannot be opened
        root_ = checked(CompoundEntry::open(path_));
    }

    OpenStream open(const std::string& place) const {
        OpenStream stream;
        for (const std::string& name : split(place, '/')) {
            stream.way.push_back(checked((stream.way.empty() ? *root_ : stream.entry()).child(name)));
        }
        if (stream.way.empty()) {
            throw damaged();
        }
        return stream;
    }

    FileError damaged() const { return cannotRead(path_, "it is cut short or damaged, or not an OIB"); }

private:
    std::unique_ptr<CompoundEntry> checked(std::unique_ptr<CompoundEntry> entry) const {
        if (!entry) {
            throw damaged();
        }
        return entry;
    }

    std::filesystem::path path_;
    std::unique_ptr<CompoundEntry> root_;
};

std::string readOleStream(const JsonValue& question) {
    const CompoundFile file(question.at("file"));
    const OpenStream stream = file.open(question.at("stream"));
    const std::uint64_t size = stream.entry().size();
    std::string bytes(std::min(size, kLargestMetadataBlock), 0);
    if (size != bytes.size() || !stream.entry().read(0, std::as_writable_bytes(std::span(bytes)))) {
        throw file.damaged();
    }
    return bytes;
}

TIFF* openTiffInStream(OpenStream& opened) {
    const auto read = [](thandle_t self, void* out, tmsize_t wanted) -> tmsize_t {
        auto& stream = *static_cast<OpenStream*>(self);
        const std::uint64_t end = stream.entry().size();
        const auto count = std::min<std::uint64_t>(wanted, end - std::min(stream.position, end));
        if (!stream.entry().read(stream.position, {static_cast<std::byte*>(out), count})) {
            return 0;
        }
        stream.position += count;
        return static_cast<tmsize_t>(count);
    };
    const auto seek = [](thandle_t self, toff_t offset, int origin) -> toff_t {
        auto& stream = *static_cast<OpenStream*>(self);
        stream.position = offset + (origin == SEEK_SET   ? 0
                                    : origin == SEEK_CUR ? stream.position
                                                         : stream.entry().size());
        return stream.position;
    };
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return static_cast<OpenStream*>(self)->entry().size(); };
    return TIFFClientOpen("plane", "rm", &opened, read, write, seek, close, size, nullptr, nullptr);
}

std::string decodeOleTiffs(const JsonValue& question) {
    const CompoundFile file(question.at("file"));
    const std::vector<std::string> places = question.at("streams");
    const std::size_t planeBytes = question.at("bytes").get<std::size_t>() / places.size();
    std::string pixels;
    for (const std::string& place : places) {
        OpenStream stream = file.open(place);
        const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(openTiffInStream(stream), TIFFClose);
        std::uint32_t width = 0;
        std::uint32_t height = 0;
        if (!tiff || TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width) == 0 ||
            TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height) == 0 || width != question.at("width") ||
            height != question.at("height") || TIFFScanlineSize64(tiff.get()) * height != planeBytes) {
            throw file.damaged();
        }
        for (std::uint32_t y = 0; y < height; ++y) {
            pixels.append(planeBytes / height, 0);
            if (TIFFReadScanline(tiff.get(), &pixels[pixels.size() - planeBytes / height], y, 0) < 0) {
                throw file.damaged();
            }
        }
    }
    return pixels;
}

}  // namespace

ParserServices compoundFileServices() {
    return {{kReadOleStream, readOleStream}, {kDecodeOleTiffs, decodeOleTiffs}};
}

}  // namespace voxkiln
