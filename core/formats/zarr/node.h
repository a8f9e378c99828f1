#pragma once

#include <filesystem>
#include <optional>

#include "core/formats/json.h"
#include "core/formats/open.h"
#include "core/formats/zarr/keyed_store.h"

namespace voxkiln::zarr {

/// The metadata of a group or an array, in either version of Zarr.
struct StoreNode {
    std::filesystem::path folder;
    std::filesystem::path file;  ///< the one that makes the folder a node
    int version = 2;
    JsonValue array;  ///< null for a group
    JsonValue attributes;
    std::shared_ptr<const KeyedStore> store;  ///< null for a folder on disk

    /// Nothing if the folder has no such metadata. Throws FileError if that is damaged.
    static std::optional<StoreNode> find(const std::filesystem::path& folder,
                                         const std::shared_ptr<const KeyedStore>& store);
    /// For a node that other metadata promises.
    static StoreNode require(const std::filesystem::path& folder,
                             const std::shared_ptr<const KeyedStore>& store);

    /// An attribute of OME-Zarr, which from version 0.5 keeps them under "ome". Null if there is none.
    const JsonValue& ome(const std::string& key) const;
    /// The folder that a path in this node's metadata names. Throws OutsideFolderError if it leaves the node
    /// and may not.
    std::filesystem::path child(const std::string& path, Reach reach) const;
    /// Its folders, in natural order. Of a store that cannot list them, those that count up from 0.
    std::vector<std::string> childNames() const;
};

}  // namespace voxkiln::zarr
