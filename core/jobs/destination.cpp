#include "core/jobs/destination.h"

#include "core/base/files.h"
#include "core/base/staged_file.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/job_key.h"
#include "core/jobs/job_manifest.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

fs::path folderHolding(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : fs::path(".");
}

void requireApartFromInputs(const fs::path& path, const ExportRequest& request) {
    for (const fs::path& input : request.inputs) {
        std::error_code ignored;
        const std::string relation = fs::equivalent(path, input, ignored) ? "is an input"
                                     : isInside(path, input) ? "lies inside the input " + quotePath(input)
                                     : isInside(input, path) ? "holds the input " + quotePath(input)
                                                             : "";
        if (!relation.empty()) {
            throw cannotWrite(path, "it " + relation + ", and inputs are never changed; choose another name");
        }
    }
}

void requireFolder(const fs::path& path) {
    if (std::error_code ignored; !fs::is_directory(folderHolding(path), ignored)) {
        throw cannotWrite(path, "there is no folder " + quotePath(folderHolding(path)));
    }
}

void requireWritableFolder(const fs::path& path) {
    requireFolder(path);
    // Only a trial tells whether a folder can be written.
    const StagedFile trial(path);
}

FileError existsAlready(const fs::path& path) {
    return FileError(cannotWrite(path, "it exists already").what(), Remedy::Overwrite, "choose another name");
}

}  // namespace

void requireFreeName(const ExportRequest& request) {
    const fs::path& path = request.path;
    requireApartFromInputs(path, request);
    std::error_code ignored;
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
        throw cannotWrite(path, "it is a folder or a device; choose another name");
    }
    if (!request.overwrite && fs::exists(fs::symlink_status(path, ignored))) {
        throw existsAlready(path);
    }
    requireFolder(path);
}

void checkDestination(const ExportRequest& request) {
    requireFreeName(request);
    requireWritableFolder(request.path);
}

bool writesStore(const ExportRequest& request) {
    return hasExtension(withoutTrailingSlash(request.path), ".zarr") || imageAroundLabels(request.path);
}

void checkStoreDestination(const ExportRequest& request) {
    const fs::path& path = request.path;
    // Labels belong inside their image, which they leave as it is.
    const bool areLabels = imageAroundLabels(path).has_value();
    ExportRequest guarded = request;
    std::erase_if(guarded.inputs, [&](const fs::path& input) {
        return areLabels && isZarrStore(input) && isInside(path.parent_path(), input);
    });
    requireApartFromInputs(path, guarded);
    requireApartFromInputs(workFolderOf(path), guarded);
    if (std::error_code ignored; fs::exists(fs::symlink_status(path, ignored))) {
        if (!isZarrStore(path)) {
            throw cannotWrite(
                path, "it exists and is not a Zarr store, so it is never replaced; choose another name");
        }
        if (!request.overwrite && !(request.part && isResultOfJob(path, request.job))) {
            throw existsAlready(path);
        }
    }
    JobManifest::requireNoOtherJob(request);
    std::error_code ignored;
    requireWritableFolder(areLabels && !fs::exists(path.parent_path(), ignored) ? path.parent_path() : path);
}

void requireFreeSpace(const fs::path& path, std::uint64_t bytes) {
    std::error_code unknown;
    fs::space_info space = fs::space(folderHolding(path), unknown);
    if (!unknown && space.available < bytes) {
        requireWritableFolder(path);  // which frees the room of abandoned files
        space = fs::space(folderHolding(path), unknown);
    }
    // Some network drives report no size at all.
    if (!unknown && space.capacity != 0 && space.available < bytes) {
        throw cannotWrite(path, "it needs " + formatBytes(bytes) + ", and the disk has " +
                                    formatBytes(space.available) + " free");
    }
}

FileError underFinalName(const FileError& error, const fs::path& path) {
    Problem problem = error.problem();
    std::string& message = problem.cause;
    for (const fs::path& start : {path.parent_path() / ".voxkiln-", workFolderOf(path) / ""}) {
        std::string opening = quotePath(start);
        opening.pop_back();
        if (const std::size_t begin = message.find(opening); begin != std::string::npos) {
            message.replace(begin, message.find('\'', begin + opening.size()) + 1 - begin, quotePath(path));
        }
    }
    return FileError{problem};
}

}  // namespace voxkiln
