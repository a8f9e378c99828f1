#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "core/formats/tiff/ome_document.h"
#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// Finds the files that the TiffData elements of a document point into, even if they have been renamed.
class OmeFiles {
public:
    /// `opened` is the TIFF that the user named, or null for a companion file.
    OmeFiles(const OmeDocument& document, const TiffFile* opened, Reach reach);

    bool several() const { return references_ > 1; }
    /// Whether the element points into the opened TIFF.
    bool isOpened(const OmeDocument::Element& data);
    /// The pages of the element's file, which is added to the stack's. Throws FileError if it is missing.
    const std::vector<TiffPage>& pagesOf(const OmeDocument::Element& data, TiffStack& stack);

private:
    struct Reference {
        std::string uuid;
        std::string name;

        static Reference of(const OmeDocument::Element& data);
        bool empty() const { return uuid.empty() && name.empty(); }
        bool operator<(const Reference& other) const {
            return std::tie(uuid, name) < std::tie(other.uuid, other.name);
        }
    };

    struct Location {
        std::filesystem::path path;  ///< empty if the file is missing
        bool doubtful = false;       ///< no file has the UUID
    };

    std::vector<TiffPage> addFile(const Reference& reference, const Location& location, TiffStack& stack);
    const Location& locate(const Reference& reference);
    Location search(const Reference& reference);

    const OmeDocument& document_;
    const TiffFile* opened_;
    Reach reach_;
    std::string openedUuid_;
    std::size_t references_ = 0;
    std::map<Reference, Location> locations_;
    /// By file and not by reference: some writers give each plane a UUID of its own.
    std::map<std::filesystem::path, std::vector<TiffPage>> pages_;
    std::optional<std::map<std::string, std::filesystem::path>> folderByUuid_;
};

}  // namespace voxkiln
