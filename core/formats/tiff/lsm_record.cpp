#include "core/formats/tiff/lsm_record.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// The scan's settings are entries of a key, a type, a size and a value. Some open and close a block.
enum LsmKey : std::uint32_t {
    kLsmObjective = 0x10000004,
    kLsmLaserLine = 0x90000003,
    kLsmBitsPerSample = 0xD0000006,
    kLsmEndOfBlock = 0xFFFFFFFF,
};
constexpr std::uint32_t kLsmBlockType = 0;
constexpr int kMostLsmSettings = 100'000;
/// In nanometres. Longer lines come from the pulsed lasers that excite with two photons.
constexpr double kLongestConfocalLine = 680;

/// From a name such as "Plan-Apochromat 63x/1.4 Oil DIC".
Optics opticsOfLsmObjective(std::string_view name) {
    const std::size_t slash = name.find("x/");
    if (slash == std::string_view::npos) {
        return {};
    }
    std::string rest(name.substr(slash + 2));
    std::ranges::replace(rest, ',', '.');
    const std::vector<std::string> words = split(rest, ' ');
    const std::string medium = words.size() > 1 ? words[1] : "";
    return {.na = parseNumber(words.front()),
            .immersionIndex = indexOfMedium(medium == "W" ? "water" : medium)};
}

}  // namespace

std::int64_t LsmRecord::number(Offset at) const {
    return at + 4 <= file_.numberAt<std::uint32_t>(offset_ + kSize) && file_.holds(offset_ + at, 4)
               ? file_.numberAt<std::uint32_t>(offset_ + at)
               : 0;
}

double LsmRecord::real(std::uint32_t at) const {
    return file_.holds(offset_ + at, sizeof(double)) ? file_.numberAt<double>(offset_ + at) : 0;
}

std::vector<double> LsmRecord::list(Offset at, std::uint64_t skipped, std::uint64_t width) const {
    const std::uint64_t start = number(at) + skipped;
    const std::uint64_t count =
        number(at) != 0 && file_.holds(start, 4) ? file_.numberAt<std::uint32_t>(start) : 0;
    const std::uint64_t size = count * width * sizeof(double);
    if (count > kMostTiffPages || !file_.holds(start + 4, size)) {
        return {};
    }
    const std::string stored = file_.bytesAt(start + 4, size);
    std::vector<double> numbers(count * width);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        numbers[i] = file_.numberIn<double>(stored, i * sizeof(double));
    }
    return numbers;
}

void LsmRecord::describe(std::int64_t series, std::int64_t count, TiffStack& stack) const {
    for (const Axis axis : kAxes) {
        stack.contents.spacing[axis] = toMicrometres(real(kVoxelWidth + 8 * (kX - axis)), "m");
    }
    const std::size_t channels = stack.pages.front().format.samples;
    addChannels(channels, stack.contents);
    addPlace(series, count, stack);
    stack.contents.timing = timing(series, count, stack.grid.t);
    stack.contents.optics = optics(channels);
}

void LsmRecord::addChannels(std::size_t channels, FileContents& contents) const {
    const std::uint64_t start = number(kChannelColours);
    constexpr std::uint32_t kLargestBlock = 1 << 20;
    const std::uint32_t size = start != 0 && file_.holds(start, 4) ? file_.numberAt<std::uint32_t>(start) : 0;
    if (size > kLargestBlock || !file_.holds(start, size)) {
        return;
    }
    // Its size, the counts of colours and of names, and the offsets of both.
    const std::string block = file_.bytesAt(start, size);
    const auto word = [&](std::size_t at) -> std::size_t {
        return at + 4 <= block.size() ? file_.numberIn<std::uint32_t>(block, at) : 0;
    };
    for (std::size_t c = 0; c < channels && word(4) >= channels; ++c) {
        const std::size_t bgr = word(word(12) + 4 * c) & 0xFFFFFF;
        const Colour colour{static_cast<std::uint8_t>(bgr), static_cast<std::uint8_t>(bgr >> 8),
                            static_cast<std::uint8_t>(bgr >> 16)};
        contents.channelColours.push_back(bgr == 0 ? std::nullopt : std::optional(colour));
    }
    for (std::size_t c = 0, at = word(16); c < std::min(channels, word(8)) && at + 4 < size; ++c) {
        const std::string name = block.substr(at + 4, word(at));
        contents.channelNames.push_back(validUtf8(name.substr(0, name.find('\0'))));
        at += 4 + word(at);
    }
}

/// The middle of the picture is the sum of the scan's offset, the stage position and the tile's.
void LsmRecord::addPlace(std::int64_t series, std::int64_t count, TiffStack& stack) const {
    Vector3 middle{0, real(kMiddle + 8), real(kMiddle)};
    bool isOwn = count == 1;
    for (const Offset at : {kPositionList, kTileList}) {
        const std::vector<double> places = list(at, 0, 3);
        const bool hasEach = std::ssize(places) == 3 * count;
        if (!hasEach && places.size() > 3) {
            return;  // several mosaics, whose order the format does not give
        }
        isOwn = isOwn || hasEach;
        for (const Axis axis : kAxes) {
            middle[axis] += places.empty() ? 0 : places[(hasEach ? 3 * series : 0) + kX - axis];
        }
    }
    if (!isOwn || (count == 1 && middle == Vector3{})) {
        return;
    }
    for (double& position : middle) {
        position = positionInMicrometres(position, "m").value_or(0);
    }
    stack.contents.world = World::at(middle);
    const PageFormat& format = stack.pages.front().format;
    moveOriginFromMiddle((format.height - 1.0) / 2, (format.width - 1.0) / 2, stack.contents);
}

Timing LsmRecord::timing(std::int64_t series, std::int64_t count, std::int64_t times) const {
    const std::vector<double> all = list(kTimeStamps, 4, 1);
    std::vector<double> own = std::ssize(all) == times ? all : std::vector<double>();
    if (count > 1 && std::ssize(all) == count * times) {
        // Stamps in the order of their taking go round the positions.
        const bool goRound = std::ranges::is_sorted(all);
        for (std::int64_t t = 0; t < times; ++t) {
            own.push_back(all[goRound ? t * count + series : series * times + t]);
        }
    }
    return statedTiming(std::move(own), times > 1 ? real(kInterval) : 0);
}

/// What holds for all channels. The settings do not say which laser belongs to which.
Optics LsmRecord::scanOptics() const {
    Optics shared;
    std::set<double> lines;
    std::set<int> bits;
    std::uint64_t at = number(kScanSettings);
    for (int depth = 0, entry = 0; at != 0 && entry < kMostLsmSettings && file_.holds(at, 20); ++entry) {
        const auto word = [&](std::uint64_t index) { return file_.numberAt<std::uint32_t>(at + 4 * index); };
        const std::uint32_t key = word(0);
        const std::uint32_t size = word(2);
        if (key == kLsmObjective && size < 256 && file_.holds(at + 12, size)) {
            const std::string name = file_.bytesAt(at + 12, size);
            shared = opticsOfLsmObjective(name.substr(0, name.find('\0')));
        } else if (key == kLsmLaserLine && file_.numberAt<double>(at + 12) > 0) {
            lines.insert(std::round(file_.numberAt<double>(at + 12)));
        } else if (key == kLsmBitsPerSample) {
            bits.insert(static_cast<int>(word(3)));
        }
        depth += key == kLsmEndOfBlock ? -1 : word(1) == kLsmBlockType ? 1 : 0;
        at = depth > 0 ? at + 12 + size : 0;
    }
    if (!lines.empty() && *lines.rbegin() <= kLongestConfocalLine) {
        shared.modality = Modality::Confocal;
    } else if (!lines.empty() && *lines.begin() > kLongestConfocalLine) {
        shared.modality = Modality::Multiphoton;
    }
    shared.excitation = lines.size() == 1 ? toMicrometres(*lines.begin(), "nm") : std::nullopt;
    shared.significantBits = bits.size() == 1 ? std::optional(*bits.begin()) : std::nullopt;
    return shared;
}

PerChannel<Optics> LsmRecord::optics(std::size_t channels) const {
    std::vector<Optics> all(channels, scanOptics());
    const std::vector<double> bands = list(kWavelengths, 0, 2);
    for (std::size_t c = 0; c < channels && bands.size() == 2 * channels; ++c) {
        all[c].emission = toMicrometres(bands[2 * c] > 0 ? (bands[2 * c] + bands[2 * c + 1]) / 2 : 0, "m");
    }
    return PerChannel(std::move(all));
}

}  // namespace voxkiln
