#include "core/formats/czi/metadata.h"

#include <pugixml.hpp>
#include <sstream>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_optics.h"
#include "core/formats/acquisition/stated_times.h"
#include "core/formats/colours.h"
#include "core/formats/limits.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// "#RRGGBB" or "#AARRGGBB".
std::optional<Colour> parseCziColour(std::string_view text) {
    text = trim(text);
    return parseColour(text.size() == 9 ? text.substr(3) : text);
}

std::optional<double> cziNumber(const pugi::xml_node& parent, const char* path) {
    return parseNumber(parent.first_element_by_path(path).child_value());
}

Optics cziSharedOptics(const pugi::xml_node& information) {
    const pugi::xml_node settings = information.first_element_by_path("Image/ObjectiveSettings");
    const pugi::xml_node all = information.first_element_by_path("Instrument/Objectives");
    const pugi::xml_node objective =
        all.first_child() == all.last_child()
            ? all.first_child()
            : all.find_child_by_attribute("Id", settings.child("ObjectiveRef").attribute("Id").value());
    Optics optics{.na = cziNumber(objective, "LensNA"),
                  .significantBits = bitCount(cziNumber(information, "Image/ComponentBitCount"))};
    for (const std::optional<double> index :
         {cziNumber(settings, "RefractiveIndex"), cziNumber(objective, "ImmersionRefractiveIndex"),
          indexOfMedium(settings.child("Medium").text().as_string(objective.child_value("Immersion")))}) {
        optics.immersionIndex = optics.immersionIndex ? optics.immersionIndex : index;
    }
    return optics;
}

Optics cziChannelOptics(const pugi::xml_node& channel, Optics optics) {
    optics.modality = modalityOfMode(channel.child_value("AcquisitionMode"));
    optics.excitation = toMicrometres(cziNumber(channel, "ExcitationWavelength"), "nm");
    optics.emission = toMicrometres(cziNumber(channel, "EmissionWavelength"), "nm");
    optics.pinhole = cziNumber(channel, "PinholeSizeAiry");
    if (const std::optional<int> bits = bitCount(cziNumber(channel, "ComponentBitCount"))) {
        optics.significantBits = bits;
    }
    return optics;
}

/// ZEN blue states the middle, and ZEN black a position for each tile.
StagePosition cziSceneMiddle(const pugi::xml_node& scene) {
    const auto position = [](std::string_view text) {
        return positionInMicrometres(parseNumber(text), "um");
    };
    const pugi::xml_node tiles = scene.child("Positions");
    StagePosition middle;
    if (tiles.first_child() == tiles.last_child()) {
        const pugi::xml_node only = tiles.child("Position");
        middle = {position(only.attribute("Z").value()), position(only.attribute("Y").value()),
                  position(only.attribute("X").value())};
    }
    if (const std::vector<std::string> parts = split(scene.child_value("CenterPosition"), ',');
        parts.size() == 2) {
        middle = {middle[kZ], position(parts[1]), position(parts[0])};
    }
    return middle;
}

void readCziTimes(const pugi::xml_node& positions, CziMetadata& metadata) {
    metadata.interval = cziNumber(positions, "Interval/Increment");
    std::istringstream offsets(positions.child("List").child_value("Offsets"));
    for (std::string word; offsets >> word;) {
        metadata.timeOffsets.push_back(parseNumber(word).value_or(NAN));
    }
}

/// The XML lists the channels twice: as acquired, which has the better names, and as displayed.
void readCziChannels(const pugi::xml_node& list, CziMetadata& metadata) {
    std::int64_t number = 0;
    for (const pugi::xml_node& node : list.children("Channel")) {
        const auto [entry, isNew] = metadata.channels.try_emplace(number++);
        CziMetadata::Channel& channel = entry->second;
        if (isNew) {
            channel.optics = cziChannelOptics(node, metadata.optics);
        }
        if (channel.name.empty()) {
            channel.name = validUtf8(node.attribute("Name").value());
        }
        if (const std::optional<Colour> colour = parseCziColour(node.child_value("Color"))) {
            channel.colour = colour;
        }
    }
}

}  // namespace

CziMetadata parseCziMetadata(std::span<const std::byte> xml) {
    CziMetadata metadata;
    pugi::xml_document document;
    if (xml.empty() || !document.load_buffer(xml.data(), xml.size())) {
        metadata.damaged = !xml.empty();
        return metadata;
    }
    const pugi::xml_node root = document.first_element_by_path("ImageDocument/Metadata");
    for (const Axis axis : kAxes) {
        const std::string letter(1, "ZYX"[axis]);
        const pugi::xml_node distance = root.first_element_by_path("Scaling/Items")
                                            .find_child_by_attribute("Distance", "Id", letter.c_str());
        metadata.spacing[axis] = toMicrometres(parseNumber(trim(distance.child_value("Value"))), "m");
    }
    const pugi::xml_node image = root.first_element_by_path("Information/Image");
    metadata.timePoints = parseInteger(trim(image.child_value("SizeT"))).value_or(0);
    metadata.planes = parseInteger(trim(image.child_value("SizeZ"))).value_or(0);
    metadata.optics = cziSharedOptics(root.child("Information"));
    readCziTimes(image.first_element_by_path("Dimensions/T/Positions"), metadata);
    readCziChannels(image.first_element_by_path("Dimensions/Channels"), metadata);
    readCziChannels(root.first_element_by_path("DisplaySetting/Channels"), metadata);
    for (const pugi::xml_node& scene : image.first_element_by_path("Dimensions/S/Scenes").children("Scene")) {
        metadata.sceneNames[scene.attribute("Index").as_int()] =
            shortenedName(scene.attribute("Name").value());
        if (const StagePosition middle = cziSceneMiddle(scene); middle[kY] && middle[kX]) {
            metadata.sceneMiddles[scene.attribute("Index").as_int()] = middle;
        }
    }
    return metadata;
}

CziTileTags parseCziTileTags(std::span<const std::byte> xml) {
    pugi::xml_document document;
    document.load_buffer(xml.data(), xml.size());
    const pugi::xml_node tags = document.first_element_by_path("METADATA/Tags");
    // The offset is that of a part of the camera's chip.
    const auto position = [&](const char* stage, const char* offset) {
        return positionInMicrometres(
            cziNumber(tags, stage).value_or(NAN) + cziNumber(tags, offset).value_or(0), "um");
    };
    return {{positionInMicrometres(cziNumber(tags, "FocusPosition"), "um"),
             position("StageYPosition", "RoiCenterOffsetY"), position("StageXPosition", "RoiCenterOffsetX")},
            secondsOfDate(tags.child_value("AcquisitionTime"))};
}

}  // namespace voxkiln
