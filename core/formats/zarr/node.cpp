#include "core/formats/zarr/node.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/file_source.h"
#include "core/formats/records.h"
#include "core/store/glob.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestMetadata = 64 << 20;

/// Null if there is no such file.
JsonValue readMetadata(const fs::path& file, const KeyedStore* store) {
    std::string text;
    if (store != nullptr) {
        const std::optional<std::vector<std::byte>> bytes =
            store->read(file, {FilePart::Whole, kLargestMetadata});
        if (!bytes) {
            return {};
        }
        text = decodeText(asCharacters(*bytes), file);
    } else if (std::error_code ignored;
               fs::symlink_status(file, ignored).type() == fs::file_type::not_found) {
        return {};
    } else {
        text = readTextFile(file, kLargestMetadata);
    }
    JsonValue metadata = parseJson(text);
    if (!metadata.is_object()) {
        throw cannotRead(file, "it is damaged or cut short, and not the JSON that Zarr needs; copy it again");
    }
    return metadata;
}

}  // namespace

std::optional<StoreNode> StoreNode::find(const fs::path& folder,
                                         const std::shared_ptr<const KeyedStore>& store) {
    // Which of the names is there must be tried out, and some servers refuse what they lack.
    const auto tryName = [&](const char* name) {
        try {
            return readMetadata(folder / name, store.get());
        } catch (const RefusedByServer&) {
            return JsonValue();
        }
    };
    if (const JsonValue metadata = tryName("zarr.json"); !metadata.is_null()) {
        if (memberOf(metadata, "zarr_format") != 3) {
            throw cannotRead(folder, "it is in a version of Zarr other than 2 and 3");
        }
        const bool isArray = textMember(metadata, "node_type") == "array";
        return StoreNode{folder,
                         folder / "zarr.json",
                         3,
                         isArray ? metadata : JsonValue(),
                         memberOf(metadata, "attributes"),
                         store};
    }
    StoreNode node{folder, folder / ".zarray", 2, tryName(".zarray"), tryName(".zattrs"), store};
    if (node.array.is_null()) {
        node.file = folder / ".zgroup";
        if (node.ome("multiscales").is_null() && tryName(".zgroup").is_null()) {
            return std::nullopt;
        }
    }
    return node;
}

StoreNode StoreNode::require(const fs::path& folder, const std::shared_ptr<const KeyedStore>& store) {
    if (std::optional<StoreNode> node = find(folder, store)) {
        return std::move(*node);
    }
    if (store) {
        readMetadata(folder / "zarr.json", store.get());  // tells of a refusal
        throw cannotRead(
            folder,
            "there is no Zarr group or array there, and no other format opens from the web or from a ZIP");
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
    if (store) {
        const fs::path relative = pathFromUtf8(path).lexically_normal();
        if (relative.empty() || isFullPath(path) ||
            path.find_first_of(std::string_view(":\\\0", 3)) != std::string::npos ||
            *relative.begin() == "..") {
            throw cannotRead(file, "it names " + quote(path) + ", which lies outside it and is never read");
        }
        return folder / relative;
    }
    if (isFullPath(path) && reach == Reach::OwnFolder) {
        throw outsideFolder(file, path);
    }
    return fileNamedBy(file, path, reach);
}

std::vector<std::string> StoreNode::childNames() const {
    constexpr std::size_t kMostCounted = 1000;
    std::vector<std::string> names;
    if (store) {
        const std::optional<std::vector<std::string>> listed = store->foldersIn(folder);
        while (!listed && array.is_null() && names.size() < kMostCounted &&
               find(folder / std::to_string(names.size()), store)) {
            names.push_back(std::to_string(names.size()));
        }
        return listed.value_or(names);
    }
    for (const fs::path& entry : listFolder(folder)) {
        if (std::error_code ignored; fs::is_directory(entry, ignored)) {
            names.push_back(pathToUtf8(entry.filename()));
        }
    }
    return names;
}

}  // namespace voxkiln::zarr
