#include "core/formats/zarr/node.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/file_source.h"
#include "core/store/glob.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestMetadata = 64 << 20;

/// Null if there is no such file.
JsonValue readMetadata(const fs::path& file) {
    std::error_code ignored;
    if (fs::symlink_status(file, ignored).type() == fs::file_type::not_found) {
        return {};
    }
    JsonValue metadata = parseJson(readTextFile(file, kLargestMetadata));
    if (!metadata.is_object()) {
        throw cannotRead(file, "it is damaged or cut short, and not the JSON that Zarr needs; copy it again");
    }
    return metadata;
}

}  // namespace

std::optional<StoreNode> StoreNode::find(const fs::path& folder) {
    if (const JsonValue metadata = readMetadata(folder / "zarr.json"); !metadata.is_null()) {
        if (memberOf(metadata, "zarr_format") != 3) {
            throw cannotRead(folder, "it is in a version of Zarr other than 2 and 3");
        }
        const bool isArray = textMember(metadata, "node_type") == "array";
        return StoreNode{folder, folder / "zarr.json", 3, isArray ? metadata : JsonValue(),
                         memberOf(metadata, "attributes")};
    }
    StoreNode node{folder, folder / ".zarray", 2, readMetadata(folder / ".zarray"),
                   readMetadata(folder / ".zattrs")};
    if (node.array.is_null()) {
        node.file = folder / ".zgroup";
        if (readMetadata(node.file).is_null() && node.ome("multiscales").is_null()) {
            return std::nullopt;
        }
    }
    return node;
}

StoreNode StoreNode::require(const fs::path& folder) {
    if (std::optional<StoreNode> node = find(folder)) {
        return std::move(*node);
    }
    std::error_code ignored;
    throw cannotRead(folder, fs::is_directory(folder, ignored)
                                 ? "it lacks its Zarr metadata (zarr.json, .zgroup or .zarray); copy the "
                                   "store again, with its hidden files"
                                 : "the store lists it, but it is missing; copy the store again");
}

const JsonValue& StoreNode::ome(const std::string& key) const {
    const JsonValue& nested = memberOf(memberOf(attributes, "ome"), key);
    return nested.is_null() ? memberOf(attributes, key) : nested;
}

fs::path StoreNode::child(const std::string& path, Reach reach) const {
    if (isFullPath(path) && reach == Reach::OwnFolder) {
        throw outsideFolder(file, path);
    }
    return fileNamedBy(file, path, reach);
}

std::vector<std::string> childNames(const fs::path& folder) {
    std::vector<std::string> names;
    for (const fs::path& entry : listFolder(folder)) {
        if (std::error_code ignored; fs::is_directory(entry, ignored)) {
            names.push_back(pathToUtf8(entry.filename()));
        }
    }
    return names;
}

}  // namespace voxkiln::zarr
