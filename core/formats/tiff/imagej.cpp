#include <tiff.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/tiff/descriptions.h"
#include "core/formats/tiff/imagej_extras.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// The last line of our description. ImageJ drops it when it saves the file, whatever it has changed.
constexpr std::string_view kImageJNoteKey = "\nvoxkiln=";

/// The "key=value" lines of ImageJ's description.
class ImageJHeader {
public:
    explicit ImageJHeader(const TiffFile& file) : file_(file) {
        constexpr std::size_t kLongestImageJHeader = 1 << 20;
        for (const std::string& line :
             split(std::string_view(file.description()).substr(0, kLongestImageJHeader), '\n')) {
            if (const std::size_t equals = line.find('='); equals != std::string::npos) {
                values_.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
            }
        }
    }

    std::string text(const std::string& key, const std::string& fallback = {}) const {
        const auto found = values_.find(key);
        return found == values_.end() ? fallback : found->second;
    }

    std::int64_t count(const std::string& key) const {
        const std::optional<std::int64_t> number = parseInteger(text(key, "1"));
        if (!number) {
            throw cannotRead(file_.path(), "its ImageJ header has " + quote(key + "=" + text(key)));
        }
        return *number;
    }

private:
    const TiffFile& file_;
    std::map<std::string, std::string> values_;
};

StatedGrid::Along imageJAxis(const TiffFile& file, const ImageJHeader& header, Axis axis) {
    const std::string letter = axisName(axis);
    std::string unit = header.text(letter + "unit", header.text("unit"));
    std::optional<double> step = axis == kZ ? parseNumber(header.text("spacing")) : pixelSize(file, axis);
    const bool hasTaggedUnit = file.first().number(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH) != RESUNIT_NONE;
    // ImageJ turns a setting for print into a calibration in inches.
    if (axis != kZ && ((unit.empty() && hasTaggedUnit) || unit == "inch")) {
        step = taggedPixelSize(file, axis);
        unit = "um";
    }
    step = toMicrometres(step, micrometresPer(unit) ? unit : "um") ? step : std::nullopt;
    // The header gives the index at which the coordinate is 0.
    double zero = parseNumber(header.text(letter + "origin")).value_or(0);
    double size = std::abs(step.value_or(1));
    if (axis == kY && header.text("inverty") == "true") {
        zero = zero != 0 ? zero : file.pages().front().format.height - 1.0;
        size = -size;
    }
    // Without `spacing`, ImageJ takes planes to lie one unit apart; here they are counted.
    return StatedGrid::Along::in(step ? unit : "", step ? std::optional(size) : step, -zero * size);
}

void readImageJCalibration(const TiffFile& file, const ImageJHeader& header, TiffStack& stack) {
    for (const Axis axis : kAxes) {
        stack.statedGrid.axes[axis] = imageJAxis(file, header, axis);
    }
    // Our own files say so if they have a step. With any other unit, 1 is only what nobody has changed.
    if (stack.grid.z > 1 && header.text("spacing").empty() && stack.contents.provenance.empty() &&
        stack.statedGrid.axes[kX].step && micrometresPer(header.text("zunit", header.text("unit"))) == 1.0) {
        stack.statedGrid.axes[kZ] = StatedGrid::Along::in("um", 1, stack.statedGrid.axes[kZ].origin);
        stack.contents.notices.emplace_back(
            "The file gives no z step, which in ImageJ means 1 um. If that is not the real step, correct the "
            "voxel size.");
    }
    if (header.text("cf") == "0" && parseNumber(header.text("c0")) == INT16_MIN &&
        parseNumber(header.text("c1")) == 1.0) {
        for (TiffPage& page : stack.pages) {
            page.isOffset = page.format.bits == 16 && page.format.sampleFormat == SAMPLEFORMAT_UINT;
            page.format.sampleFormat = page.isOffset ? SAMPLEFORMAT_INT : page.format.sampleFormat;
        }
    }
    stack.statedGrid.addTo(stack.contents);
    stack.contents.timing =
        statedTiming({}, toSeconds(parseNumber(header.text("finterval")), header.text("tunit", "sec")));
    const std::string& description = file.description();
    if (const std::size_t key = description.find(kImageJNoteKey); key != std::string::npos) {
        const std::size_t start = key + kImageJNoteKey.size();
        stack.note = description.substr(start, description.find('\n', start) - start);
    }
}

PageGrid imageJGrid(const TiffFile& file, const ImageJHeader& header) {
    PageGrid grid{header.count("frames"), header.count("channels"), header.count("slices"), kImageJPageOrder};
    requireValidGrid(file.path(), grid);
    // "order" names the fastest axis first.
    const std::string order = lowercase(header.text("order"));
    if (std::ranges::is_permutation(order, std::string_view("czt"))) {
        std::transform(order.rbegin(), order.rend(), grid.order.begin(),
                       [](char letter) { return static_cast<char>(letter - 'a' + 'A'); });
    }
    return grid;
}

/// Above 4 GB ImageJ writes one directory only. It also puts the others last, where a cut falls first.
bool dataFollowsFirstPage(const TiffFile& file, const std::vector<TiffPage>& pages) {
    const TiffPage& first = pages.front();
    return pages.size() == 1 ||
           (file.brokenOff() && first.rawOffset &&
            pages.back().rawOffset == *first.rawOffset + (pages.size() - 1) * first.format.bytes());
}

/// Whether zeros run from the last voxels into the directories behind them.
bool endsInZeros(const TiffFile& file, const TiffPage& last) {
    constexpr std::uint64_t kEachSide = 16;
    const std::uint64_t end = last.rawOffset.value_or(0) + last.format.bytes();
    std::array<std::byte, 2 * kEachSide> around{};
    if (!last.rawOffset || end < kEachSide || !file.holds(end - kEachSide, around.size())) {
        return false;
    }
    file.bytes().read(end - kEachSide, around);
    return around == decltype(around){};
}

}  // namespace

std::optional<TiffStack> readImageJStack(const TiffFile& file, int series) {
    if (!file.description().starts_with("ImageJ=") && !file.description().starts_with("SCIFIO=")) {
        return std::nullopt;
    }
    const ImageJHeader header(file);
    TiffStack stack{imageJGrid(file, header), imagePages(file)};
    std::int64_t planes = header.text("images").empty() ? stack.grid.count() : header.count("images");
    requireValidGrid(file.path(), {.z = planes});
    // Bio-Formats counts the samples of an RGB page as channels.
    if (stack.grid.c > 1 && stack.grid.c == stack.pages.front().format.samples &&
        std::ssize(stack.pages) == stack.grid.t * stack.grid.z) {
        stack.grid.c = 1;
        planes = stack.grid.count();
    }
    if (planes == 1) {
        stack = readPlainStack(file, series);
        readImageJExtras(file, stack);
        readImageJCalibration(file, header, stack);
        return stack;
    }

    requireSeries(file.path(), series, 1);
    if (std::ssize(stack.pages) < planes) {
        if (!dataFollowsFirstPage(file, stack.pages)) {
            throw missingPlanes(file.path(), std::ranges::count_if(stack.pages, &TiffPage::complete), planes);
        }
        stack.pages = pagesBehind(file, file.pages().front(), planes);
    } else if (std::ssize(stack.pages) > planes) {
        stack.contents.notices.push_back(
            "The ImageJ header describes only the first " + std::to_string(planes) + " of the file's " +
            std::to_string(stack.pages.size()) + " pages; the others are left out.");
        stack.pages.resize(planes);
    }
    if (file.brokenOff()) {
        if (endsInZeros(file, stack.pages.back())) {
            throw cannotRead(file.path(),
                             "its last planes and what follows them are all zeros, as after an interrupted "
                             "copy or download; copy it again");
        }
        stack.contents.notices.emplace_back(
            "The end of the file is cut off or damaged. It is long enough for its planes, but look at the "
            "last ones.");
    }
    if (stack.grid.count() != planes) {
        stack.grid = {.z = planes};
        stack.contents.assumedAxes = "The ImageJ header does not account for the file's " +
                                     std::to_string(planes) + " planes, so they are taken as Z.";
    }
    readImageJExtras(file, stack);
    readImageJCalibration(file, header, stack);
    return stack;
}

std::string imageJDescription(const VolumeInfo& info) {
    const Shape& shape = info.shape;
    // Readers look for a version of ImageJ here; this is the one whose header we follow.
    std::string text = "ImageJ=1.53t\n";
    const auto add = [&](const std::string& key, const std::string& value) {
        text += key + "=" + value + "\n";
    };
    add("images", std::to_string(shape.t * shape.c * shape.space[kZ]));
    for (const auto& [key, length] :
         {std::pair{"channels", shape.c}, {"slices", shape.space[kZ]}, {"frames", shape.t}}) {
        if (length > 1) {
            add(key, std::to_string(length));
        }
    }
    if (shape.c > 1 || shape.t > 1) {
        add("hyperstack", "true");
    }
    if (shape.c > 1) {
        add("mode", "composite");
    }
    const auto unitOf = [&](Axis axis) { return std::string(info.spacing[axis] ? "micron" : "pixel"); };
    if (info.spacing != Spacing{} || info.isPlacedWithoutUnit) {
        add("unit", unitOf(kX));
    }
    if (unitOf(kY) != unitOf(kX)) {
        add("yunit", unitOf(kY));
    }
    const StatedGrid grid = StatedGrid::of(info);
    if (unitOf(kZ) != unitOf(kX) && (shape.space[kZ] > 1 || grid.axes[kZ].step)) {
        add("zunit", unitOf(kZ));
    }
    if (const std::optional<double> step = grid.axes[kZ].step) {
        add("spacing", formatNumber(*step));
    }
    if (info.timing.interval) {
        add("finterval", formatNumber(*info.timing.interval));
    }
    add("loop", "false");
    for (const Axis axis : {kX, kY, kZ}) {
        if (const StatedGrid::Along& along = grid.axes[axis]; along.origin != 0) {
            add(axisName(axis) + "origin", formatNumber(-along.origin / along.step.value_or(1), 15));
        }
    }
    if (const std::string note = grid.noteFor(info); !note.empty()) {
        text += std::string(kImageJNoteKey.substr(1)) + note + "\n";
    }
    return text;
}

}  // namespace voxkiln
