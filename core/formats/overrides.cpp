#include "core/formats/overrides.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/formats/plane_names.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// A new time point was taken when its first plane was.
Timing timingOfRenamed(const FileContents& file, const PlaneNames& names) {
    const std::int64_t frames = names.shape().t;
    const std::int64_t stride = frames > 1 ? names.stored({1, 0, 0})[0] : 0;
    const Timing own = file.describe().timing;
    if (stride == 0 || names.stored({frames - 1, 0, 0})[0] != stride * (frames - 1)) {
        return {};
    }
    if (own.stamps.empty()) {
        return own.interval
                   ? Timing{.interval = *own.interval * static_cast<double>(stride), .start = own.start}
                   : Timing{};
    }
    std::vector<double> stamps(frames);
    for (std::int64_t t = 0; t < frames; ++t) {
        stamps[t] = own.secondsAt(t * stride);
    }
    return Timing::ofStamps(std::move(stamps));
}

/// Only what all channels had in common, and is no matter of a dye, also holds for the new ones.
void forgetChannels(FileContents& contents) {
    const VolumeInfo own = contents.describe();
    Optics shared = own.optics[0];
    shared.excitation = shared.emission = shared.pinhole = std::nullopt;
    for (const Optics& optics : own.optics.list(own.optics.isUniform() ? 1 : own.shape.c)) {
        const auto keepIfShared = [&](auto member) {
            shared.*member = shared.*member == optics.*member ? shared.*member : std::nullopt;
        };
        keepIfShared(&Optics::modality);
        keepIfShared(&Optics::na);
        keepIfShared(&Optics::immersionIndex);
        keepIfShared(&Optics::significantBits);
    }
    contents.optics = shared;
    contents.content = own.content.isUniform() ? own.content : Content::Intensity;
    contents.channelNames.clear();
    contents.channelColours.clear();
}

bool holdsWhenRenamed(const Recorded& recorded, const PlaneNames& names) {
    return std::ranges::all_of(recorded.parts, [&](const Recorded::Part& part) {
        return (!part.t || names.keeps('T')) && (!part.c || names.keeps('C')) &&
               (names.keeps('Z') || std::ranges::all_of(part.bounds, [](const Recorded::Bound& bound) {
                    return bound[kZ] == 0;
                }));
    });
}

FileContents renamedContents(const FileContents& file, const PlaneNames& names, bool keepsDepthStep) {
    FileContents contents = file;
    if (!names.keeps('T')) {
        contents.timing = timingOfRenamed(file, names);
    }
    if (!names.keeps('C')) {
        forgetChannels(contents);
    }
    if (!holdsWhenRenamed(file.recorded, names)) {
        contents.recorded = {};
        contents.notices.emplace_back(
            "What the file says was not recorded does not fit these axes, so all voxels count as data.");
    }
    if (!keepsDepthStep) {
        contents.spacing[kZ].reset();
        contents.spacingWithoutUnit[kZ].reset();
    }
    if (!names.keeps('Z')) {
        contents.chunk[kZ] = std::min<std::int64_t>(contents.chunk[kZ], 1);
    }
    contents.shape = names.shape();
    contents.storedAxes = names.storedAxes();
    contents.assumedAxes.clear();
    contents.coarserLevels.clear();
    for (Shape level : file.coarserLevels) {
        if (!names.keeps('Z') && level.space[kZ] != file.shape.space[kZ]) {
            break;  // it has merged planes that are now apart
        }
        level.space[kZ] = names.keeps('Z') ? level.space[kZ] : contents.shape.space[kZ];
        contents.coarserLevels.push_back({contents.shape.t, contents.shape.c, level.space});
    }
    return contents;
}

/// The micrometres in the file's unnamed unit, if `spacing` is its voxel size in other numbers.
std::optional<double> unitImpliedBy(const Spacing& spacing, const Spacing& bare) {
    std::optional<double> unit;
    for (const Axis axis : kAxes) {
        if (spacing[axis] && bare[axis]) {
            const double ratio = *spacing[axis] / *bare[axis];
            if (std::abs(unit.value_or(ratio) / ratio - 1) > 1e-3) {
                return std::nullopt;
            }
            unit = ratio;
        }
    }
    return unit;
}

void correctSpacing(FileContents& contents, const Spacing& spacing) {
    for (const std::optional<double>& step : spacing) {
        if (step && (*step < 0 || !toMicrometres(step, "um"))) {
            throw UsageError("a voxel size of " + formatNumber(*step) +
                             " um is impossible; it must lie between 1e-07 and 1e+09");
        }
    }
    const VolumeInfo own = contents.describe();
    contents.spacing = spacing;
    if (own.isPlacedWithoutUnit && spacing == Spacing{}) {
        return;
    }
    Vector3 origin = own.toWorld().apply({});
    if (own.isPlacedWithoutUnit && origin != Vector3{}) {
        const std::optional<double> unit = unitImpliedBy(spacing, contents.spacingWithoutUnit);
        std::ranges::for_each(origin, [&](double& position) { position = unit ? position * *unit : 0; });
        if (!unit) {
            contents.notices.emplace_back(
                "The file's origin has no unit, and this voxel size does not tell it, so the origin is left "
                "out.");
        }
    }
    contents.spacingWithoutUnit = {};
    if (contents.world) {
        contents.world->fromSource = World::at(origin, own.toWorld().direction()).fromSource;
        if (own.isPlacedWithoutUnit && contents.world->fromSource == Placement()) {
            contents.world.reset();
        }
    }
}

void correctProperties(FileContents& contents, const Properties& properties) {
    const VolumeInfo info = withProperties(contents.describe(), properties);
    contents.world = info.world;
    contents.timing = info.timing;
    contents.content = info.content;
    contents.optics = info.optics;
    contents.recorded = info.recorded;
}

class OverriddenSource final : public FileSource {
public:
    /// `corrections` tells this description from others of the same planes.
    OverriddenSource(std::unique_ptr<FileSource> file, PlaneNames names, const FileContents& contents,
                     const std::string& corrections = "")
        : FileSource(file->origin().files.front(), digest(file->identity() + corrections) + names.key(),
                     contents),
          file_(std::move(file)),
          names_(std::move(names)) {}

    std::vector<std::unique_ptr<FileSource>> openMosaicTiles() const override {
        return file_->openMosaicTiles();
    }

private:
    /// The source within looks after them.
    std::vector<std::filesystem::path> companionsOf(Frame /*frame*/, const Box3& /*box*/,
                                                    int /*level*/) const override {
        return {};
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        const std::size_t planeBytes = out.size() / box[kZ].size();
        const auto stored = [&](std::int64_t z) { return names_.stored({frame.t, frame.c, z}); };
        // Planes that follow each other along one of the file's axes are read in one call.
        for (std::int64_t z = box[kZ].begin, count = 0; z < box[kZ].end; z += count) {
            const Index3 first = stored(z);
            Index3 size{1, 1, 1};
            for (std::size_t along = 0; along < size.size(); ++along) {
                Index3 next = first;
                for (++next[along]; z + size[along] < box[kZ].end && stored(z + size[along]) == next;
                     ++next[along]) {
                    ++size[along];
                }
            }
            count = product(size);
            Box part{{first[0], first[0] + size[0]}, {first[1], first[1] + size[1]}, box};
            part.space[kZ] = {first[2], first[2] + size[2]};
            file_->read(part, out.subspan((z - box[kZ].begin) * planeBytes, count * planeBytes), level);
        }
    }

    std::unique_ptr<FileSource> file_;
    PlaneNames names_;
};

}  // namespace

std::unique_ptr<FileSource> withOverrides(std::unique_ptr<FileSource> file, const OpenOptions& options) {
    const auto rename = [&](const PlaneNames& names, bool keepsDepthStep) {
        const FileContents contents = renamedContents(file->contents(), names, keepsDepthStep);
        file = std::make_unique<OverriddenSource>(std::move(file), names, contents);
    };
    if (!options.axes.empty()) {
        const PlaneNames names = PlaneNames::ofAxes(file->contents(), options.axes);
        rename(names, names.keeps('Z'));
    }
    if (!options.pages.empty()) {
        // A z step is that of the planes among the pages, as when Fiji makes a hyperstack of them.
        const PlaneNames names = PlaneNames::ofPages(file->contents(), options.pages);
        rename(names,
               names.keeps('Z') || std::min(names.shape().space[kZ], file->info().shape.space[kZ]) > 1);
    }
    if (!options.spacing && options.properties.empty()) {
        return file;
    }
    FileContents contents = file->contents();
    if (options.spacing) {
        correctSpacing(contents, *options.spacing);
    }
    correctProperties(contents, options.properties);
    std::vector<std::string> corrections;
    for (const std::optional<double>& step : contents.spacing) {
        corrections.push_back(formatNumber(step.value_or(0)));
    }
    for (const auto& [key, value] : options.properties) {
        corrections.insert(corrections.end(), {key, value});
    }
    const PlaneNames unchanged(contents);
    return std::make_unique<OverriddenSource>(std::move(file), unchanged, contents, join(corrections, "\n"));
}

}  // namespace voxkiln
