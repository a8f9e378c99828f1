#include "core/formats/file_source.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"

namespace voxkiln {

namespace fs = std::filesystem;

void FileContents::setSeries(std::vector<std::string> names, int series) {
    if (names.size() > 1) {
        const std::string& name = names.at(series);
        notices.push_back("The file holds " + std::to_string(names.size()) +
                          " series, counted from 0; this is series " + std::to_string(series) +
                          (name.empty() ? "" : ", " + quote(name)) + ".");
        noticesOfLayout.push_back(notices.back());
        seriesNames = std::move(names);
    }
}

World& FileContents::placeAt(const Placement& toWorld) {
    World placed = world.value_or(World{});
    placed.fromSource = toWorld;
    const Vector3 steps = describe().placement.steps();
    for (auto& row : placed.fromSource.rows) {
        std::ranges::for_each(kAxes, [&](Axis axis) { row[axis] /= steps[axis]; });
    }
    return world.emplace(std::move(placed));
}

VolumeInfo FileContents::describe() const {
    VolumeInfo info = VolumeInfo::of(shape, dtype, spacing);
    if (dtype != DType::Complex64 && content.fits(shape.c)) {
        info.content = content;
    }
    if (optics.fits(shape.c)) {
        info.optics = optics;
    }
    if (spacing == Spacing{} && spacingWithoutUnit != Spacing{}) {
        info.placement = Placement::of(spacingWithoutUnit);
        info.isPlacedWithoutUnit = true;
    }
    if (world && isUsablePlacement(world->fromSource)) {
        info.world = world;
    }
    info.timing = timing;
    if (std::ssize(info.timing.stamps) != shape.t) {
        info.timing.stamps.clear();
    }
    info.recorded = recorded;
    if (std::ssize(channelNames) == shape.c) {
        info.channelNames = channelNames;
    }
    if (std::ssize(channelColours) == shape.c) {
        info.channelColours = channelColours;
    }
    return info;
}

FileSource::FileSource(const fs::path& path, const std::string& variant, FileContents contents)
    : path_(path), contents_(std::move(contents)), info_(contents_.describe()) {
    requireValidShape(path, info_.shape);
    contents_.stamps.note(path);
    std::string companions;
    for (const fs::path& companion : contents_.companions) {
        contents_.stamps.note(companion);
        companions += contents_.stamps.identityOf(companion);
    }
    identity_ = join({"file", contents_.stamps.identityOf(path), digest(companions), variant}, "|");
}

std::vector<fs::path> FileSource::companionsOf(Frame /*frame*/, const Box3& /*box*/, int /*level*/) const {
    return contents_.companions;
}

void FileSource::readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const {
    // Before, so that no library meets what its index does not describe; after, for a change meanwhile.
    requireUnchanged({&path_, 1});
    std::vector<fs::path> files;
    try {
        files = companionsOf(frame, box, level);
        requireUnchanged(files);
        readVoxels(frame, box, level, out);
    } catch (const FileError&) {
        requireUnchanged({&path_, 1});  // the likelier cause
        requireUnchanged(files.empty() ? contents_.companions : files);
        throw;
    }
    requireUnchanged({&path_, 1});
    requireUnchanged(files);
}

void FileSource::requireUnchanged(std::span<const fs::path> files) const {
    for (const fs::path& file : files) {
        const FileStamps::State state = contents_.stamps.stateOf(file);
        if (state == FileStamps::State::Gone) {
            throw cannotRead(file, "it was moved or deleted since it was opened, or its drive is gone");
        }
        const std::lock_guard lock(changeMutex_);
        if (state == FileStamps::State::Changed) {
            changedFile_ = file;
        }
        if (!changedFile_.empty()) {
            throw changedWhileOpen(changedFile_);
        }
    }
}

std::vector<Shape> FileSource::levels() const {
    std::vector<Shape> all{info_.shape};
    all.insert(all.end(), contents_.coarserLevels.begin(), contents_.coarserLevels.end());
    return all;
}

Tiles FileSource::tiles(std::int64_t expected) const {
    const std::lock_guard lock(tileMutex_);
    if (tileLister_ && !tilesByExpected_.contains(expected)) {
        tilesByExpected_.emplace(expected, tileLister_(*this, expected));
    }
    return tilesByExpected_[expected];
}

Origin FileSource::origin() const {
    Origin origin{{path_},
                  contents_.seriesNames,
                  contents_.storedAxes,
                  contents_.provenance,
                  contents_.assumedAxes.empty() ? Remedy::None : Remedy::NameAxes,
                  contents_.noticesOfLayout};
    origin.files.insert(origin.files.end(), contents_.companions.begin(), contents_.companions.end());
    const std::set<fs::path> listed(origin.files.begin(), origin.files.end());
    std::ranges::copy_if(contents_.siblings, std::back_inserter(origin.files),
                         [&](const fs::path& file) { return !listed.contains(file); });
    return origin;
}

std::vector<std::string> FileSource::notices() const {
    std::vector<std::string> all = contents_.notices;
    if (!contents_.assumedAxes.empty()) {
        all.push_back(contents_.assumedAxes);
    }
    return all;
}

FileError missingPlanes(const fs::path& path, std::uint64_t present, std::uint64_t promised) {
    return cannotRead(path, "the file is cut short or incomplete: it holds " + std::to_string(present) +
                                " of " + std::to_string(promised) + " planes");
}

void requireValidShape(const fs::path& path, const Shape& shape) {
    if (!isValidShape(shape)) {
        throw cannotRead(path, "its header gives an impossible size: " + std::to_string(shape.t) + " x " +
                                   std::to_string(shape.c) + " x " + formatSize(shape.space) + " (TCZYX)");
    }
}

void requireSeries(const fs::path& path, int series, std::size_t count) {
    if (series < 0 || static_cast<std::size_t>(series) >= count) {
        throw UsageError(quotePath(path) + " has no series " + std::to_string(series) + "; it has " +
                         (count == 1 ? "only series 0" : "series 0 to " + std::to_string(count - 1)));
    }
}

bool isUsablePlacement(const Placement& placement) {
    const auto isModest = [](const Placement& map, double largest) {
        return std::ranges::all_of(map.rows, [&](const auto& row) {
            return std::ranges::all_of(row, [&](double number) { return std::abs(number) <= largest; });
        });
    };
    return isModest(placement, 1e12) &&
           isModest(World::at({}, placement.direction()).fromSource.inverse(), 1e4) &&
           std::ranges::min(placement.steps()) >= 1e-12;
}

std::int64_t& axisLength(Shape& shape, char letter) {
    switch (letter) {
        case 'T': return shape.t;
        case 'C': return shape.c;
        case 'Z': return shape.space[kZ];
        case 'Y': return shape.space[kY];
        default: return shape.space[kX];
    }
}

}  // namespace voxkiln
