#include "core/formats/formats.h"

#include <algorithm>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/formats/signatures.h"
#include "core/formats/zarr/zarr.h"
#include "core/ops/parameter.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

const std::vector<Format>& formats() {
    static const std::vector<Format> kFormats = [] {
        std::vector<Format> all;
        for (const auto family : {tiffFormats, zarrFormats,
#ifdef VOXKILN_ITK
                                  nrrdFormats, metaImageFormats, niftiFormats, mrcFormats, pictureFormats,
#endif
                                  hdf5Formats, cziFormats, nd2Formats, leicaFormats, olympusFormats,
                                  deltaVisionFormats, icsFormats, bioRadFormats, bigDataViewerFormats}) {
            std::ranges::move(family(), std::back_inserter(all));
        }
        return all;
    }();
    return kFormats;
}

std::vector<std::string> extensionsOf(const Format& format, bool forWriting) {
    std::vector<std::string> extensions = format.extensions;
    if (!forWriting) {
        extensions.insert(extensions.end(), format.readOnlyExtensions.begin(),
                          format.readOnlyExtensions.end());
    }
    return extensions;
}

/// The longest extension wins: ".ome.tif" over ".tif".
const Format* findFormat(const fs::path& path, bool forWriting) {
    const Format* found = nullptr;
    std::size_t longest = 0;
    for (const Format& format : formats()) {
        for (const std::string& extension : extensionsOf(format, forWriting)) {
            if (extension.size() > longest && hasExtension(path, extension)) {
                longest = extension.size();
                found = &format;
            }
        }
    }
    return found;
}

std::vector<FileFormat> listFormats(bool forWriting) {
    std::vector<FileFormat> list;
    for (const Format& format : formats()) {
        if (!extensionsOf(format, forWriting).empty()) {
            list.push_back({format.name, extensionsOf(format, forWriting)});
        }
    }
    return list;
}

std::string usualExtensions(const std::vector<FileFormat>& list) {
    std::vector<std::string> extensions;
    extensions.reserve(list.size());
    for (const FileFormat& format : list) {
        extensions.push_back(format.extensions.front());
    }
    return join(extensions, ", ");
}

}  // namespace

std::vector<FileFormat> readableFormats() {
    return listFormats(false);
}

std::vector<FileFormat> writableFormats() {
    return listFormats(true);
}

Recognition formatToRead(const fs::path& path) {
    for (const Format& format : formats()) {
        if (format.claims != nullptr && format.claims(path)) {
            return {format, ""};
        }
    }
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        throw cannotRead(path, "it is a folder; name a file inside it");
    }
    if (fileSize(path) == 0) {
        throw cannotRead(path, "the file is empty");
    }
    const Format* named = findFormat(path, false);
    const std::optional<std::string> extension = extensionBySignature(path);
    if (const Format* found = extension ? findFormat(pathFromUtf8(*extension), false) : nullptr) {
        if (named != nullptr && named->open == found->open) {
            return {*named, ""};
        }
        return {*found, "The file is read as " + found->name + ", going by its contents and not its name."};
    }
    if (const std::optional<std::string> advice = foreignFormatAdvice(path, named != nullptr)) {
        throw cannotRead(path, *advice);
    }
    if (named != nullptr) {
        return {*named, ""};
    }
    if (hasExtension(path, kModelExtension)) {
        throw cannotRead(path, "it is a trained model, not a stack; give it to a classify step");
    }
    if (hasExtension(path, ".csv") || hasExtension(path, ".tsv")) {
        throw cannotRead(
            path,
            "it is a table, not a stack; open it in a spreadsheet, or give it to a step that takes a table");
    }
    throw cannotRead(path, "Voxkiln reads " + usualExtensions(readableFormats()) +
                               "; open it in Fiji and save it as TIFF");
}

const Format& formatToWrite(const fs::path& path) {
    if (const Format* format = findFormat(imageAroundLabels(path) ? ".zarr" : path, true)) {
        return *format;
    }
    throw UsageError("cannot write a stack to " + quotePath(path) + ": end the name in one of " +
                     usualExtensions(writableFormats()));
}

bool hasExtension(const fs::path& path, std::string_view extension) {
    return lowercase(pathToUtf8(path.filename())).ends_with(extension);
}

}  // namespace voxkiln
