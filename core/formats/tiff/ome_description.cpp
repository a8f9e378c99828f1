#include <algorithm>
#include <sstream>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/tiff/descriptions.h"
#include "core/formats/tiff/ome_document.h"

namespace voxkiln {
namespace {

/// XML 1.0 has no way to write most control characters, U+FFFE or U+FFFF.
std::string xmlText(std::string_view given) {
    std::string text = validUtf8(given);
    std::ranges::replace_if(
        text, [](char letter) { return static_cast<unsigned char>(letter) < 0x20; }, ' ');
    for (const char* banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
        for (std::size_t at = 0; (at = text.find(banned, at)) != std::string::npos;) {
            text.replace(at, 3, " ");
        }
    }
    return text;
}

void setAttribute(pugi::xml_node element, const std::string& name, const std::string& value) {
    element.append_attribute(name.c_str()) = value.c_str();
}

void describePixels(pugi::xml_node pixels, const VolumeInfo& info) {
    Shape shape = info.shape;
    setAttribute(pixels, "ID", "Pixels:0");
    setAttribute(pixels, "DimensionOrder", "XYZCT");
    setAttribute(pixels, "Type",
                 isInteger(info.dtype)            ? dtypeName(info.dtype)
                 : info.dtype == DType::Complex64 ? "complex"
                 : info.dtype == DType::Float32   ? "float"
                                                  : "double");
    for (const char axis : {'X', 'Y', 'Z', 'C', 'T'}) {
        setAttribute(pixels, std::string("Size") + axis, std::to_string(axisLength(shape, axis)));
    }
    for (const Axis axis : {kX, kY, kZ}) {
        if (info.spacing[axis]) {
            const std::string name = std::string("PhysicalSize") + "ZYX"[axis];
            setAttribute(pixels, name, formatNumber(*info.spacing[axis]));
            setAttribute(pixels, name + "Unit", "\u00B5m");
        }
    }
    for (std::int64_t c = 0; c < shape.c; ++c) {
        const pugi::xml_node channel = pixels.append_child("Channel");
        setAttribute(channel, "ID", "Channel:0:" + std::to_string(c));
        setAttribute(channel, "SamplesPerPixel", "1");
        if (!info.channelNames.empty()) {
            setAttribute(channel, "Name", xmlText(info.channelNames[c]));
        }
        if (!info.channelColours.empty() && info.channelColours[c]) {
            const auto [red, green, blue] = *info.channelColours[c];
            const std::uint32_t rgba = std::uint32_t{red} << 24 | green << 16 | blue << 8 | 0xFF;
            setAttribute(channel, "Color", std::to_string(static_cast<std::int32_t>(rgba)));
        }
    }
    const pugi::xml_node data = pixels.append_child("TiffData");
    setAttribute(data, "IFD", "0");
    setAttribute(data, "PlaneCount", std::to_string(shape.t * shape.c * shape.space[kZ]));
}

}  // namespace

std::string omeDescription(const VolumeInfo& info, const std::string& provenance) {
    const std::string schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
    const std::string annotationId = "Annotation:0";
    pugi::xml_document document;
    const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
    setAttribute(declaration, "version", "1.0");
    setAttribute(declaration, "encoding", "UTF-8");
    pugi::xml_node root = document.append_child("OME");
    setAttribute(root, "xmlns", schema);
    setAttribute(root, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
    setAttribute(root, "xsi:schemaLocation", schema + " " + schema + "/ome.xsd");
    setAttribute(root, "Creator", "Voxkiln " VOXKILN_VERSION);

    pugi::xml_node image = root.append_child("Image");
    setAttribute(image, "ID", "Image:0");
    describePixels(image.append_child("Pixels"), info);
    setAttribute(image.append_child("AnnotationRef"), "ID", annotationId);

    pugi::xml_node annotation = root.append_child("StructuredAnnotations").append_child("CommentAnnotation");
    setAttribute(annotation, "ID", annotationId);
    setAttribute(annotation, "Namespace", kOmeProvenanceNamespace);
    annotation.append_child("Value").text() = provenance.c_str();

    std::ostringstream text;
    document.save(text, "", pugi::format_raw, pugi::encoding_utf8);
    return text.str();
}

}  // namespace voxkiln
