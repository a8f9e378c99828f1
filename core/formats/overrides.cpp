#include "core/formats/overrides.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// The axes that number a stack's planes, and so can trade names.
constexpr std::string_view kPlaneAxes = "TCZ";

std::string withoutRowsAndColumns(std::string axes) {
    std::erase_if(axes, [](char letter) { return letter == 'Y' || letter == 'X'; });
    return axes;
}

std::string checkedAxes(std::string_view typed) {
    std::string axes;
    for (const char letter : lowercase(trim(typed))) {
        const std::size_t known = std::string_view("tczyx").find(letter);
        if (known == std::string_view::npos || axes.find("TCZYX"[known]) != std::string::npos) {
            throw UsageError("the axes " + quote(typed) + " may use each of T, C, Z, Y and X only once");
        }
        axes += "TCZYX"[known];
    }
    return axes;
}

/// For each of T, C and Z, the file's own name of the axis that is to take that name.
std::string matchAxes(const FileSource& file, std::string_view typed) {
    const std::string wanted = checkedAxes(typed);
    Shape shape = file.info().shape;
    std::string stored;
    std::vector<std::string> lengths;
    for (const char letter : file.contents().storedAxes) {
        if (wanted.size() == 5 || letter == 'Y' || letter == 'X' || axisLength(shape, letter) > 1) {
            stored += letter;
            lengths.push_back(std::to_string(axisLength(shape, letter)));
        }
    }
    if (wanted.size() != stored.size() ||
        !(wanted.ends_with("YX") || wanted.find("YX") == stored.find("YX"))) {
        throw UsageError("the axes " + quote(typed) + " do not fit the file, whose axes are " + stored +
                         " (" + join(lengths, " x ") + "); give one letter for each, and keep Y and X");
    }
    std::string from = withoutRowsAndColumns(stored);
    std::string to = withoutRowsAndColumns(wanted);
    // What is left has length 1, so any pairing will do.
    for (const char letter : kPlaneAxes) {
        from.append(from.find(letter) == std::string::npos ? 1 : 0, letter);
        to.append(to.find(letter) == std::string::npos ? 1 : 0, letter);
    }
    return {from[to.find('T')], from[to.find('C')], from[to.find('Z')]};
}

Shape renamedShape(Shape stored, const std::string& origins) {
    Shape shape = stored;
    for (std::size_t i = 0; i < kPlaneAxes.size(); ++i) {
        axisLength(shape, kPlaneAxes[i]) = axisLength(stored, origins[i]);
    }
    return shape;
}

FileContents overriddenContents(const FileSource& file, const std::string& origins,
                                const OpenOptions& options) {
    FileContents contents = file.contents();
    contents.shape = renamedShape(contents.shape, origins);
    for (std::size_t i = 0; i < kPlaneAxes.size(); ++i) {
        contents.storedAxes[file.contents().storedAxes.find(origins[i])] = kPlaneAxes[i];
    }
    contents.coarserLevels.clear();
    for (const Shape& level : file.contents().coarserLevels) {
        const Shape renamed = renamedShape(level, origins);
        if (renamed.t != contents.shape.t || renamed.c != contents.shape.c) {
            break;  // it has merged planes that are now time points or channels
        }
        contents.coarserLevels.push_back(renamed);
    }
    if (origins[1] != 'C') {
        contents.channelNames.clear();
        contents.channelColours.clear();
    }
    if (origins[2] != 'Z') {
        contents.spacing[kZ].reset();
        contents.chunk[kZ] = std::min<std::int64_t>(contents.chunk[kZ], 1);
    }
    if (!options.axes.empty()) {
        contents.assumedAxes.clear();
    }
    if (options.spacing) {
        for (const std::optional<double>& step : *options.spacing) {
            if (step && (*step < 0 || !toMicrometres(step, "um"))) {
                throw UsageError("a voxel size of " + formatNumber(*step) +
                                 " um is impossible; it must lie between 1e-07 and 1e+09");
            }
        }
        contents.spacing = *options.spacing;
    }
    return contents;
}

class OverriddenSource final : public FileSource {
public:
    OverriddenSource(std::unique_ptr<FileSource> file, std::string origins, const FileContents& contents)
        : FileSource(file->origin().files.front(), variantOf(*file, origins, contents.spacing), contents),
          file_(std::move(file)),
          origins_(std::move(origins)) {}

private:
    static std::string variantOf(const FileSource& file, const std::string& origins, const Spacing& spacing) {
        std::string variant = digest(file.identity()) + origins;
        for (const std::optional<double>& step : spacing) {
            variant += "," + formatNumber(step.value_or(0));
        }
        return variant;
    }

    /// The source within looks after them.
    std::vector<std::filesystem::path> companionsOf(Frame /*frame*/, const Box3& /*box*/,
                                                    int /*level*/) const override {
        return {};
    }

    void readVoxels(Frame frame, const Box3& box, int level, std::span<std::byte> out) const override {
        // Only one of the three ranges is longer than 1, so the planes arrive in the right order.
        const std::array<Range, 3> ranges{Range{frame.t, frame.t + 1}, Range{frame.c, frame.c + 1}, box[kZ]};
        Box stored{ranges.at(origins_.find('T')), ranges.at(origins_.find('C')), box};
        stored.space[kZ] = ranges.at(origins_.find('Z'));
        file_->read(stored, out, level);
    }

    std::unique_ptr<FileSource> file_;
    std::string origins_;
};

}  // namespace

std::unique_ptr<FileSource> withOverrides(std::unique_ptr<FileSource> file, const OpenOptions& options) {
    if (options.axes.empty() && !options.spacing) {
        return file;
    }
    std::string origins = options.axes.empty() ? std::string(kPlaneAxes) : matchAxes(*file, options.axes);
    const FileContents contents = overriddenContents(*file, origins, options);
    return std::make_unique<OverriddenSource>(std::move(file), std::move(origins), contents);
}

}  // namespace voxkiln
