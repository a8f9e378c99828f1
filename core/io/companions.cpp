#include "core/io/companions.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/io/file_source.h"

namespace voxkiln {

namespace fs = std::filesystem;

fs::path fileNamedBy(const fs::path& referrer, std::string_view name) {
    std::string text(name);
    std::ranges::replace(text, '\\', '/');
    if (isFullPath(text)) {
        text.erase(0, text.find_last_of("/:") + 1);
    }
    const fs::path relative = pathFromUtf8(text).lexically_normal();
    if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") {
        throw cannotRead(referrer, "it names " + quote(name) +
                                       ", which lies outside its folder; keep the files of a stack together");
    }
    return referrer.parent_path() / relative;
}

bool isFullPath(std::string_view name) {
    return name.find_first_of("/\\") == 0 || (name.find(':') == 1 && name.find_first_of("/\\") == 2);
}

}  // namespace voxkiln
