// Leica keeps a tree of elements in XML, and the voxels of each in a block of memory. A LIF holds all of
// that, a LOF one element, and an XLEF names further files that do.
#pragma once

#include <pugixml.hpp>

#include "core/formats/file_source.h"
#include "core/formats/open.h"

namespace voxkiln {

struct LeicaBlock {
    std::filesystem::path file;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

struct LeicaImage {
    std::string name;
    std::filesystem::path file;  ///< that describes it
    pugi::xml_node element;
    std::shared_ptr<const pugi::xml_document> document;  ///< owns the element
    std::optional<LeicaBlock> block;                     ///< unset if that file does not have it
};

struct LeicaContainer {
    std::vector<LeicaImage> images;
    std::vector<std::filesystem::path> otherFiles;

    static LeicaContainer read(const std::filesystem::path& path, Reach reach);
};

/// The file that the attribute File of `reference` names.
std::filesystem::path leicaFileNamedBy(const std::filesystem::path& referrer, const pugi::xml_node& reference,
                                       Reach reach);

}  // namespace voxkiln
