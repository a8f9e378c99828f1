#include "core/store/file_stamps.h"

#include "core/base/files.h"
#include "core/base/path_forms.h"
#include "core/base/platform_disk.h"
#include "core/base/text.h"
#include "core/store/paths.h"

namespace voxkiln {

namespace fs = std::filesystem;

std::optional<FileStamp> FileStamp::of(const fs::path& file) {
    std::error_code noSize;
    std::error_code noDate;
    const FileStamp stamp{fs::file_size(file, noSize), dateOfWriting(file, noDate)};
    return noSize || noDate ? std::nullopt : std::optional(stamp);
}

void FileStamps::note(const fs::path& file) {
    if (!files_.contains(file.native())) {
        files_.emplace(file.native(), Noted{absoluteForm(file), FileStamp::of(file)});
    }
}

FileStamps::State FileStamps::stateOf(const fs::path& file) const {
    const auto found = files_.find(file.native());
    if (found == files_.end() || !found->second.stamp) {
        return State::Same;
    }
    const std::optional<FileStamp> now = FileStamp::of(found->second.absolute);
    return !now ? State::Gone : now == found->second.stamp ? State::Same : State::Changed;
}

std::string FileStamps::identityOf(const fs::path& file) const {
    const Noted& noted = files_.at(file.native());
    std::error_code ignored;
    const fs::path canonical = realForm(noted.absolute);
    // A folder has no stamp, but its date tells when an entry came or went.
    const FileStamp stamp = noted.stamp ? *noted.stamp : FileStamp{0, dateOfWriting(canonical, ignored)};
    return join({pathToUtf8(canonical), std::to_string(stamp.size),
                 std::to_string(stamp.date.time_since_epoch().count())},
                "|");
}

FileError changedWhileOpen(const fs::path& file) {
    return cannotRead(file, "it has changed since it was opened; open it again once nothing writes to it");
}

}  // namespace voxkiln
