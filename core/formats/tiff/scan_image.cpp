// ScanImage from version 5.1 on. Its pages go by channel, repeat, slice and volume, and a volume may end in
// frames that were taken while the focus flew back.

#include <tiff.h>

#include <regex>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/tiff/stack.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLongestScanImageText = 1 << 20;

/// Lines of "key = value", with values as MATLAB prints them.
class ScanImageText {
public:
    explicit ScanImageText(const std::string& text) {
        for (const std::string& line : split(text, '\n')) {
            const std::size_t equals = std::min(line.find('='), line.size());
            const std::string_view key = trim(std::string_view(line).substr(0, equals));
            values_.emplace(key.substr(key.starts_with("scanimage.") ? 10 : 0),
                            trim(line.substr(std::min(equals + 1, line.size()))));
        }
    }

    std::string text(const std::string& key) const { return values_.contains(key) ? values_.at(key) : ""; }

    std::vector<double> numbers(const std::string& key) const {
        std::string words = text(key);
        std::ranges::replace_if(
            words,
            [](char letter) { return std::string_view("[]{};,").find(letter) != std::string_view::npos; },
            ' ');
        std::vector<double> found;
        for (const std::string& word : split(words, ' ')) {
            if (const std::optional<double> number = parseNumber(word)) {
                found.push_back(*number);
            }
        }
        return found;
    }

    std::int64_t count(const std::string& key, std::int64_t fallback) const {
        const std::int64_t number = parseInteger(text(key)).value_or(-1);
        return number > 0 && number <= kLongestAxis ? number : fallback;
    }

private:
    std::map<std::string, std::string> values_;
};

struct ScanImageVolume {
    std::int64_t slices = 1;
    std::int64_t repeats = 1;  ///< the frames that are saved at each slice
    std::int64_t flyback = 0;

    static ScanImageVolume of(const ScanImageText& header, std::int64_t averaged) {
        const std::string stack = "SI.hStackManager.";
        const std::int64_t slices =
            header.count(stack + "actualNumSlices", header.count(stack + "numSlices", 1));
        if (slices == 1 || header.text(stack + "enable") == "false") {
            return {};
        }
        const std::int64_t frames = header.count(stack + "numFramesPerVolume", 0);
        if (header.text("SI.hFastZ.enable") != "true" && header.text(stack + "stackMode") != "'fast'") {
            return {slices, std::max<std::int64_t>(header.count(stack + "framesPerSlice", 1) / averaged, 1)};
        }
        if (frames > 0) {
            return {
                slices, std::max<std::int64_t>(frames / slices / averaged, 1),
                std::max<std::int64_t>(header.count(stack + "numFramesPerVolumeWithFlyback", 0) - frames, 0)};
        }
        return {slices, 1, header.count("SI.hFastZ.numDiscardFlybackFrames", 0)};
    }

    std::int64_t frames() const { return slices * repeats + flyback; }
};

/// A long acquisition goes on from "name_00001_00001.tif" in "name_00001_00002.tif".
std::vector<std::filesystem::path> scanImageFiles(const std::filesystem::path& named) {
    static const std::regex kPart(R"((.*_\d{5}_)(\d{5})(\.\w+))");
    const std::string name = pathToUtf8(named.filename());
    std::smatch parts;
    if (!std::regex_match(name, parts, kPart)) {
        return {named};
    }
    const auto pathOf = [&](std::int64_t number) {
        return named.parent_path() /
               pathFromUtf8(parts.str(1) + std::to_string(100000 + number).substr(1) + parts.str(3));
    };
    std::error_code ignored;
    std::int64_t number = parseInteger(parts.str(2)).value_or(0);
    while (number > 0 && is_regular_file(pathOf(number - 1), ignored)) {
        --number;
    }
    std::vector<std::filesystem::path> files;
    while (number < 100000 && is_regular_file(pathOf(number), ignored)) {
        files.push_back(pathOf(number++));
    }
    return files;
}

ScanImageText scanImageFrame(const TiffStack& stack, const TiffPage& page) {
    const TiffBytes file(stack.files[page.file]);
    return ScanImageText(
        TiffDirectory(file, page.directory).text(TIFFTAG_IMAGEDESCRIPTION, kLongestScanImageText));
}

void addScanImageAcquisition(const ScanImageText& header, TiffStack& stack) {
    FileContents& contents = stack.contents;
    const PageFormat& format = stack.pages.front().format;
    if (header.text("SI.hRoiManager.mroiEnable") == "true" ||
        header.text("SI.hRoiManager.mroiEnable") == "1") {
        contents.notices.emplace_back(
            "The scan has several regions, which lie one below another as they are stored.");
    } else if (const std::vector<double> corners = header.numbers("SI.hRoiManager.imagingFovUm");
               corners.size() == 8) {
        contents.spacing[kX] =
            toMicrometres(std::hypot(corners[2] - corners[0], corners[3] - corners[1]) / format.width, "um");
        contents.spacing[kY] =
            toMicrometres(std::hypot(corners[4] - corners[2], corners[5] - corners[3]) / format.height, "um");
    }
    std::vector<double> depths = header.numbers("SI.hStackManager.zs");
    depths.erase(std::unique(depths.begin(), depths.end()), depths.end());
    if (stack.grid.z > 1 && std::ssize(depths) >= stack.grid.z) {
        const double step = depths[1] - depths[0];
        const auto isUneven = [step](double a, double b) {
            return !(std::abs(b - a - step) <= 0.02 * std::abs(step));
        };
        if (std::adjacent_find(depths.begin(), depths.begin() + stack.grid.z, isUneven) ==
            depths.begin() + stack.grid.z) {
            contents.spacing[kZ] = toMicrometres(std::abs(step), "um");
        }
        placeOnStage({positionInMicrometres(depths[0], "um")}, depths[1], contents);
    }
    std::vector<double> stamps;
    for (std::int64_t t = 0; t < stack.grid.t; ++t) {
        const ScanImageText frame = scanImageFrame(stack, stack.pages[stack.grid.indexOf(t, 0, 0)]);
        stamps.push_back(parseNumber(frame.text("frameTimestamps_sec")).value_or(NAN));
    }
    contents.timing = statedTiming(std::move(stamps));
    for (const double number : header.numbers("SI.hChannels.channelSave")) {
        contents.channelNames.push_back("Channel " + formatNumber(number));
    }
}

}  // namespace

std::optional<TiffStack> readScanImageStack(const TiffFile& file, int series) {
    const std::string software = file.first().text(TIFFTAG_SOFTWARE, kLongestScanImageText);
    const std::string text =
        software.starts_with("SI.") ? software : file.description().substr(0, kLongestScanImageText);
    if (text.find("SI.hChannels.channelSave") == std::string::npos ||
        file.description().starts_with("ImageJ=")) {
        return std::nullopt;
    }
    requireSeries(file.path(), series, 1);
    const ScanImageText header(text);
    TiffStack stack{.files = scanImageFiles(file.path())};
    stack.partOfSet = stack.files.size() > 1;
    std::vector<TiffPage> pages;
    for (std::uint32_t number = 0; number < stack.files.size(); ++number) {
        stack.contents.stamps.note(stack.files[number]);
        for (TiffPage& page : readPlainStack(TiffFile(stack.files[number], file.reach()), 0).pages) {
            page.file = number;
            pages.push_back(page);
        }
        requireValidGrid(file.path(), {.z = std::ssize(pages)});
    }
    const std::int64_t averaged = header.count("SI.hScan2D.logAverageFactor", 1);
    const ScanImageVolume volume = ScanImageVolume::of(header, averaged);
    const std::int64_t channels =
        std::max<std::int64_t>(std::ssize(header.numbers("SI.hChannels.channelSave")), 1);
    // Without the files before it, the first may begin within a volume.
    const std::int64_t before =
        (scanImageFrame(stack, pages.front()).count("frameNumberAcquisition", 1) - 1) / averaged;
    const std::int64_t skipped = (volume.frames() - before % volume.frames()) % volume.frames();
    const std::int64_t frames = std::ssize(pages) / channels - skipped;
    const std::int64_t volumes = (frames + volume.flyback) / volume.frames();
    const std::int64_t slices = volumes > 0 ? volume.slices : frames / volume.repeats;
    if (slices < 1) {
        throw missingPlanes(file.path(), pages.size(), volume.slices * volume.repeats * channels);
    }
    stack.grid = {std::max<std::int64_t>(volumes, 1) * volume.repeats, channels, slices, "TZC"};
    for (std::int64_t t = 0; t < stack.grid.t; ++t) {
        for (std::int64_t z = 0; z < slices; ++z) {
            const std::int64_t frame =
                skipped + t / volume.repeats * volume.frames() + z * volume.repeats + t % volume.repeats;
            std::copy_n(pages.begin() + frame * channels, channels, std::back_inserter(stack.pages));
        }
    }
    if (volumes == 0 || skipped > 0 || std::ssize(pages) > volumes * volume.frames() * channels) {
        stack.contents.notices.push_back(
            "The acquisition was stopped early, or a part of it is missing: the stack has the " +
            (volumes == 0 ? std::to_string(slices) + " planes" : std::to_string(volumes) + " volumes") +
            " that are complete.");
    }
    if (volume.repeats > 1) {
        stack.contents.notices.push_back("The " + std::to_string(volume.repeats) +
                                         " frames of each slice are taken as time points.");
    }
    addScanImageAcquisition(header, stack);
    return stack;
}

}  // namespace voxkiln
