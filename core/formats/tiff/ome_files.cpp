#include "core/formats/tiff/ome_files.h"

#include <tiff.h>

#include <set>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/tiff/tiff.h"
#include "core/store/glob.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Every file of a set may hold all of its metadata, so only the start is read. Empty if it has none.
std::string omeUuidOf(const fs::path& path) {
    constexpr std::uint64_t kEnoughForTheRoot = 4096;
    try {
        const TiffBytes file(path);
        pugi::xml_document start;  // keeps the elements that came before the cut
        start.load_string(TiffDirectory(file, file.firstDirectory())
                              .text(TIFFTAG_IMAGEDESCRIPTION, kEnoughForTheRoot)
                              .c_str());
        return std::string(trim(OmeDocument::child(start, "OME").attribute("UUID").value()));
    } catch (const FileError&) {
        return {};
    }
}

}  // namespace

OmeFiles::Reference OmeFiles::Reference::of(const OmeDocument::Element& data) {
    const OmeDocument::Element uuid = OmeDocument::child(data, "UUID");
    return {std::string(trim(uuid.child_value())), uuid.attribute("FileName").value()};
}

OmeFiles::OmeFiles(const OmeDocument& document, const TiffFile* opened, Reach reach)
    : document_(document),
      opened_(opened),
      reach_(reach),
      openedUuid_(opened != nullptr ? omeUuidOf(opened->path()) : "") {
    std::set<Reference> all;
    for (const OmeDocument::Element& image : document.images()) {
        for (const auto& data : OmeDocument::children(OmeDocument::child(image, "Pixels"), "TiffData")) {
            all.insert(Reference::of(data));
        }
    }
    references_ = all.size();
}

bool OmeFiles::isOpened(const OmeDocument::Element& data) {
    if (opened_ == nullptr) {
        return false;
    }
    const Reference reference = Reference::of(data);
    const bool holdsDocument = opened_->path() == document_.path();
    if (reference.empty()) {
        return holdsDocument || !several();
    }
    if (holdsDocument && !several()) {
        // Whatever the name, unless its UUID proves that the planes are in another file.
        const bool foreign = !openedUuid_.empty() && !reference.uuid.empty() && reference.uuid != openedUuid_;
        return !foreign || locate(reference).doubtful;
    }
    // Only likely ones are looked for: a plate has thousands of files, and one series needs few of them.
    const bool likely = reference.name.ends_with(pathToUtf8(opened_->path().filename())) ||
                        (!openedUuid_.empty() && reference.uuid == openedUuid_);
    return likely && locate(reference).path.filename() == opened_->path().filename();
}

const std::vector<TiffPage>& OmeFiles::pagesOf(const OmeDocument::Element& data, TiffStack& stack) {
    const Reference reference = Reference::of(data);
    const Location location = isOpened(data) ? Location{opened_->path()} : locate(reference);
    std::vector<TiffPage>& pages = pages_[location.path];
    if (pages.empty()) {
        pages = addFile(reference, location, stack);
    }
    return pages;
}

std::vector<TiffPage> OmeFiles::addFile(const Reference& reference, const Location& location,
                                        TiffStack& stack) {
    if (location.path.empty() && isFullPath(reference.name) && reach_ == Reach::OwnFolder) {
        throw outsideFolder(document_.path(), reference.name);
    }
    if (location.path.empty()) {
        throw cannotRead(document_.path(),
                         reference.empty()
                             ? "its OME metadata names no TIFF that holds the planes"
                             : "its stack goes on in " +
                                   quote(reference.name.empty() ? reference.uuid : reference.name) +
                                   ", which is missing; put all its files in one folder");
    }
    // Once is enough: some writers give all files one UUID.
    if (location.doubtful && stack.contents.notices.empty()) {
        stack.contents.notices.push_back(
            quote(reference.name) +
            " has another UUID than the metadata gives, so it may belong to another data set.");
    }
    stack.contents.stamps.note(location.path);
    const bool here = opened_ != nullptr && location.path == opened_->path();
    std::optional<TiffFile> other;
    std::vector<TiffPage> pages = here ? opened_->pages() : other.emplace(location.path, reach_).pages();
    for (TiffPage& page : pages) {
        page.file = static_cast<std::uint32_t>(stack.files.size());
    }
    stack.files.push_back(location.path);
    return pages;
}

const OmeFiles::Location& OmeFiles::locate(const Reference& reference) {
    const auto known = locations_.find(reference);
    return (known != locations_.end() ? known : locations_.emplace(reference, search(reference)).first)
        ->second;
}

OmeFiles::Location OmeFiles::search(const Reference& reference) {
    if (reference.empty()) {
        return {hasTiffExtension(document_.path()) ? document_.path() : fs::path()};
    }
    const fs::path named =
        reference.name.empty() ? fs::path() : fileNamedBy(document_.path(), reference.name, reach_);
    std::error_code ignored;
    const bool exists = fs::is_regular_file(named, ignored);
    const std::string uuid = exists ? omeUuidOf(named) : "";
    if (exists && (uuid.empty() || reference.uuid.empty() || uuid == reference.uuid)) {
        return {named};
    }

    if (!folderByUuid_) {
        folderByUuid_.emplace();
        for (const fs::path& other : listFolder(document_.path().parent_path())) {
            if (hasTiffExtension(other)) {
                folderByUuid_->emplace(omeUuidOf(other), other);
            }
        }
        folderByUuid_->erase("");
    }
    if (const auto renamed = folderByUuid_->find(reference.uuid); renamed != folderByUuid_->end()) {
        return {renamed->second};
    }
    return {exists ? named : fs::path(), true};
}

}  // namespace voxkiln
