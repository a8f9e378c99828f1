#include "core/formats/open.h"

#include "core/formats/formats.h"
#include "core/formats/overrides.h"
#include "core/formats/tiles.h"

namespace voxkiln {

std::shared_ptr<const Source> openSource(const std::filesystem::path& path, const OpenOptions& options) {
    const std::optional<FileStamp> before = FileStamp::of(path);
    const auto [format, notice] = formatToRead(path);
    OpenOptions overrides = options;
    std::unique_ptr<FileSource> file;
    if (!options.axes.empty() && format.openWithAxes != nullptr) {
        file = format.openWithAxes(path, options);
    }
    if (file) {
        overrides.axes.clear();
    } else {
        file = format.open(path, options);
    }
    if (FileStamp::of(path) != before) {
        throw changedWhileOpen(path);
    }
    if (!notice.empty()) {
        file->addNotice(notice);
    }
    file = withOverrides(std::move(file), overrides);
    if (const std::int64_t channels = file->info().shape.c; channels > kMostChannels) {
        const FileError error =
            cannotRead(path, "it has " + std::to_string(channels) + " channels, and the limit is " +
                                 std::to_string(kMostChannels) + ", so they may be something else");
        throw FileError(error.problem().cause, Remedy::NameAxes);
    }
    OpenOptions forTiles = options;
    forTiles.survey = nullptr;
    file->setTileLister([path, forTiles](const FileSource& opened, std::int64_t expected) {
        return openTiles(opened, path, forTiles, expected);
    });
    return file;
}

}  // namespace voxkiln
