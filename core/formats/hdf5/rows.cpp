#include "core/base/files.h"
#include "core/formats/bdv/views.h"
#include "core/formats/formats.h"
#include "core/formats/hdf5/sources.h"
#include "core/formats/signatures.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// "a/file.h5" and "/b/c" for "a/file.h5/b/c".
std::pair<fs::path, std::string> splitAtHdf5File(const fs::path& path) {
    std::error_code ignored;
    fs::path file = path;
    std::string inner;
    for (; file.has_relative_path() && !fs::exists(file, ignored); file = file.parent_path()) {
        inner.insert(0, file.has_filename() ? "/" + pathToUtf8(file.filename()) : "");
    }
    return {file, inner};
}

bool goesOnInsideHdf5(const fs::path& path) {
    std::error_code ignored;
    const fs::path file = splitAtHdf5File(path).first;
    return file != path && fs::is_regular_file(file, ignored) && hasHdf5Signature(file);
}

std::unique_ptr<FileSource> openHdf5WithAxes(const fs::path& path, const OpenOptions& options) {
    const auto [file, inner] = splitAtHdf5File(path);
    if (!hasHdf5Signature(file)) {
        throw cannotRead(file, hasExtension(file, ".ims") ? "it is not HDF5, so it is damaged or from before "
                                                            "Imaris 5.5; convert it with ImarisFileConverter"
                                                          : "it is not an HDF5 file, or it is cut short");
    }
    if (std::unique_ptr<FileSource> views =
            inner.empty() && options.axes.empty() ? openBdvHdf5(file, options) : nullptr) {
        return views;
    }
    return openInsideHdf5(file, inner, options);
}

std::unique_ptr<FileSource> openHdf5(const fs::path& path, const OpenOptions& options) {
    return openHdf5WithAxes(path, {.series = options.series, .reach = options.reach});
}

}  // namespace

std::unique_ptr<FileSource> openInsideHdf5(const fs::path& file, const std::string& inner,
                                           const OpenOptions& options) {
    const ParserCalls library("the HDF5 library", file);
    auto stack = library.ask<std::optional<Hdf5Stack>>(kDescribeHdf5, {{"file", file},
                                                                       {"inner", inner},
                                                                       {"series", options.series},
                                                                       {"axes", options.axes},
                                                                       {"reach", options.reach}});
    return stack ? openDescribedHdf5(file, library, std::move(*stack), options.reach) : nullptr;
}

std::vector<Format> hdf5Formats() {
    Format plain{"HDF5", {}, {".h5", ".hdf5", ".hdf", ".he5"}, openHdf5};
    plain.claims = goesOnInsideHdf5;
    plain.openWithAxes = openHdf5WithAxes;
    return {plain, {"Imaris", {}, {".ims"}, openHdf5}};
}

}  // namespace voxkiln
