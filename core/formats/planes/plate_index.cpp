#include "core/formats/planes/plate_index.h"

#include <pugixml.hpp>

#include "core/base/files.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/companions.h"
#include "core/formats/limits.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

using PlateImages = std::map<std::string, PlateImage>;

/// Of "2024-09-03T15:48:45.09+02:00".
double secondsOfLocalDate(std::string_view text) {
    return secondsOfDate(text.substr(0, text.find_first_of("+-", std::min(text.find('T'), text.size()))));
}

void readHarmonyIndex(const pugi::xml_node& root, PlateImages& images) {
    for (const pugi::xml_node& image : root.child("Images").children("Image")) {
        // From version 6 on, what a channel's images share stands apart.
        const auto field = [&](const char* name) {
            pugi::xml_node node = image.child(name);
            for (const pugi::xml_node& map : root.child("Maps").children("Map")) {
                node =
                    node.empty()
                        ? map.find_child_by_attribute("ChannelID", image.child_value("ChannelID")).child(name)
                        : node;
            }
            return node;
        };
        const auto length = [&](const char* name) {
            return positionInMicrometres(parseNumber(field(name).child_value()),
                                         field(name).attribute("Unit").value());
        };
        const std::string kind = field("AcquisitionType").child_value();
        const std::optional<double> y = length("PositionY");  // which leads up the picture
        images[image.child_value("URL")] = {
            {length("PositionZ"), y ? -*y : y, length("PositionX")},
            toMicrometres(length("ImageResolutionX"), "um"),
            secondsOfLocalDate(field("AbsTime").child_value()),
            shortenedName(field("ChannelName").child_value()),
            {.modality = kind == "NipkowConfocal" ? std::optional(Modality::SpinningDisk)
                         : kind == "NonConfocal"  ? std::optional(Modality::Widefield)
                                                  : std::nullopt,
             .na = parseNumber(field("ObjectiveNA").child_value()),
             .excitation = length("MainExcitationWavelength"),
             .emission = length("MainEmissionWavelength")}};
    }
}

void readCellVoyagerIndex(const pugi::xml_node& records, const pugi::xml_node& detail, PlateImages& images) {
    for (const pugi::xml_node& record : records.children("bts:MeasurementRecord")) {
        const auto length = [](const pugi::xml_node& node, const char* name) {
            return positionInMicrometres(parseNumber(node.attribute(name).value()), "um");
        };
        const pugi::xml_node channel =
            detail.find_child_by_attribute("bts:Ch", record.attribute("bts:Ch").value());
        const std::optional<double> y = length(record, "bts:Y");
        images[record.child_value()] = {{length(record, "bts:Z"), y ? -*y : y, length(record, "bts:X")},
                                        toMicrometres(length(channel, "bts:HorizontalPixelDimension"), "um"),
                                        secondsOfLocalDate(record.attribute("bts:Time").value())};
    }
}

/// Empty if there is no such file.
pugi::xml_document plateDocument(const fs::path& image, const std::string& name, Reach reach,
                                 PlateIndex& index) {
    const fs::path file = fileNamedBy(image, name, reach);
    pugi::xml_document document;
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
        index.files.push_back(file);
        const std::string text =
            fileSize(file) > kLargestMetadataBlock ? "" : readTextFile(file, kLargestMetadataBlock);
        if (!document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8)) {
            document.reset();
            index.notices.push_back(
                quote(name) +
                " is damaged or too large, so the voxel size and the channels' names may be unknown.");
        }
    }
    return document;
}

}  // namespace

PlateIndex PlateIndex::beside(const fs::path& image, Reach reach) {
    PlateIndex index;
    for (const char* name : {"Index.idx.xml", "Index.xml"}) {
        readHarmonyIndex(plateDocument(image, name, reach, index).document_element(), index.images);
    }
    readCellVoyagerIndex(plateDocument(image, "MeasurementData.mlf", reach, index).document_element(),
                         plateDocument(image, "MeasurementDetail.mrf", reach, index).document_element(),
                         index.images);
    return index;
}

void PlateIndex::addTo(TiffStack& stack) const {
    std::ranges::copy(files, std::back_inserter(stack.contents.companions));
    std::ranges::copy(notices, std::back_inserter(stack.contents.notices));
    const PageGrid& grid = stack.grid;
    const PlateImage unlisted;
    const auto imageAt = [&](std::int64_t t, std::int64_t c, std::int64_t z) -> const PlateImage& {
        const auto found =
            images.find(pathToUtf8(stack.files[stack.pages[grid.indexOf(t, c, z)].file].filename()));
        return found == images.end() ? unlisted : found->second;
    };
    const PlateImage& first = imageAt(0, 0, 0);
    if (!first.pixelSize) {
        return;
    }
    FileContents& contents = stack.contents;
    const std::optional<double> lastZ = imageAt(0, 0, grid.z - 1).middle[kZ];
    contents.spacing = {
        lastZ && first.middle[kZ] && grid.z > 1
            ? toMicrometres(std::abs(*lastZ - *first.middle[kZ]) / static_cast<double>(grid.z - 1), "um")
            : std::nullopt,
        first.pixelSize, first.pixelSize};
    placeOnStage(first.middle, lastZ, contents);
    const PageFormat& format = stack.pages.front().format;
    moveOriginFromMiddle((format.height - 1.0) / 2, (format.width - 1.0) / 2, contents);
    std::vector<double> stamps;
    for (std::int64_t t = 0; t < grid.t; ++t) {
        stamps.push_back(imageAt(t, 0, 0).seconds);
    }
    contents.timing = statedTiming(std::move(stamps));
    std::vector<Optics> optics;
    contents.channelNames.clear();
    for (std::int64_t c = 0; c < grid.c; ++c) {
        contents.channelNames.push_back(imageAt(0, c, 0).channel);
        optics.push_back(imageAt(0, c, 0).optics);
    }
    contents.optics = PerChannel(std::move(optics));
    keepPlausibleOptics(contents);
}

}  // namespace voxkiln
