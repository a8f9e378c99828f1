#include "core/formats/file_source.h"

#include <algorithm>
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
        seriesNames = std::move(names);
    }
}

FileSource::FileSource(const fs::path& path, const std::string& variant, FileContents contents)
    : path_(path),
      contents_(std::move(contents)),
      info_(VolumeInfo::of(contents_.shape, contents_.dtype, contents_.spacing)) {
    requireValidShape(path, info_.shape);
    if (info_.dtype != DType::Complex64 && contents_.content.fits(info_.shape.c)) {
        info_.content = contents_.content;
    }
    if (contents_.optics.fits(info_.shape.c)) {
        info_.optics = contents_.optics;
    }
    if (contents_.spacing == Spacing{} && contents_.spacingWithoutUnit != Spacing{}) {
        info_.placement = Placement::of(contents_.spacingWithoutUnit);
        info_.isPlacedWithoutUnit = true;
    }
    info_.world = contents_.world;
    info_.timing = contents_.timing;
    if (std::ssize(info_.timing.stamps) != info_.shape.t) {
        info_.timing.stamps.clear();
    }
    info_.recorded = contents_.recorded;
    if (std::ssize(contents_.channelNames) == info_.shape.c) {
        info_.channelNames = contents_.channelNames;
    }
    if (std::ssize(contents_.channelColours) == info_.shape.c) {
        info_.channelColours = contents_.channelColours;
    }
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

Origin FileSource::origin() const {
    Origin origin{{path_}, contents_.seriesNames, contents_.storedAxes, contents_.provenance};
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
