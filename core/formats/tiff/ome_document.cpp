#include "core/formats/tiff/ome_document.h"

#include <tiff.h>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/limits.h"
#include "core/formats/tiff/directory.h"
#include "core/formats/tiff/tiff.h"

namespace voxkiln {
namespace {

bool hasLocalName(const pugi::xml_node& element, std::string_view name) {
    const std::string_view full = element.name();
    return full.substr(full.find(':') + 1) == name;
}

}  // namespace

bool OmeDocument::recognises(std::string_view text) {
    return trim(text).starts_with('<') &&
           (text.find("<OME") != std::string::npos || text.find(":OME") != std::string::npos);
}

OmeDocument::OmeDocument(std::filesystem::path path, std::string_view text) : path_(std::move(path)) {
    text = trim(text);
    const pugi::xml_parse_result parsed =
        document_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed) {
        throw cannotRead(path_, std::string("its OME metadata is damaged (") + parsed.description() + ")");
    }
}

OmeDocument OmeDocument::load(const std::filesystem::path& path) {
    if (!hasTiffExtension(path)) {
        return {path, readTextFile(path, kLargestMetadataBlock)};
    }
    const TiffBytes file(path);
    return {path, TiffDirectory(file, file.firstDirectory()).text(TIFFTAG_IMAGEDESCRIPTION)};
}

std::vector<OmeDocument::Element> OmeDocument::children(const Element& parent, std::string_view name) {
    std::vector<Element> found;
    for (const Element& element : parent.children()) {
        if (hasLocalName(element, name)) {
            found.push_back(element);
        }
    }
    return found;
}

OmeDocument::Element OmeDocument::child(const Element& parent, std::string_view name) {
    return parent.find_child([&](const Element& element) { return hasLocalName(element, name); });
}

OmeDocument::Element OmeDocument::moduloWithId(const std::string& id) const {
    if (!modulos_) {
        modulos_.emplace();
        for (const Element& annotation : children(child(root(), "StructuredAnnotations"), "XMLAnnotation")) {
            modulos_->emplace(annotation.attribute("ID").value(),
                              child(child(annotation, "Value"), "Modulo"));
        }
    }
    return modulos_->contains(id) ? modulos_->at(id) : Element();
}

std::int64_t OmeDocument::count(const Element& element, const char* name, std::int64_t fallback) const {
    const pugi::xml_attribute attribute = element.attribute(name);
    const std::optional<std::int64_t> number = attribute.empty() ? fallback : parseInteger(attribute.value());
    if (!number || *number < 0 || *number > kLongestAxis) {
        throw cannotRead(path_, std::string("its OME metadata has ") + name + "=" + quote(attribute.value()));
    }
    return *number;
}

}  // namespace voxkiln
