#include "core/formats/leica/acquisition.h"

#include "core/base/text.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/limits.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

using LeicaNode = pugi::xml_node;

std::optional<double> leicaNumber(const LeicaNode& element, const char* attribute) {
    return parseNumber(element.attribute(attribute).value());
}

/// The settings of LAS X, or of LAS AF before it.
struct LeicaHardware {
    LeicaNode image;
    LeicaNode all;
    LeicaNode main;

    explicit LeicaHardware(const LeicaImage& of) : image(of.element.first_element_by_path("Data/Image")) {
        all = attachment("HardwareSetting").empty() ? attachment("HardwareSettingList")
                                                    : attachment("HardwareSetting");
        main = all.child("ATLConfocalSettingDefinition").empty() ? all.child("ATLCameraSettingDefinition")
                                                                 : all.child("ATLConfocalSettingDefinition");
    }

    LeicaNode attachment(const char* name) const {
        return image.find_child_by_attribute("Attachment", "Name", name);
    }

    std::optional<double> number(const char* name) const {
        if (!main.attribute(name).empty()) {
            return leicaNumber(main, name);
        }
        return leicaNumber(all.first_element_by_path("HardwareSetting/FilterSetting")
                               .find_child_by_attribute("Attribute", name),
                           "Variant");
    }
};

struct LeicaDetector {
    std::string name;
    std::optional<double> excitation;  ///< in nanometres
    std::optional<double> emission;
};

/// The longest line below the band, or else that of a pulsed laser.
std::optional<double> leicaExcitation(const LeicaNode& scan, double below) {
    constexpr double kShortestPulsed = 680;
    std::optional<double> shorter;
    std::optional<double> pulsed;
    for (const LeicaNode& filter : scan.child("AotfList").children("Aotf")) {
        for (const LeicaNode& line : filter.children("LaserLineSetting")) {
            const std::optional<double> wavelength = leicaNumber(line, "LaserLine");
            if (leicaNumber(line, "IntensityDev") > 0) {
                shorter = wavelength < below ? std::max(shorter, wavelength) : shorter;
                pulsed = wavelength >= kShortestPulsed ? wavelength : pulsed;
            }
        }
    }
    return shorter ? shorter : pulsed;
}

/// In the order of the channels: each scan of a sequence has one for each of its active detectors.
std::vector<LeicaDetector> leicaDetectors(const LeicaHardware& hardware) {
    std::vector<LeicaNode> scans;
    for (const LeicaNode& scan :
         hardware.all.first_element_by_path("LDM_Block_Sequential/LDM_Block_Sequential_List").children()) {
        scans.push_back(scan);
    }
    std::vector<LeicaDetector> found;
    for (const LeicaNode& scan : scans.empty() ? std::vector{hardware.main} : scans) {
        const LeicaNode bands = (scan.child("Spectro").empty() ? hardware.main : scan).child("Spectro");
        for (const LeicaNode& detector : scan.child("DetectorList").children("Detector")) {
            if (detector.attribute("IsActive").as_bool() && std::ssize(found) <= 1024) {
                const LeicaNode band =
                    bands.find_child_by_attribute("Channel", detector.attribute("Channel").value());
                const std::string dye = band.attribute("DyeName").value();
                const double left = leicaNumber(band, "LeftWorld").value_or(NAN);
                found.push_back({dye.substr(dye.find('/') + 1),
                                 band.empty() ? std::nullopt : leicaExcitation(scan, left),
                                 (left + leicaNumber(band, "RightWorld").value_or(NAN)) / 2});
            }
        }
    }
    for (const LeicaNode& channel :
         hardware.main.child("WideFieldChannelConfigurator").children("WideFieldChannelInfo")) {
        const std::string own = channel.attribute("UserDefName").value();
        found.push_back({own.empty() ? channel.attribute("FluoCubeName").value() : own,
                         {},
                         leicaNumber(channel, "EmissionWavelength")});
    }
    for (const LeicaNode& band :
         (found.empty() ? hardware.attachment("ChannelAttachment") : LeicaNode()).children("Band")) {
        const LeicaNode left = band.child("Quantity");
        found.push_back({.emission = (leicaNumber(left, "Value").value_or(NAN) +
                                      leicaNumber(left.next_sibling(), "Value").value_or(NAN)) /
                                     2 * 1e9});
    }
    return found;
}

std::optional<Colour> leicaColour(const std::string& table) {
    constexpr std::array kNames{"blue", "green", "cyan", "red", "magenta", "yellow"};
    const auto bits = std::ranges::find(kNames, lowercase(table)) - kNames.begin() + 1;
    const auto level = [bits](int bit) { return static_cast<std::uint8_t>((bits & bit) != 0 ? 255 : 0); };
    return bits > std::ssize(kNames) ? std::nullopt : std::optional(Colour{level(4), level(2), level(1)});
}

void describeLeicaChannels(const LeicaImage& image, const LeicaHardware& hardware, const LeicaLayout& layout,
                           FileContents& contents) {
    std::vector<LeicaDetector> detectors = leicaDetectors(hardware);
    if (detectors.size() != layout.descriptions.size()) {
        detectors.assign(layout.descriptions.size(), {});
    }
    const std::string kind = hardware.all.attribute("DataSourceTypeName").value();
    const Optics shared{.modality = kind == "Camera" ? Modality::Widefield : modalityOfMode(kind),
                        .na = hardware.number("NumericalAperture"),
                        .immersionIndex = hardware.number("RefractionIndex")};
    // Leica counts Airy units at one wavelength for all channels.
    const double pinholeInNanometres =
        leicaNumber(hardware.main, "PinholeAiry").value_or(NAN) *
        leicaNumber(hardware.main, "EmissionWavelengthForPinholeAiryCalculation").value_or(580);
    std::vector<Optics> all;
    for (const LeicaLayout::Channel& channel : layout.channels(image.file)) {
        const LeicaNode& description = layout.descriptions[channel.described];
        const LeicaDetector& detector = detectors[channel.described];
        Optics& optics = all.emplace_back(shared);
        optics.emission = channel.emission ? channel.emission : toMicrometres(detector.emission, "nm");
        optics.excitation =
            channel.excitation ? channel.excitation : toMicrometres(detector.excitation, "nm");
        optics.pinhole = pinholeInNanometres / 1000 / optics.emission.value_or(0.58);
        optics.significantBits = bitCount(leicaNumber(description, "Resolution"));
        if (optics.emission && detector.excitation > 1000 * *optics.emission && layout.spectral.empty()) {
            optics.modality = Modality::Multiphoton;
        }
        std::string name = shortenedName(detector.name);
        for (const auto& [wavelength, words] :
             {std::pair(channel.excitation, " nm excitation"), std::pair(channel.emission, " nm")}) {
            name += wavelength ? " " + formatNumber(1000 * *wavelength, 4) + words : "";
        }
        contents.channelNames.emplace_back(trim(name));
        contents.channelColours.push_back(
            leicaColour(layout.spectral.empty() ? description.attribute("LUTName").value() : ""));
    }
    if (std::ranges::all_of(contents.channelNames, &std::string::empty)) {
        contents.channelNames.clear();
    }
    contents.optics = PerChannel(std::move(all));
    keepPlausibleOptics(contents);
}

/// In seconds. The file has one for each plane, in the order of the block.
std::vector<double> leicaStamps(const LeicaNode& list) {
    constexpr double kTicksInASecond = 1e7;
    std::vector<std::uint64_t> ticks;
    for (const LeicaNode& stamp : list.children("TimeStamp")) {
        ticks.push_back(stamp.attribute("HighInteger").as_ullong() << 32 |
                        stamp.attribute("LowInteger").as_uint());
    }
    for (const std::string& word : split(list.child_value(), ' ')) {
        if (std::uint64_t tick = 0;
            std::from_chars(word.data(), word.data() + word.size(), tick, 16).ec == std::errc()) {
            ticks.push_back(tick);
        }
    }
    std::vector<double> seconds(ticks.size());
    std::ranges::transform(ticks, seconds.begin(), [&](std::uint64_t tick) {
        return static_cast<double>(static_cast<std::int64_t>(tick - ticks.front())) / kTicksInASecond;
    });
    return seconds;
}

Timing leicaTiming(const LeicaImage& image, const LeicaHardware& hardware, const LeicaLayout& layout,
                   std::int64_t series) {
    const std::vector<double> all = leicaStamps(hardware.image.child("TimeStampList"));
    const auto bytes = image.element.child("Memory").attribute("Size").as_llong();
    const std::int64_t bytesOfEach =
        all.empty() || bytes % std::ssize(all) != 0 ? 0 : bytes / std::ssize(all);
    std::vector<double> stamps;
    for (std::int64_t t = 0; bytesOfEach > 0 && layout.t.stride >= bytesOfEach && t < layout.t.count; ++t) {
        const std::int64_t index = (layout.offsetOf(series) + t * layout.t.stride) / bytesOfEach;
        stamps.push_back(index < std::ssize(all) ? all[index] : NAN);
    }
    return statedTiming(std::move(stamps), toSeconds(layout.t.step, layout.t.unit));
}

void placeLeicaImage(const LeicaHardware& hardware, const LeicaLayout& layout, std::int64_t series,
                     FileContents& contents) {
    const LeicaNode scan = hardware.attachment("TileScanInfo");
    LeicaNode tile = scan.child("Tile");
    const auto along = std::ranges::find(layout.ofSeries, LeicaDimension::kTile, &LeicaDimension::id);
    for (std::int64_t left =
             along == layout.ofSeries.end() ? 0 : layout.indicesOf(series)[along - layout.ofSeries.begin()];
         left > 0; --left) {
        tile = tile.next_sibling("Tile");
    }
    std::optional<double> y =
        scan.empty() ? leicaNumber(hardware.main, "StagePosY") : leicaNumber(tile, "PosY");
    std::optional<double> x =
        scan.empty() ? leicaNumber(hardware.main, "StagePosX") : leicaNumber(tile, "PosX");
    // How the picture lies on the stage.
    const LeicaNode flags = scan.empty() ? hardware.main : scan;
    if (flags.attribute("SwapXY").as_bool()) {
        std::swap(y, x);
    }
    const auto inPicture = [&](std::optional<double> position, const char* flip) {
        return positionInMicrometres(position && flags.attribute(flip).as_bool() ? -*position : position,
                                     "m");
    };
    const std::optional<double> z = positionInMicrometres(layout.z.origin, layout.z.unit);
    placeOnStage({z, inPicture(y, "FlipY"), inPicture(x, "FlipX")},
                 z.value_or(0) + std::copysign(1, layout.z.step.value_or(1)), contents);
    if (y && x && layout.y.count > 1) {
        moveOriginFromMiddle(static_cast<double>(layout.y.count - 1) / 2,
                             static_cast<double>(layout.x.count - 1) / 2, contents);
    }
}

}  // namespace

void describeLeicaAcquisition(const LeicaImage& image, const LeicaLayout& layout, std::int64_t series,
                              FileContents& contents) {
    const LeicaHardware hardware(image);
    const auto sizeOf = [](const LeicaDimension& along) {
        return toMicrometres(std::abs(along.step.value_or(0)), along.unit);
    };
    contents.spacing = {sizeOf(layout.z), sizeOf(layout.y), sizeOf(layout.x)};
    placeLeicaImage(hardware, layout, series, contents);
    contents.timing = leicaTiming(image, hardware, layout, series);
    describeLeicaChannels(image, hardware, layout, contents);
}

}  // namespace voxkiln
