// Microsoft's compound files, such as OIB, through libgsf.

#include <gsf/gsf.h>
#include <tiffio.h>

#include "core/base/text.h"
#include "core/formats/limits.h"
#include "core/formats/olympus/files.h"
#include "core/helper/services.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

class CompoundFile {
public:
    using Input = std::shared_ptr<GsfInput>;

    explicit CompoundFile(std::filesystem::path path) : path_(std::move(path)) {
        fileSize(path_);  // names the cause if it cannot be opened
        const Input file = owning(gsf_input_stdio_new(pathToUtf8(path_).c_str(), nullptr));
        root_ = owning(GSF_INPUT(gsf_infile_msole_new(file.get(), nullptr)));
    }

    Input open(const std::string& place) const {
        Input input = root_;
        for (const std::string& name : split(place, '/')) {
            input = owning(gsf_infile_child_by_name(GSF_INFILE(input.get()), name.c_str()));
        }
        return input;
    }

    FileError damaged() const { return cannotRead(path_, "it is cut short or damaged, or not an OIB"); }

private:
    Input owning(GsfInput* input) const {
        if (input == nullptr) {
            throw damaged();
        }
        return {input, g_object_unref};
    }

    std::filesystem::path path_;
    Input root_;
};

std::string readOleStream(const JsonValue& question) {
    const CompoundFile file(question.at("file"));
    const CompoundFile::Input stream = file.open(question.at("stream"));
    const auto size = static_cast<std::uint64_t>(gsf_input_size(stream.get()));
    std::string bytes(std::min(size, kLargestMetadataBlock), 0);
    if (size != bytes.size() ||
        gsf_input_read(stream.get(), size, reinterpret_cast<guint8*>(bytes.data())) == nullptr) {
        throw file.damaged();
    }
    return bytes;
}

TIFF* openTiffInStream(GsfInput* stream) {
    const auto read = [](thandle_t self, void* out, tmsize_t wanted) -> tmsize_t {
        const tmsize_t count = std::min<tmsize_t>(wanted, gsf_input_remaining(GSF_INPUT(self)));
        return gsf_input_read(GSF_INPUT(self), count, static_cast<guint8*>(out)) == nullptr ? 0 : count;
    };
    const auto seek = [](thandle_t self, toff_t offset, int origin) -> toff_t {
        gsf_input_seek(GSF_INPUT(self), static_cast<gsf_off_t>(offset),
                       origin == SEEK_SET   ? G_SEEK_SET
                       : origin == SEEK_CUR ? G_SEEK_CUR
                                            : G_SEEK_END);
        return gsf_input_tell(GSF_INPUT(self));
    };
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t self) -> toff_t { return gsf_input_size(GSF_INPUT(self)); };
    return TIFFClientOpen("plane", "rm", stream, read, write, seek, close, size, nullptr, nullptr);
}

std::string decodeOleTiffs(const JsonValue& question) {
    const CompoundFile file(question.at("file"));
    const std::vector<std::string> places = question.at("streams");
    const std::size_t planeBytes = question.at("bytes").get<std::size_t>() / places.size();
    std::string pixels;
    for (const std::string& place : places) {
        const CompoundFile::Input stream = file.open(place);
        const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(openTiffInStream(stream.get()), TIFFClose);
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
