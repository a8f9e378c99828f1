#include "core/formats/czi/metadata.h"

#include <pugixml.hpp>

#include "core/base/text.h"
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

/// The XML lists the channels twice: as acquired, which has the better names, and as displayed.
void readCziChannels(const pugi::xml_node& list, CziMetadata& metadata) {
    std::int64_t number = 0;
    for (const pugi::xml_node& node : list.children("Channel")) {
        CziMetadata::Channel& channel = metadata.channels[number++];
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
    readCziChannels(image.first_element_by_path("Dimensions/Channels"), metadata);
    readCziChannels(root.first_element_by_path("DisplaySetting/Channels"), metadata);
    for (const pugi::xml_node& scene : image.first_element_by_path("Dimensions/S/Scenes").children("Scene")) {
        metadata.sceneNames[scene.attribute("Index").as_int()] =
            shortenedName(scene.attribute("Name").value());
    }
    return metadata;
}

}  // namespace voxkiln
