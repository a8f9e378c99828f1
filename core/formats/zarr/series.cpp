#include "core/formats/zarr/series.h"

#include <algorithm>
#include <queue>
#include <set>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/store/paths.h"

namespace voxkiln::zarr {
namespace {

namespace fs = std::filesystem;

/// Metadata lists children as texts, or as objects with a path.
std::vector<std::string> listedPaths(const JsonValue& list) {
    std::vector<std::string> paths;
    for (const JsonValue& entry : list) {
        paths.push_back(entry.is_string() ? entry.get<std::string>() : textMember(entry, "path"));
    }
    return paths;
}

/// Nothing if the group does not say what it holds.
std::optional<std::vector<std::string>> promisedChildren(const StoreNode& group) {
    if (group.ome("plate").is_object()) {
        return listedPaths(memberOf(group.ome("plate"), "wells"));
    }
    if (group.ome("well").is_object()) {
        return listedPaths(memberOf(group.ome("well"), "images"));
    }
    if (group.ome("labels").is_array()) {
        return listedPaths(group.ome("labels"));
    }
    if (group.ome("bioformats2raw.layout").is_null()) {
        return std::nullopt;
    }
    if (const auto index = StoreNode::find(group.folder / "OME", group.store);
        index && index->ome("series").is_array()) {
        return listedPaths(index->ome("series"));
    }
    std::vector<std::string> numbered = group.childNames();
    std::erase_if(numbered, [](const std::string& name) { return !parseInteger(name); });
    return numbered;
}

class SeriesFinder {
public:
    SeriesFinder(const StoreNode& root, Reach reach) : root_(root.folder), reach_(reach) {
        visit(root);
        for (; !labels_.empty(); labels_.pop()) {
            if (const auto labels = StoreNode::find(labels_.front(), root.store)) {
                visit(*labels);
            }
        }
    }

    std::vector<StoredSeries> take() { return std::move(series_); }

private:
    void add(const fs::path& folder, const std::string& title = "", std::size_t multiscale = 0) {
        std::string name = folder == root_ ? "" : pathToUtf8(folder.lexically_relative(root_));
        std::ranges::replace(name, '\\', '/');
        if (!title.empty() && title != "/" && !name.ends_with(title) && !title.ends_with("/" + name)) {
            name = name.empty() ? title : name + " (" + title + ")";
        }
        series_.push_back({name.empty() ? "image" : name, folder, multiscale});
    }

    void visit(const StoreNode& node) {
        if (!seen_.insert(realForm(node.folder)).second) {
            return;  // a link may lead in a circle
        }
        if (!node.array.is_null()) {
            // Arrays of one dimension hold coordinates and the like.
            if (node.folder == root_ || listMember(node.array, "shape").size() > 1) {
                add(node.folder);
            }
        } else if (const JsonValue& images = node.ome("multiscales"); images.is_array() && !images.empty()) {
            for (std::size_t index = 0; index < images.size(); ++index) {
                add(node.folder, textMember(images[index], "name"), index);
            }
            labels_.push(node.folder / "labels");
        } else {
            visitChildren(node);
        }
    }

    void visitChildren(const StoreNode& group) {
        const std::optional<std::vector<std::string>> promised = promisedChildren(group);
        for (const std::string& name : promised ? *promised : group.childNames()) {
            const fs::path folder = promised ? group.child(name, reach_) : group.folder / pathFromUtf8(name);
            if (!tried_.insert(withoutTrailingSlash(folder)).second) {
                continue;
            }
            if (++nodes_ > kMostNodesFetched && group.store && group.store->lanes() > 1) {
                throw cannotRead(root_, "it lists more than " + std::to_string(kMostNodesFetched) +
                                            " groups; give the address of one well or image in it");
            }
            if (const auto child = StoreNode::find(folder, group.store)) {
                visit(*child);
            } else if (promised) {
                add(folder);  // it keeps its number, and is an error for whoever opens it
            }
        }
    }

    /// Each takes a few requests, one after another.
    static constexpr int kMostNodesFetched = 1000;

    int nodes_ = 0;
    fs::path root_;
    Reach reach_;
    std::set<fs::path> seen_;
    std::set<fs::path> tried_;  ///< as listed, so that one that is listed often is parsed once
    std::queue<fs::path> labels_;
    std::vector<StoredSeries> series_;
};

}  // namespace

std::vector<StoredSeries> listSeries(const StoreNode& root, Reach reach) {
    return SeriesFinder(root, reach).take();
}

}  // namespace voxkiln::zarr
