#include "core/formats/acquisition/taken_planes.h"
#include "core/formats/bdv/n5.h"
#include "core/formats/bdv/views.h"
#include "core/formats/formats.h"
#include "core/formats/hdf5/sources.h"
#include "core/formats/limits.h"
#include "core/formats/voxel_reader.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

std::string withZeros(std::int64_t number, std::size_t digits) {
    const std::string text = std::to_string(number);
    return std::string(digits - std::min(digits, text.size()), '0') + text;
}

/// Opens the array of one level, time point and set-up, and keeps the last few open.
class BdvArrays {
public:
    BdvArrays(fs::path named, BdvViews views, Reach reach)
        : named_(std::move(named)), views_(std::move(views)), reach_(reach) {}

    const BdvViews& views() const { return views_; }

    std::shared_ptr<const FileSource> open(std::int64_t level, std::int64_t timePoint,
                                           std::int64_t setup) const {
        constexpr std::size_t kMostOpen = 8;  // each has a cache
        const Index3 key{level, timePoint, setup};
        const std::lock_guard lock(mutex_);
        if (const auto found = std::ranges::find(open_, key, &Opened::first); found != open_.end()) {
            return found->second;
        }
        if (open_.size() == kMostOpen) {
            open_.erase(open_.begin());
        }
        if (views_.isN5) {
            const fs::path folder = views_.data / ("setup" + std::to_string(setup)) /
                                    ("timepoint" + std::to_string(timePoint)) / ("s" + std::to_string(level));
            return open_.emplace_back(key, openN5(folder, named_, reach_)).second;
        }
        const std::string inner = join(
            {"", "t" + withZeros(timePoint, 5), "s" + withZeros(setup, 2), std::to_string(level), "cells"},
            "/");
        std::unique_ptr<FileSource> array =
            openInsideHdf5(views_.data, inner, {.axes = "ZYX", .reach = reach_});
        if (!array) {
            throw cannotRead(views_.data, quote(inner) + " does not have three dimensions");
        }
        return open_.emplace_back(key, std::move(array)).second;
    }

private:
    using Opened = std::pair<Index3, std::shared_ptr<const FileSource>>;

    fs::path named_;
    BdvViews views_;
    Reach reach_;
    mutable std::mutex mutex_;
    mutable std::vector<Opened> open_;
};

std::vector<BdvSetup> bdvChannelsOf(const fs::path& named, const BdvViews& views, int series,
                                    FileContents& contents) {
    std::map<std::pair<std::string, std::string>, std::size_t> numbers;
    std::vector<std::vector<BdvSetup>> all;
    std::vector<std::string> names;
    for (const BdvSetup& setup : views.setups) {
        const auto [found, isNew] = numbers.try_emplace({setup.view, formatJson(setup.size)}, all.size());
        if (isNew) {
            all.emplace_back();
            names.push_back(setup.view.empty() ? "set-up " + std::to_string(setup.id) : setup.view);
        }
        all[found->second].push_back(setup);
    }
    requireSeries(named, series, all.size());
    contents.setSeries(std::move(names), series);
    return all[series];
}

/// The registration counts in units of its own, most often pixels.
void placeBdvSeries(const std::vector<BdvSetup>& channels, FileContents& contents) {
    const BdvSetup& first = channels.front();
    contents.spacing = first.spacing;
    if (first.toWorld && first.spacing[kX] && isUsablePlacement(*first.toWorld)) {
        const double unit = *first.spacing[kX] / first.toWorld->steps()[kX];
        const Placement& toWorld = *first.toWorld;
        const World world =
            World::at(Placement::scaling({unit, unit, unit}).apply(toWorld.apply({})), toWorld.direction());
        contents.world = world == World() ? std::nullopt : std::optional(world);
    }
    if (std::ranges::any_of(channels, [&](const BdvSetup& each) { return each.toWorld != first.toWorld; })) {
        contents.notices.emplace_back(
            "The XML moves the channels against each other. They are read as they are stored.");
    }
}

std::vector<Shape> bdvCoarserLevels(const BdvArrays& arrays, std::int64_t timePoint,
                                    const std::vector<BdvSetup>& channels, Shape shape) {
    std::vector<Shape> levels;
    try {
        while (levels.size() < kMostStoredLevels) {
            const auto sizeOf = [&](const BdvSetup& setup) {
                return arrays.open(std::ssize(levels) + 1, timePoint, setup.id)->info().shape.space;
            };
            const Index3 size = sizeOf(channels.front());
            if (!Box3::of(shape.space).contains(Box3::of(size)) ||
                std::ranges::any_of(channels, [&](const BdvSetup& each) { return sizeOf(each) != size; })) {
                break;
            }
            shape.space = size;
            levels.push_back(shape);
        }
    } catch (const FileError&) {
        return levels;  // there are no more
    }
    return levels;
}

/// `types` are those that an HDF5 file names for its set-ups.
std::unique_ptr<FileSource> openBdvViews(const fs::path& named, BdvViews all,
                                         const std::map<std::int64_t, std::string>& types,
                                         FileContents contents, const OpenOptions& options) {
    const std::vector<BdvSetup> channels = bdvChannelsOf(named, all, options.series, contents);
    const auto arrays = std::make_shared<const BdvArrays>(named, std::move(all), options.reach);
    const BdvViews& views = arrays->views();
    if (std::ssize(channels) > kMostChannels || views.timePoints.size() * channels.size() > 1 << 22) {
        throw cannotRead(named, "one series has more than 4194304 views");
    }
    std::vector<Index3> present;
    forEachVoxelOf(Box3::of({std::ssize(views.timePoints), std::ssize(channels), 1}),
                   [&](const Index3& view) {
                       if (!views.missing.contains({views.timePoints[view[0]], channels[view[1]].id})) {
                           present.push_back(view);
                       }
                   });
    const TakenPlanes taken(named, {std::ssize(views.timePoints), std::ssize(channels), 1}, present);
    const std::shared_ptr<const FileSource> first =
        arrays->open(0, views.timePoints.front(), channels.front().id);
    const DType stored = first->info().dtype;
    contents.shape = {taken.counts()[0], std::ssize(channels), first->info().shape.space};
    // Its unsigned 16 bits are stored as signed, unless it names a type.
    const bool isNamedSigned =
        types.contains(channels.front().id) && types.at(channels.front().id) == "int16";
    contents.dtype = stored == DType::Int16 && !views.isN5 && !isNamedSigned ? DType::UInt16 : stored;
    contents.chunk = first->contents().chunk;
    contents.coarserLevels = bdvCoarserLevels(*arrays, views.timePoints.front(), channels, contents.shape);
    contents.companions.push_back(views.data);
    std::erase(contents.companions, named);
    taken.addTo(contents, contents.shape.space, 1);
    placeBdvSeries(channels, contents);
    if (!channels.front().channel.empty()) {
        std::ranges::transform(channels, std::back_inserter(contents.channelNames), &BdvSetup::channel);
    }
    std::vector<Shape> levels = contents.coarserLevels;
    levels.insert(levels.begin(), contents.shape);
    const auto arrayOf = [=](Frame frame, int level) -> std::shared_ptr<const FileSource> {
        const std::int64_t timePoint = arrays->views().timePoints[frame.t];
        if (arrays->views().missing.contains({timePoint, channels[frame.c].id})) {
            return nullptr;
        }
        std::shared_ptr<const FileSource> array = arrays->open(level, timePoint, channels[frame.c].id);
        if (array->info().shape.space != levels[level].space || array->info().dtype != stored) {
            throw cannotRead(named, "set-up " + std::to_string(channels[frame.c].id) + " at time point " +
                                        std::to_string(timePoint) +
                                        " differs from the first in size or type");
        }
        return array;
    };
    arrayOf({contents.shape.t - 1, contents.shape.c - 1}, 0);
    return openWithReader(named, options.series, std::move(contents),
                          {[arrayOf](Frame frame, const Box3& box, int level, std::span<std::byte> out) {
                              if (const std::shared_ptr<const FileSource> array = arrayOf(frame, level)) {
                                  array->read(Box::in({}, box), out);
                              } else {
                                  std::ranges::fill(out, std::byte{0});
                              }
                          }});
}

std::optional<BdvListing> listBdvHdf5(const fs::path& file, Reach reach) {
    return ParserCalls("the HDF5 library", file)
        .ask<std::optional<BdvListing>>(kListBdvHdf5, {{"file", file}, {"reach", reach}});
}

std::unique_ptr<FileSource> openBdvXml(const fs::path& path, const OpenOptions& options) {
    BdvViews views = BdvViews::ofXml(path, options.reach);
    const std::optional<BdvListing> listing =
        views.isN5 ? std::nullopt : listBdvHdf5(views.data, options.reach);
    return openBdvViews(path, std::move(views), listing.value_or(BdvListing()).types, {}, options);
}

}  // namespace

std::unique_ptr<FileSource> openBdvHdf5(const fs::path& path, const OpenOptions& options) {
    const std::optional<BdvListing> listing = listBdvHdf5(path, options.reach);
    if (!listing) {
        return nullptr;
    }
    BdvViews views{.data = path, .timePoints = listing->timePoints};
    FileContents contents;
    const fs::path xml = fs::path(path).replace_extension(".xml");
    if (std::error_code ignored; fs::is_regular_file(xml, ignored)) {
        contents.stamps.note(xml);
        contents.companions = {xml};
        return openBdvViews(path, BdvViews::ofXml(xml, options.reach), listing->types, std::move(contents),
                            options);
    }
    for (const auto& [id, type] : listing->types) {
        views.setups.push_back({.id = id, .view = "set-up " + std::to_string(id)});
    }
    contents.notices.push_back("Without " + quotePath(xml.filename()) +
                               ", the voxel size is unknown, and each set-up is a series.");
    return openBdvViews(path, std::move(views), listing->types, std::move(contents), options);
}

std::vector<Format> bigDataViewerFormats() {
    return {{"BigDataViewer", {}, {".xml"}, openBdvXml}};
}

}  // namespace voxkiln
