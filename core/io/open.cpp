#include "core/io/open.h"

#include "core/io/formats.h"
#include "core/io/overrides.h"

namespace voxkiln {

std::shared_ptr<const Source> openSource(const std::filesystem::path& path, const OpenOptions& options) {
    const auto [format, notice] = formatToRead(path);
    OpenOptions overrides = options;
    std::unique_ptr<FileSource> file;
    if (!options.axes.empty() && format.openWithAxes != nullptr) {
        file = format.openWithAxes(path, options.series, options.axes);
    }
    if (file) {
        overrides.axes.clear();
    } else {
        file = format.open(path, options.series);
    }
    if (!notice.empty()) {
        file->addNotice(notice);
    }
    return withOverrides(std::move(file), overrides);
}

}  // namespace voxkiln
