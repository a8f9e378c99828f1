#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace voxkiln {

// The namespaces of the comment annotations that hold our provenance and our note.
inline constexpr const char* kOmeProvenanceNamespace = "voxkiln/provenance";
inline constexpr const char* kOmeNoteNamespace = "voxkiln/stack";
/// The schema's word for a length in no known unit.
inline constexpr const char* kOmeUnknownUnit = "reference frame";

/// OME-XML, from a TIFF's description or from a companion file.
class OmeDocument {
public:
    using Element = pugi::xml_node;

    static bool recognises(std::string_view text);
    /// Throws FileError, which names `path`, if the text is not well formed.
    OmeDocument(std::filesystem::path path, std::string_view text);
    /// Reads either kind of file.
    static OmeDocument load(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return path_; }
    Element root() const { return child(document_, "OME"); }
    std::vector<Element> images() const { return children(root(), "Image"); }

    /// The Modulo element of that annotation, if it has one.
    Element moduloWithId(const std::string& id) const;

    // Some writers give every element a namespace prefix, which these two ignore.
    static std::vector<Element> children(const Element& parent, std::string_view name);
    static Element child(const Element& parent, std::string_view name);
    /// Throws FileError unless the attribute is absent or a count.
    std::int64_t count(const Element& element, const char* name, std::int64_t fallback) const;

private:
    std::filesystem::path path_;
    pugi::xml_document document_;
    mutable std::optional<std::map<std::string, Element>> modulos_;
};

}  // namespace voxkiln
