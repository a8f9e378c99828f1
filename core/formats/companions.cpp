#include "core/formats/companions.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

bool leavesByLink(const fs::path& referrer, const fs::path& relative) {
    std::error_code ignored;
    const fs::path folder = referrer.has_parent_path() ? referrer.parent_path() : ".";
    fs::path file = folder;
    bool linked = false;
    for (const fs::path& part : relative) {
        file /= part;
        linked = linked || fs::is_symlink(file, ignored);
    }
    // Workflow managers link each file of a set into a folder for the job, so the set's real folder counts
    // too.
    return linked && fs::exists(file, ignored) && !isInside(file, folder) &&
           !isInside(file, realForm(referrer).parent_path());
}

}  // namespace

fs::path fileNamedBy(const fs::path& referrer, std::string_view name, Reach reach) {
    std::string text = validUtf8(name);
    std::ranges::replace(text, '\\', '/');
    if (isFullPath(text)) {
        if (std::error_code ignored; reach == Reach::Anywhere && fs::exists(pathFromUtf8(text), ignored)) {
            return pathFromUtf8(text);
        }
        text.erase(0, text.find_last_of("/:") + 1);
    }
    const fs::path relative = pathFromUtf8(text).lexically_normal();
    // The system would stop reading the name at a zero.
    if (relative.empty() || relative.has_root_path() || text.find('\0') != std::string::npos) {
        throw cannotRead(referrer, "it names " + quote(name) + ", which cannot be a file");
    }
    if (reach == Reach::OwnFolder && (*relative.begin() == ".." || leavesByLink(referrer, relative))) {
        throw outsideFolder(referrer, name);
    }
    return referrer.parent_path() / relative;
}

OutsideFolderError outsideFolder(const fs::path& referrer, std::string_view name) {
    const FileError error =
        cannotRead(referrer, "it names " + quote(name) + ", which is or links to a file outside its folder");
    return OutsideFolderError{error.problem().cause, Remedy::AllowOutsideFiles,
                              "keep the files of a stack together"};
}

fs::path existingFileNamedBy(const fs::path& referrer, std::string_view name, Reach reach) {
    fs::path file = fileNamedBy(referrer, name, reach);
    if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
        return file;
    }
    // Whether it is at the full path is not looked up: on Windows even that could log in to a server.
    if (isFullPath(name) && reach == Reach::OwnFolder) {
        throw outsideFolder(referrer, name);
    }
    throw cannotRead(referrer, "it names " + quote(name) + ", which is missing; put that file beside it");
}

bool isFullPath(std::string_view name) {
    return name.find_first_of("/\\") == 0 || (name.find(':') == 1 && name.find_first_of("/\\") == 2);
}

}  // namespace voxkiln
