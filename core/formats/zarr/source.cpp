#include <algorithm>

#include "core/base/files.h"
#include "core/base/missing_file.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/colours.h"
#include "core/formats/formats.h"
#include "core/formats/limits.h"
#include "core/formats/zarr/array.h"
#include "core/formats/zarr/axes.h"
#include "core/formats/zarr/coordinates.h"
#include "core/formats/zarr/series.h"
#include "core/formats/zarr/zarr.h"
#include "core/store/paths.h"
#include "core/store/work_folder.h"

namespace voxkiln {
namespace zarr {
namespace {

namespace fs = std::filesystem;

using Levels = std::vector<std::unique_ptr<StoredArray>>;

bool isMetadataName(const fs::path& name) {
    return name == "zarr.json" || name == ".zgroup" || name == ".zarray" || name == ".zattrs";
}

/// A file dialog can pick a store only by a file of its metadata.
fs::path storeFolder(const fs::path& path) {
    const fs::path folder = isMetadataName(path.filename()) ? path.parent_path() : withoutTrailingSlash(path);
    return folder.empty() ? "." : folder;
}

bool holdsNoChunks(const fs::path& array) {
    std::error_code ignored;
    return std::ranges::all_of(fs::directory_iterator(array, ignored), [](const fs::directory_entry& entry) {
        return isMetadataName(entry.path().filename());
    });
}

/// Gathers the metadata and the arrays of one series.
class SeriesReader {
public:
    SeriesReader(const StoredSeries& series, const std::shared_ptr<const KeyedStore>& store, Reach reach)
        : reach_(reach) {
        const StoreNode node = StoreNode::require(series.folder, store);
        if (node.array.is_null()) {
            const JsonValue& images = node.ome("multiscales");
            if (!images.is_array() || series.multiscale >= images.size()) {
                throw changedWhileOpen(node.file);
            }
            readImage(node, images[series.multiscale], 0);
        } else if (store || !readAsLevelOfImage(node)) {
            readFinest(node, node, {}, false);
        }
    }

    FileContents contents;
    Levels levels;

private:
    /// An array that is opened by its own folder keeps the axes and voxel size of the image around it.
    bool readAsLevelOfImage(const StoreNode& array) {
        const fs::path folder = realForm(array.folder);
        const std::optional<StoreNode> parent = StoreNode::find(folder.parent_path(), nullptr);
        if (!parent) {
            return false;
        }
        for (const JsonValue& image : parent->ome("multiscales")) {
            const JsonValue::array_t& datasets = listMember(image, "datasets");
            for (std::size_t level = 0; level < datasets.size(); ++level) {
                if (textMember(datasets[level], "path") == pathToUtf8(folder.filename())) {
                    readImage(*parent, image, level);
                    return true;
                }
            }
        }
        return false;
    }

    void readImage(const StoreNode& group, const JsonValue& stored, std::size_t finest) {
        const JsonValue image = inOwnCoordinateSystem(stored);
        const JsonValue::array_t& datasets = listMember(image, "datasets");
        if (datasets.empty()) {
            throw cannotRead(group.folder, "its metadata lists no resolution levels");
        }
        const auto arrayOf = [&](const JsonValue& dataset) {
            return StoreNode::require(group.child(textMember(dataset, "path"), reach_), group.store);
        };
        const JsonValue& own = memberOf(group.attributes, "voxkiln");
        const bool allChunks = memberOf(own, "all_chunks_stored") == true;
        if (const JsonValue& provenance = memberOf(own, "provenance"); !provenance.is_null()) {
            contents.provenance = formatJson(provenance);
        }
        contents.companions.push_back(group.version == 2 ? group.folder / ".zattrs" : group.file);
        readFinest(group, arrayOf(datasets[finest]), memberOf(image, "axes"), allChunks);
        const StatedGrid grid = readCoordinates(image, datasets[finest], letters_, contents);
        readChannels(listMember(group.ome("omero"), "channels"));
        if (!group.ome("image-label").is_null()) {
            contents.content = Content::Labels;
        }
        if (const JsonValue& note = memberOf(own, "stack"); note.is_object()) {
            grid.applyNote(formatJson(note), contents);
        }
        try {
            for (const JsonValue& dataset : std::span(datasets).subspan(finest + 1)) {
                addCoarser(group, arrayOf(dataset), allChunks);
            }
        } catch (const FileError& error) {
            contents.notices.push_back(
                "The coarser resolutions are not all used: " + std::string(error.what()) + ".");
        }
    }

    void readFinest(const StoreNode& image, const StoreNode& array, const JsonValue& listedAxes,
                    bool allChunks) {
        ArrayEncoding encoding = ArrayEncoding::of(array);
        const NamedAxes named = nameAxes(array, encoding.grid.shape, listedAxes);
        encoding.grid.axes = letters_ = named.letters;
        contents.shape = encoding.grid.volumeShape();
        for (const Axis axis : kAxes) {
            const std::size_t dimension = letters_.find("ZYX"[axis]);
            contents.chunk[axis] = dimension == std::string::npos ? 1 : encoding.grid.chunk[dimension];
        }
        contents.dtype = encoding.dtype;
        contents.assumedAxes = named.assumption;
        std::erase_if(contents.storedAxes,
                      [&](char letter) { return letters_.find(letter) != std::string::npos; });
        contents.storedAxes += letters_;
        std::erase(contents.storedAxes, '?');
        contents.companions.push_back(array.folder);
        if (!allChunks && !array.store && holdsNoChunks(array.folder)) {
            contents.notices.emplace_back("The store holds no chunks, so every voxel has its fill value.");
        }
        contents.stamps.note(array.file);
        levels.push_back(std::make_unique<StoredArray>(array, std::move(encoding), allChunks, image, reach_));
    }

    void addCoarser(const StoreNode& image, const StoreNode& array, bool allChunks) {
        if (levels.size() > kMostStoredLevels) {
            throw cannotRead(array.folder, "there are more than " + std::to_string(kMostStoredLevels));
        }
        ArrayEncoding encoding = ArrayEncoding::of(array);
        encoding.grid.axes = letters_;
        const Shape finer = contents.coarserLevels.empty() ? contents.shape : contents.coarserLevels.back();
        const Shape shape =
            encoding.grid.shape.size() == letters_.size() ? encoding.grid.volumeShape() : Shape{0};
        if (encoding.dtype != contents.dtype || shape.t != finer.t || shape.c != finer.c ||
            !Box3::of(finer.space).contains(Box3::of(shape.space))) {
            throw cannotRead(array.folder, "it is not a smaller copy of the level before it");
        }
        contents.stamps.note(array.file);
        levels.push_back(std::make_unique<StoredArray>(array, std::move(encoding), allChunks, image, reach_));
        contents.coarserLevels.push_back(shape);
    }

    void readChannels(const JsonValue::array_t& channels) {
        for (const JsonValue& channel : channels) {
            contents.channelNames.push_back(textMember(channel, "label"));
            contents.channelColours.push_back(parseColour(textMember(channel, "color")));
        }
        if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
            contents.channelNames.clear();
        }
    }

    Reach reach_;
    std::string letters_;
};

class ZarrSource final : public FileSource {
public:
    ZarrSource(const fs::path& folder, const std::string& variant, SeriesReader reader)
        : FileSource(folder, variant, std::move(reader.contents)), levels_(std::move(reader.levels)) {}

private:
    /// The array looks after its chunks.
    std::vector<fs::path> companionsOf(Frame /*frame*/, const Box3& /*box*/, int level) const override {
        return {levels_[level]->metadataFile()};
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        levels_[level]->read(frame, box, out);
    }

    Levels levels_;
};

StoreNode openRoot(const fs::path& folder) {
    if (std::optional<StoreNode> root = StoreNode::find(folder, nullptr)) {
        return std::move(*root);
    }
    std::error_code failure;
    if (isWorkFolder(folder) || isWorkFolder(workFolderOf(folder))) {
        throw cannotRead(folder, "its export is unfinished; run that again to complete it");
    }
    if (!fs::exists(fs::status(folder, failure))) {
        throwCannotOpen(folder, failure);
    }
    return StoreNode::require(folder, nullptr);
}

}  // namespace
}  // namespace zarr

bool isZarrStore(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::ranges::any_of(std::array{"zarr.json", ".zgroup", ".zarray"}, [&](const char* name) {
        return std::filesystem::is_regular_file(path / name, ignored);
    });
}

bool isZarr(const std::filesystem::path& path) {
    const std::filesystem::path folder = zarr::storeFolder(path);
    return isAddress(path) || isZarrStore(folder) || hasExtension(folder, ".zarr") || isWorkFolder(folder);
}

std::optional<int> imageAroundLabels(const std::filesystem::path& path) {
    const std::filesystem::path group = withoutTrailingSlash(path).parent_path();
    const std::optional<zarr::StoreNode> image =
        group.filename() == "labels" && (!path.has_extension() || hasExtension(path, ".zarr"))
            ? zarr::StoreNode::find(group.parent_path() / ".", nullptr)
            : std::nullopt;
    return image && image->ome("multiscales").is_array() ? std::optional(image->version) : std::nullopt;
}

std::unique_ptr<FileSource> openZarr(const std::filesystem::path& path, const OpenOptions& options) {
    std::filesystem::path folder = zarr::storeFolder(path);
    std::shared_ptr<const zarr::KeyedStore> store;
    if (std::error_code ignored; isAddress(path)) {
        store = zarr::KeyedStore::atAddress(pathToUtf8(path));
        folder = store->root();
        if (!options.mayFetch) {
            throw AddressError(cannotRead(folder,
                                          "Voxkiln fetches only an address that you open as the stack, and "
                                          "none that a file or a step names")
                                   .what());
        }
    } else if (is_regular_file(folder, ignored)) {
        store = zarr::KeyedStore::inZip(folder);
    }
    const std::vector<zarr::StoredSeries> all = zarr::listSeries(
        store ? zarr::StoreNode::require(folder, store) : zarr::openRoot(folder), options.reach);
    if (all.empty()) {
        throw cannotRead(folder, "the store holds no image or array");
    }
    requireSeries(folder, options.series, all.size());
    zarr::SeriesReader reader(all[options.series], store, options.reach);
    std::vector<std::string> names(all.size());
    std::ranges::transform(all, names.begin(), &zarr::StoredSeries::name);
    reader.contents.setSeries(std::move(names), options.series);
    return std::make_unique<zarr::ZarrSource>(
        folder, std::to_string(options.series) + (store ? " " + store->version() : ""), std::move(reader));
}

}  // namespace voxkiln
