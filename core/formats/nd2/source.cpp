#include <algorithm>

#include "core/formats/acquisition/colour_samples.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/formats.h"
#include "core/formats/nd2/acquisition.h"
#include "core/formats/nd2/loops.h"
#include "core/formats/nd2/optics.h"
#include "core/formats/units.h"
#include "core/store/chunk_cache.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostNd2Components = 1 << 12;

/// How each frame is stored: rows, perhaps padded, of pixels that hold all channels.
struct Nd2Storage {
    std::int64_t rowBytes = 0;
    bool compressed = false;
};

/// Also fills in the type, the channel count, the height and the width.
Nd2Storage readNd2Attributes(const Nd2Variant& attributes, const RecordFile& file, FileContents& contents) {
    constexpr double kLossless = 0;
    constexpr double kUncompressed = 2;
    const double compression = attributes["eCompression"].number.value_or(kUncompressed);
    if (compression == 1) {
        throw cannotRead(file.path(),
                         "it was saved with lossy (JPEG 2000) compression, which Voxkiln does not decode; "
                         "save it from NIS-Elements without compression or as TIFF");
    }
    contents.shape.c = attributes["uiComp"].count();
    contents.shape.space = {1, attributes["uiHeight"].count(), attributes["uiWidth"].count()};
    const std::int64_t bits = attributes["uiBpcInMemory"].count();
    const Nd2Storage storage{attributes["uiWidthBytes"].count(), compression == kLossless};
    if (!isValidShape(contents.shape) || contents.shape.c > kMostNd2Components ||
        (bits != 8 && bits != 16 && bits != 32) ||
        storage.rowBytes < contents.shape.space[kX] * contents.shape.c * bits / 8) {
        throw file.damaged("description of the image");
    }
    contents.dtype = bits == 8 ? DType::UInt8 : bits == 16 ? DType::UInt16 : DType::Float32;
    return storage;
}

void readNd2Channels(const Nd2Variant& picture, std::optional<int> bits, FileContents& contents) {
    std::vector<Optics> optics;
    const Nd2Variant& all = picture["sPicturePlanes"];
    const Nd2Variant& planes = all["sPlaneNew"].members.empty() ? all["sPlane"] : all["sPlaneNew"];
    for (std::int64_t i = 0; i < std::min(std::ssize(planes.members), contents.shape.c); ++i) {
        const Nd2Variant& numbered = planes["a" + std::to_string(i)];
        const Nd2Variant& plane = numbered.members.empty() ? planes.members[i] : numbered;
        const std::string& name = plane["sDescription"].text;
        if (plane["uiCompCount"].count() == 3) {
            for (const char sample : {'B', 'G', 'R'}) {
                addColourSample(contents, name, sample);
                optics.push_back(nd2Optics(picture, {}));
            }
            continue;
        }
        const std::int64_t colour = plane["uiColor"].count() & 0xFFFFFF;
        optics.push_back(nd2Optics(picture, plane));
        contents.channelNames.push_back(name);
        contents.channelColours.emplace_back();
        if (colour != 0) {
            contents.channelColours.back() = {static_cast<std::uint8_t>(colour),
                                              static_cast<std::uint8_t>(colour >> 8),
                                              static_cast<std::uint8_t>(colour >> 16)};
        }
    }
    if (std::ssize(optics) != contents.shape.c) {
        optics = {nd2Optics(picture, {})};
    }
    for (Optics& each : optics) {
        each.significantBits = bits;
    }
    contents.optics = PerChannel(std::move(optics));
    keepPlausibleOptics(contents);
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
}

void readNd2Calibration(const Nd2Variant& picture, FileContents& contents) {
    constexpr std::int64_t kTimeAxis = 2;  // as in a line scan
    for (const auto& [axis, meaning] : {std::pair(kY, "ePictureYAxis"), std::pair(kX, "ePictureXAxis")}) {
        if (picture["bCalibrated"].count() != 0 && picture[meaning].count() != kTimeAxis) {
            contents.spacing[axis] = toMicrometres(picture["dCalibration"].number, "um");
        }
    }
}

class Nd2Source final : public FileSource {
public:
    Nd2Source(std::unique_ptr<const Nd2File> file, int series, FileContents contents, Nd2Storage storage,
              Nd2Sequence sequence)
        : FileSource(file->records().path(), std::to_string(series), std::move(contents)),
          file_(std::move(file)),
          storage_(storage),
          sequence_(sequence),
          frameBytes_(storage.rowBytes * info().shape.space[kY]),
          // Each channel of a stack needs the same frames again.
          cache_(ChunkCache::capacityFor(
              static_cast<double>(frameBytes_) *
              (info().shape.c > 1 ? static_cast<double>(info().shape.space[kZ]) : 1))) {
        locate(sequence_.frameAt(info().shape.t - 1, info().shape.space[kZ] - 1));
    }

private:
    Nd2File::Extent locate(std::int64_t number) const {
        const Nd2File::Extent data = file_->locateFrame(number);
        if (data.size * (storage_.compressed ? kBestDeflateRatio : 1) < frameBytes_) {
            throw cannotRead(file_->records().path(), "frame " + std::to_string(number) + " is cut short");
        }
        return data;
    }

    std::vector<std::byte> decode(std::int64_t number) const {
        const Nd2File::Extent data = locate(number);
        std::vector<std::byte> pixels(frameBytes_);
        decompress(Codec::Zlib, file_->records().read(data.offset, data.size), pixels,
                   file_->records().path());
        return pixels;
    }

    void readVoxels(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        const auto valueBytes = static_cast<std::int64_t>(byteSize(info().dtype));
        const std::int64_t channels = info().shape.c;
        const std::uint64_t start =
            box[kY].begin * storage_.rowBytes + (box[kX].begin * channels + frame.c) * valueBytes;
        StoredRows rows{start, storage_.rowBytes, channels, box[kY].size(), box[kX].size(), valueBytes};
        const std::size_t planeBytes = out.size() / box[kZ].size();
        const auto planeOut = [&](std::int64_t z) {
            return out.subspan((z - box[kZ].begin) * planeBytes, planeBytes);
        };
        if (!storage_.compressed) {
            for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
                rows.start = locate(sequence_.frameAt(frame.t, z)).offset + start;
                file_->records().readValues(rows, valueBytes, planeOut(z));
            }
            return;
        }
        cache_.forEach(
            box[kZ].size(),
            [&](std::size_t item) {
                return ChunkIndex{frame.t, box[kZ].begin + static_cast<std::int64_t>(item)};
            },
            [&](const ChunkIndex& index) { return decode(sequence_.frameAt(index[0], index[1])); },
            [&](const ChunkIndex& index, std::span<const std::byte> pixels) {
                copyStoredRows(pixels, rows, valueBytes, planeOut(index[1]), rows.columns * valueBytes);
            });
    }

    std::unique_ptr<const Nd2File> file_;
    Nd2Storage storage_;
    Nd2Sequence sequence_;
    std::uint64_t frameBytes_;
    mutable ChunkCache cache_;
};

std::unique_ptr<FileSource> openNd2(const std::filesystem::path& path, const OpenOptions& options) {
    auto file = std::make_unique<const Nd2File>(path);
    FileContents contents;
    const Nd2Variant attributes = file->readMetadata("ImageAttributes");
    const Nd2Storage storage = readNd2Attributes(attributes, file->records(), contents);
    const std::int64_t claimed = attributes["uiSequenceCount"].count();
    const Nd2Sequence sequence = readNd2Loops(
        *file, std::max<std::int64_t>(claimed, std::ssize(file->frames())), options.series, contents);
    const Nd2Variant picture = file->readMetadata("ImageMetadataSeq", "|0");
    readNd2Channels(picture, bitCount(attributes["uiBpcSignificant"].number), contents);
    readNd2Calibration(picture, contents);
    describeNd2Acquisition(*file, sequence, picture, contents);
    return std::make_unique<Nd2Source>(std::move(file), options.series, std::move(contents), storage,
                                       sequence);
}

}  // namespace

std::vector<Format> nd2Formats() {
    return {{"Nikon ND2", {}, {".nd2"}, openNd2}};
}

}  // namespace voxkiln
