#include <algorithm>
#include <set>

#include "core/formats/acquisition/colour_samples.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/czi/acquisition.h"
#include "core/formats/czi/mosaic.h"
#include "core/formats/czi/recorded.h"
#include "core/formats/czi/series.h"
#include "core/formats/formats.h"
#include "core/store/chunk_cache.h"

namespace voxkiln {
namespace {

class CziSource final : public FileSource {
public:
    CziSource(CziFile file, const std::string& variant, FileContents contents, std::vector<CziBlock> blocks,
              CziLayout layout)
        : FileSource(file.records().path(), variant, std::move(contents)),
          file_(std::move(file)),
          blocks_(std::move(blocks)),
          layout_(std::move(layout)),
          pixel_(file_.pixelOf(blocks_.front())),
          valueBytes_(static_cast<std::int64_t>(byteSize(pixel_.dtype))),
          cache_(ChunkCache::capacityFor(layerBytes())) {}

    std::vector<std::unique_ptr<FileSource>> openMosaicTiles() const override {
        std::vector<std::unique_ptr<FileSource>> tiles;
        if (!layout_.mosaic) {
            return tiles;
        }
        // By their number, since a tile's place may differ a little from plane to plane.
        std::map<std::int32_t, std::vector<CziBlock>> byNumber;
        std::map<std::int32_t, Box3> places;
        for (std::size_t block = 0; block < blocks_.size(); ++block) {
            const Box3& place = layout_.places[block];
            byNumber[blocks_[block].tile].push_back(blocks_[block]);
            Box3& whole = places.try_emplace(blocks_[block].tile, place).first->second;
            whole = hull(whole, place);
        }
        for (auto& [number, blocks] : byNumber) {
            CziLayout layout = layOutCzi(blocks, file_.records().path());
            FileContents own = contents();
            own.shape = layout.shape;
            own.shape.c *= pixel_.samples;
            own.recorded = {};
            layout.taken.value().addTo(own, layout.shape.space, pixel_.samples);
            const Index3 corner = places[number].begin();
            own.placeAt(info().toWorld().after(Placement::scaling(
                {1, 1, 1}, {0, static_cast<double>(corner[kY]), static_cast<double>(corner[kX])})));
            tiles.push_back(std::make_unique<CziSource>(file_, identity() + " tile " + std::to_string(number),
                                                        std::move(own), std::move(blocks),
                                                        std::move(layout)));
        }
        return tiles;
    }

private:
    /// A rectangle of a sub-block, and where it goes. No two overlap, so they can be copied in any order.
    struct Patch {
        StoredRows from;
        std::int64_t to = 0;
    };
    using Patches = std::map<std::int64_t, std::vector<Patch>>;

    double layerBytes() const {
        const Index3& size = layout_.shape.space;
        return static_cast<double>(size[kY] * size[kX] * pixel_.samples * valueBytes_) *
               blocks_.front().planes;
    }

    std::int64_t planeOf(Frame frame, std::int64_t z) const {
        return (frame.t * layout_.shape.c + frame.c / pixel_.samples) * layout_.shape.space[kZ] + z;
    }

    /// Adds what shows in plane `z` of `box`, and returns the number of its voxels.
    std::int64_t addPatches(Frame frame, const Box3& box, std::int64_t z, Patches& patches) const {
        const std::int64_t wanted = frame.c % pixel_.samples;
        const std::int64_t sample =
            pixel_.samples > 1 && wanted < 3 ? 2 - wanted : wanted;  // blue is stored first
        const std::int64_t plane = planeOf(frame, z);
        Box3 window = box;
        window[kZ] = {0, 1};
        std::vector<CziTile> tiles;
        std::copy_if(
            std::ranges::lower_bound(layout_.tiles, plane, {}, &CziTile::plane),
            std::ranges::upper_bound(layout_.tiles, plane, {}, &CziTile::plane), std::back_inserter(tiles),
            [&](const CziTile& tile) { return !intersection(layout_.places[tile.block], window).empty(); });
        std::vector<Box3> shown(tiles.size());
        std::ranges::transform(tiles, shown.begin(), [&](const CziTile& tile) {
            return intersection(layout_.places[tile.block], window);
        });
        const std::vector<std::vector<Box3>> visible = visibleParts(shown);
        std::int64_t voxels = 0;
        for (auto tile = tiles.begin(); tile != tiles.end(); ++tile) {
            const Box3& place = layout_.places[tile->block];
            const std::int64_t rowBytes = place[kX].size() * pixel_.samples * valueBytes_;
            for (const Box3& part : visible[tile - tiles.begin()]) {
                const Index3 from = part.relativeTo(place).begin();
                const Index3 to = part.relativeTo(window).begin();
                const std::uint64_t start = (tile->planeInBlock * place[kY].size() + from[kY]) * rowBytes +
                                            (from[kX] * pixel_.samples + sample) * valueBytes_;
                patches[tile->block].push_back(
                    {{start, rowBytes, pixel_.samples, part[kY].size(), part[kX].size(), valueBytes_},
                     (((z - box[kZ].begin) * box[kY].size() + to[kY]) * box[kX].size() + to[kX]) *
                         valueBytes_});
                voxels += part.voxels();
            }
        }
        return voxels;
    }

    void readPlain(const CziBlock& block, const std::vector<Patch>& patches, std::span<std::byte> out,
                   std::int64_t outRowBytes) const {
        const CziFile::Data data = file_.locate(block);
        std::vector<std::byte> narrow;
        for (Patch patch : patches) {
            patch.from.start += data.offset;
            const std::int64_t rowBytes = patch.from.columns * valueBytes_;
            if (rowBytes == outRowBytes) {
                data.file->readValues(patch.from, componentSize(pixel_.dtype),
                                      out.subspan(patch.to, patch.from.rows * rowBytes));
                continue;
            }
            narrow.resize(patch.from.rows * rowBytes);
            data.file->readValues(patch.from, componentSize(pixel_.dtype), narrow);
            for (std::int64_t row = 0; row < patch.from.rows; ++row) {
                std::copy_n(&narrow[row * rowBytes], rowBytes, &out[patch.to + row * outRowBytes]);
            }
        }
    }

    std::vector<std::filesystem::path> companionsOf(Frame frame, const Box3& box,
                                                    int /*level*/) const override {
        if (contents().companions.empty()) {
            return {};
        }
        const auto firstAt = [&](std::int64_t z) {
            return std::ranges::lower_bound(layout_.tiles, planeOf(frame, z), {}, &CziTile::plane);
        };
        std::set<std::int32_t> seen;
        std::vector<std::filesystem::path> parts;
        std::for_each(firstAt(box[kZ].begin), firstAt(box[kZ].end), [&](const CziTile& tile) {
            if (const CziBlock& block = blocks_[tile.block]; seen.insert(block.filePart).second) {
                parts.push_back(file_.pathOf(block));
            }
        });
        return parts;
    }

    void readVoxels(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        Patches patches;
        std::int64_t covered = 0;
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
            covered += addPatches(frame, box, z, patches);
        }
        if (covered < box.voxels()) {
            std::ranges::fill(out, std::byte{0});
        }
        const std::int64_t outRowBytes = box[kX].size() * valueBytes_;
        std::vector<std::int64_t> compressed;
        for (const auto& [block, ofBlock] : patches) {
            if (blocks_[block].compression == 0) {
                readPlain(blocks_[block], ofBlock, out, outRowBytes);
            } else {
                compressed.push_back(block);
            }
        }
        cache_.forEach(
            compressed.size(), [&](std::size_t item) { return ChunkIndex{compressed[item]}; },
            [&](const ChunkIndex& index) { return file_.decode(blocks_[index.front()]); },
            [&](const ChunkIndex& index, std::span<const std::byte> pixels) {
                for (const Patch& patch : patches.at(index.front())) {
                    copyStoredRows(pixels, patch.from, componentSize(pixel_.dtype), out.subspan(patch.to),
                                   outRowBytes);
                }
            });
    }

    CziFile file_;
    std::vector<CziBlock> blocks_;
    CziLayout layout_;
    CziPixel pixel_;
    std::int64_t valueBytes_;
    mutable ChunkCache cache_;
};

void describeCziChannels(const CziLayout& layout, const CziPixel& pixel, const CziMetadata& metadata,
                         FileContents& contents) {
    std::vector<Optics> optics;
    for (const std::int64_t number : layout.channels) {
        const auto found = metadata.channels.find(number);
        const CziMetadata::Channel channel = found == metadata.channels.end()
                                                 ? CziMetadata::Channel{.optics = metadata.optics}
                                                 : found->second;
        optics.insert(optics.end(), pixel.samples, channel.optics);
        if (pixel.samples == 1) {
            contents.channelNames.push_back(channel.name);
            contents.channelColours.push_back(channel.colour);
            continue;
        }
        for (const char sample : std::string_view("RGBA").substr(0, pixel.samples)) {
            addColourSample(contents, channel.name, sample);
        }
    }
    contents.optics = PerChannel(std::move(optics));
    keepPlausibleOptics(contents);
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
}

void describeCziMosaic(const CziLayout& layout, const CziPixel& pixel, FileContents& contents) {
    const std::optional<Recorded> recorded = recordedByCziTiles(layout, pixel.samples);
    contents.recorded = recorded.value_or(Recorded());
    contents.notices.push_back(
        "The tiles of the mosaic lie where the file says, without blending; the space between them is 0" +
        std::string(recorded ? "." : ", and has too many parts to be left out of measurements."));
    contents.noticesOfLayout.push_back(contents.notices.back());
}

void addCziNotices(const CziLayout& layout, const CziMetadata& metadata, FileContents& contents) {
    if (metadata.damaged) {
        contents.notices.emplace_back(
            "The file's XML is damaged, so its voxel size and channel names are unknown.");
    }
    for (const auto& [present, planned, what] :
         {std::tuple(layout.shape.t, metadata.timePoints, " time points"),
          std::tuple(layout.shape.space[kZ], metadata.planes, " planes")}) {
        if (present < planned && !layout.taken.value().wasStopped()) {
            contents.notices.push_back("The stack has " + std::to_string(present) + " of the " +
                                       std::to_string(planned) + what + " that the file's metadata names.");
        }
    }
}

std::unique_ptr<FileSource> openCzi(const std::filesystem::path& path, const OpenOptions& options) {
    CziFile file(path);
    const std::vector<CziBlock> directory = file.readDirectory();
    const CziMetadata metadata = parseCziMetadata(file.readXml());
    std::vector<CziSeries> all = findCziSeries(directory, metadata);
    if (all.empty()) {
        throw cannotRead(path, "it holds no image at full resolution");
    }
    requireSeries(path, options.series, all.size());
    std::vector<CziBlock>& blocks = all[options.series].blocks;
    std::set<std::filesystem::path> parts;
    for (const CziBlock& block : blocks) {
        parts.insert(file.requireReadable(block));
    }
    parts.erase(path);
    CziLayout layout = layOutCzi(blocks, path);
    const CziPixel pixel = file.pixelOf(blocks.front());

    FileContents contents;
    contents.shape = layout.shape;
    contents.shape.c *= pixel.samples;
    contents.dtype = pixel.dtype;
    contents.spacing = metadata.spacing;
    for (const auto& [axis, side] : {std::pair(kY, blocks.front().y), std::pair(kX, blocks.front().x)}) {
        if (std::optional<double>& step = contents.spacing[axis]) {
            *step /= side.scale();
        }
    }
    contents.companions.assign(parts.begin(), parts.end());
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), &CziSeries::name);
    contents.setSeries(std::move(names), options.series);
    describeCziChannels(layout, pixel, metadata, contents);
    describeCziAcquisition(file, metadata, blocks, layout, contents);
    layout.taken.value().addTo(contents, layout.shape.space, pixel.samples);
    if (layout.mosaic) {
        describeCziMosaic(layout, pixel, contents);
    }
    addCziNotices(layout, metadata, contents);
    return std::make_unique<CziSource>(std::move(file), std::to_string(options.series), std::move(contents),
                                       std::move(blocks), std::move(layout));
}

}  // namespace

std::vector<Format> cziFormats() {
    return {{"Zeiss CZI", {}, {".czi"}, openCzi}};
}

}  // namespace voxkiln
