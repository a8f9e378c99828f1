#include "core/formats/tiles.h"

#include <list>
#include <regex>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/overrides.h"
#include "core/formats/planes/planes.h"
#include "core/store/glob.h"

namespace voxkiln {
namespace {

constexpr std::size_t kMostTiles = 10'000;

/// Keeps the tiles that were read last open, because a process may have only so many files open.
class OpenTiles {
public:
    using Opener = std::function<std::shared_ptr<const Source>()>;

    std::shared_ptr<const Source> get(const std::string& identity, const Opener& open) {
        constexpr std::size_t kMostOpen = 64;
        const std::lock_guard lock(mutex_);
        const auto found = std::ranges::find(newestFirst_, identity, &Entry::first);
        if (found != newestFirst_.end()) {
            newestFirst_.splice(newestFirst_.begin(), newestFirst_, found);
        } else {
            newestFirst_.emplace_front(identity, open());
            newestFirst_.resize(std::min(newestFirst_.size(), kMostOpen));
        }
        return newestFirst_.front().second;
    }

private:
    using Entry = std::pair<std::string, std::shared_ptr<const Source>>;

    std::mutex mutex_;
    std::list<Entry> newestFirst_;
};

class ReopenedTile final : public Source {
public:
    ReopenedTile(std::filesystem::path path, OpenOptions options, std::shared_ptr<OpenTiles> kept)
        : path_(std::move(path)), options_(std::move(options)), kept_(std::move(kept)) {
        std::shared_ptr<const Source> first = openSource(path_, options_);
        info_ = first->info();
        identity_ = first->identity();
        options_.survey = nullptr;
        kept_->get(identity_, [&] { return first; });
    }

    const VolumeInfo& info() const override { return info_; }
    std::string identity() const override { return identity_; }

private:
    void readFrame(Frame frame, const Box3& box, int /*level*/, std::span<std::byte> out) const override {
        const auto tile = kept_->get(identity_, [this] { return openSource(path_, options_); });
        if (tile->identity() != identity_) {
            throw changedWhileOpen(path_);
        }
        tile->read(Box::in(frame, box), out);
    }

    std::filesystem::path path_;
    OpenOptions options_;
    std::shared_ptr<OpenTiles> kept_;
    VolumeInfo info_;
    std::string identity_;
};

void requireFewTiles(std::size_t count) {
    if (count > kMostTiles) {
        throw UsageError("there are " + std::to_string(count) + " tiles, and the limit is " +
                         std::to_string(kMostTiles));
    }
}

/// Nothing unless each has a place of its own, if `mustLieApart`.
Tiles filesAsTiles(const std::vector<std::filesystem::path>& files, const OpenOptions& ofFolder,
                   bool mustLieApart) {
    OpenOptions options = ofFolder.allowances();
    options.spacing = ofFolder.spacing;
    const auto kept = std::make_shared<OpenTiles>();
    std::set<Vector3> places;
    Tiles tiles;
    for (const std::filesystem::path& file : files) {
        const auto tile = std::make_shared<const ReopenedTile>(file, options, kept);
        const Vector3 place = tile->info().toWorld().apply({});
        if (mustLieApart && !places.insert({0, place[kY], place[kX]}).second) {
            return {};
        }
        tiles.members.emplace_back(pathToUtf8(file.filename()), tile);
        requireFewTiles(tiles.members.size());
    }
    return tiles;
}

/// The well or the scan that a series with a name such as "B03 field 2" belongs to.
std::string scanOfSeries(const std::string& name) {
    static const std::regex kNumbered("(tile|field) [0-9]+");
    const std::string scan = std::regex_replace(name, kNumbered, "$1");
    return scan == name ? "" : scan;
}

bool couldBeTileBeside(const VolumeInfo& one, const VolumeInfo& other) {
    return one.dtype == other.dtype && one.shape.t == other.shape.t && one.shape.c == other.shape.c &&
           one.shape.space[kY] == other.shape.space[kY] && one.shape.space[kX] == other.shape.space[kX] &&
           (one.shape.space[kZ] == 1) == (other.shape.space[kZ] == 1);
}

Tiles seriesAsTiles(const FileSource& opened, const std::filesystem::path& path, OpenOptions options) {
    const std::vector<std::string>& names = opened.contents().seriesNames;
    const std::string scan = scanOfSeries(names.at(options.series));
    std::vector<int> ofScan;
    for (int series = 0; series < std::ssize(names); ++series) {
        if (scanOfSeries(names[series]) == scan) {
            ofScan.push_back(series);
        }
    }
    requireFewTiles(ofScan.size());
    std::shared_ptr<const FolderSurvey> survey;
    options.survey = &survey;
    const auto kept = std::make_shared<OpenTiles>();
    Tiles tiles;
    for (const int series : ofScan) {
        options.series = series;
        const auto tile = std::make_shared<const ReopenedTile>(path, options, kept);
        if (couldBeTileBeside(tile->info(), opened.info())) {
            tiles.members.emplace_back(names[series], tile);
        }
    }
    if (tiles.members.size() < names.size()) {
        tiles.notices.push_back(
            std::to_string(names.size() - tiles.members.size()) + " of the " + std::to_string(names.size()) +
            " series are left out, as they have another size or belong to another scan or well.");
    }
    return tiles;
}

}  // namespace

Tiles openTiles(const FileSource& opened, const std::filesystem::path& path, const OpenOptions& options,
                std::int64_t expected) {
    Tiles tiles;
    for (std::unique_ptr<FileSource>& tile : opened.openMosaicTiles()) {
        OpenOptions overrides = options;
        overrides.properties.clear();
        tiles.members.emplace_back("tile " + std::to_string(tiles.members.size()),
                                   withOverrides(std::move(tile), overrides));
        requireFewTiles(tiles.members.size());
    }
    const bool hasSeries = !opened.contents().seriesNames.empty();
    if (tiles.members.empty() && isFolderOfPlanes(path)) {
        std::vector<std::filesystem::path> files = opened.origin().files;
        std::ranges::sort(
            files, [](const auto& a, const auto& b) { return naturalLess(pathToUtf8(a), pathToUtf8(b)); });
        if (files.size() > 1 && (expected == 0 || expected == std::ssize(files) || !hasSeries)) {
            tiles = filesAsTiles(files, options, hasSeries && expected == 0);
        }
    }
    return tiles.members.empty() && hasSeries ? seriesAsTiles(opened, path, options) : tiles;
}

}  // namespace voxkiln
