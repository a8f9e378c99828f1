#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/base/text.h"
#include "core/formats/acquisition/stated_grid.h"
#include "core/formats/file_source.h"
#include "core/formats/tiff/descriptions.h"
#include "core/formats/tiff/ome_document.h"

namespace voxkiln {
namespace {

/// Of more planes, only those that give the place and the times get an element: every reader parses them all.
constexpr std::int64_t kMostDescribedPlanes = 10'000;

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

void setQuantity(pugi::xml_node element, const std::string& name, double value, const char* unit) {
    setAttribute(element, name, formatNumber(value));
    setAttribute(element, name + "Unit", unit);
}

/// OME-XML has some optics only for the whole image.
template <class Value>
std::optional<Value> sharedByChannels(const VolumeInfo& info, std::optional<Value> Optics::*member) {
    const std::optional<Value> first = info.optics[0].*member;
    const bool isShared =
        std::ranges::all_of(info.optics.list(1), [&](const Optics& each) { return each.*member == first; });
    return isShared ? first : std::nullopt;
}

/// A position has a unit of its own here, and each plane its own height.
StatedGrid omeGridOf(const VolumeInfo& info) {
    StatedGrid grid = StatedGrid::of(info);
    for (const Axis axis : kAxes) {
        if (const std::optional<double> origin = info.origin()[axis]; origin && !info.spacing[axis]) {
            grid.axes[axis] = {{}, *origin, true};
        }
    }
    const Placement toWorld = info.toWorld();
    if (StatedGrid::Along& z = grid.axes[kZ]; z.step && std::abs(toWorld.direction()[kZ][kZ]) > 1 - 1e-9) {
        z.origin = toWorld.rows[kZ][3];
        z.step = info.shape.space[kZ] > 1 ? std::copysign(*z.step, toWorld.rows[kZ][kZ]) : z.step;
    }
    return grid;
}

const char* omeUnitOf(const StatedGrid::Along& along) {
    return along.isInMicrometres ? "\u00B5m" : along.step ? kOmeUnknownUnit : "pixel";
}

const char* omeModeOf(Modality modality) {
    switch (modality) {
        case Modality::Widefield: return "WideField";
        case Modality::Confocal: return "LaserScanningConfocalMicroscopy";
        case Modality::SpinningDisk: return "SpinningDiskConfocal";
        case Modality::LightSheet: return "SPIM";
        case Modality::Multiphoton: return "MultiPhotonMicroscopy";
    }
    return "Other";
}

void describeChannel(pugi::xml_node channel, const VolumeInfo& info, std::int64_t c) {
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
    const Optics& optics = info.optics[c];
    if (optics.modality) {
        setAttribute(channel, "AcquisitionMode", omeModeOf(*optics.modality));
    }
    for (const auto& [name, micrometres] :
         {std::pair("ExcitationWavelength", optics.excitation), {"EmissionWavelength", optics.emission}}) {
        if (micrometres) {
            // Without the rounding error of the product.
            setAttribute(channel, name, formatNumber(*micrometres * 1000, 15));
            setAttribute(channel, name + std::string("Unit"), "nm");
        }
    }
}

void describePlane(pugi::xml_node plane, const VolumeInfo& info, const StatedGrid& grid, Frame frame,
                   std::int64_t z) {
    setAttribute(plane, "TheZ", std::to_string(z));
    setAttribute(plane, "TheT", std::to_string(frame.t));
    setAttribute(plane, "TheC", std::to_string(frame.c));
    if (info.timing.isKnown()) {
        setQuantity(plane, "DeltaT", info.timing.secondsAt(frame.t), "s");
    }
    for (const Axis axis : {kX, kY, kZ}) {
        const StatedGrid::Along& along = grid.axes[axis];
        const std::int64_t index = axis == kZ ? z : 0;
        const bool isKnown = along.step || (along.isInMicrometres ? index == 0 : along.origin != 0);
        if (info.hasPlace() && isKnown) {
            setQuantity(plane, std::string("Position") + "ZYX"[axis],
                        along.origin + along.step.value_or(1) * static_cast<double>(index), omeUnitOf(along));
        }
    }
}

void describePlanes(pugi::xml_node pixels, const VolumeInfo& info, const StatedGrid& grid) {
    const bool hasTimes = !info.timing.stamps.empty() || info.timing.start != 0;
    if (!hasTimes && !info.hasPlace()) {
        return;
    }
    const Box whole = Box::of(info.shape);
    const std::int64_t depth = info.shape.space[kZ];
    const bool areFew = whole.frameCount() * depth <= kMostDescribedPlanes;
    for (std::int64_t number = 0; number < whole.frameCount(); ++number) {
        const Frame frame = whole.frame(number);
        for (std::int64_t z = 0; z < depth; ++z) {
            const bool isStamp = z == 0 && frame.c == 0 && !info.timing.stamps.empty();
            if (areFew || isStamp || (number == 0 && (z == 0 || z == depth - 1))) {
                describePlane(pixels.append_child("Plane"), info, grid, frame, z);
            }
        }
    }
}

void describeObjective(pugi::xml_node image, const VolumeInfo& info) {
    const std::optional<double> na = sharedByChannels(info, &Optics::na);
    const std::optional<double> index = sharedByChannels(info, &Optics::immersionIndex);
    if (!na && !index) {
        return;
    }
    pugi::xml_node instrument = image.parent().insert_child_before("Instrument", image);
    const pugi::xml_node objective = instrument.append_child("Objective");
    for (const pugi::xml_node& element : {instrument, image.append_child("InstrumentRef")}) {
        setAttribute(element, "ID", "Instrument:0");
    }
    const pugi::xml_node settings = image.append_child("ObjectiveSettings");
    for (const pugi::xml_node& element : {objective, settings}) {
        setAttribute(element, "ID", "Objective:0:0");
    }
    if (na) {
        setAttribute(objective, "LensNA", formatNumber(*na));
    }
    if (index) {
        setAttribute(settings, "RefractiveIndex", formatNumber(*index));
    }
}

void addComment(pugi::xml_node image, pugi::xml_node annotations, const char* space,
                const std::string& text) {
    const std::string id =
        "Annotation:" + std::to_string(std::distance(annotations.begin(), annotations.end()));
    setAttribute(image.append_child("AnnotationRef"), "ID", id);
    pugi::xml_node annotation = annotations.append_child("CommentAnnotation");
    setAttribute(annotation, "ID", id);
    setAttribute(annotation, "Namespace", space);
    annotation.append_child("Value").text() = text.c_str();
}

void describePixels(pugi::xml_node pixels, const VolumeInfo& info, const StatedGrid& grid) {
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
    if (const std::optional<int> bits = sharedByChannels(info, &Optics::significantBits)) {
        setAttribute(pixels, "SignificantBits", std::to_string(*bits));
    }
    for (const Axis axis : {kX, kY, kZ}) {
        if (const StatedGrid::Along& along = grid.axes[axis]; along.step) {
            setQuantity(pixels, std::string("PhysicalSize") + "ZYX"[axis], std::abs(*along.step),
                        omeUnitOf(along));
        }
    }
    if (info.timing.interval) {
        setQuantity(pixels, "TimeIncrement", *info.timing.interval, "s");
    }
    for (std::int64_t c = 0; c < shape.c; ++c) {
        describeChannel(pixels.append_child("Channel"), info, c);
    }
    const pugi::xml_node data = pixels.append_child("TiffData");
    setAttribute(data, "IFD", "0");
    setAttribute(data, "PlaneCount", std::to_string(shape.t * shape.c * shape.space[kZ]));
    describePlanes(pixels, info, grid);
}

}  // namespace

std::string omeDescription(const VolumeInfo& info, const std::string& provenance) {
    const std::string schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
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
    describeObjective(image, info);
    const StatedGrid grid = omeGridOf(info);
    describePixels(image.append_child("Pixels"), info, grid);

    const pugi::xml_node annotations = root.append_child("StructuredAnnotations");
    addComment(image, annotations, kOmeProvenanceNamespace, provenance);
    if (const std::string note = grid.noteFor(info); !note.empty()) {
        addComment(image, annotations, kOmeNoteNamespace, note);
    }

    std::ostringstream text;
    document.save(text, "", pugi::format_raw, pugi::encoding_utf8);
    return text.str();
}

}  // namespace voxkiln
