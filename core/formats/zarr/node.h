#pragma once

#include <filesystem>
#include <optional>

#include "core/formats/json.h"
#include "core/formats/open.h"

namespace voxkiln::zarr {

/// The metadata of a group or an array, in either version of Zarr.
struct StoreNode {
    std::filesystem::path folder;
    std::filesystem::path file;  ///< the one that makes the folder a node
    int version = 2;
    JsonValue array;  ///< null for a group
    JsonValue attributes;

    /// Nothing if the folder has no such metadata. Throws FileError if that is damaged.
    static std::optional<StoreNode> find(const std::filesystem::path& folder);
    /// For a node that other metadata promises.
    static StoreNode require(const std::filesystem::path& folder);

    /// An attribute of OME-Zarr, which from version 0.5 keeps them under "ome". Null if there is none.
    const JsonValue& ome(const std::string& key) const;
    /// The folder that a path in this node's metadata names. Throws OutsideFolderError if it leaves the node
    /// and may not.
    std::filesystem::path child(const std::string& path, Reach reach) const;
};

/// The folders in `folder`, in natural order.
std::vector<std::string> childNames(const std::filesystem::path& folder);

}  // namespace voxkiln::zarr
