#include "core/formats/tiff/file.h"

#include <tiff.h>

#include <unordered_set>

#include "core/formats/file_source.h"

namespace voxkiln {

TiffFile::TiffFile(std::filesystem::path path, Reach reach)
    : TiffBytes(std::move(path)),
      reach_(reach),
      first_(*this, firstDirectory()),
      pages_{describePage(first_)} {
    limitMetadataReads();
    std::unordered_set<std::uint64_t> seen{first_.offset()};
    try {
        std::uint64_t next = first_.next();
        while (next != 0 && std::ssize(pages_) <= kMostTiffPages && seen.insert(next).second) {
            const TiffDirectory directory(*this, next);
            pages_.push_back(describePage(directory));
            next = directory.next();
        }
        brokenOff_ = next != 0;
    } catch (const FileError&) {
        brokenOff_ = true;  // whether that loses planes depends on the dialect
    }
    if (std::ssize(pages_) > kMostTiffPages) {
        throw cannotRead(this->path(), "it passes the limit of " + std::to_string(kMostTiffPages) + " pages");
    }
}

const std::string& TiffFile::description() const {
    if (!description_) {
        description_ = descriptionOf(pages_.front());
    }
    return *description_;
}

std::string TiffFile::descriptionOf(const TiffPage& page) const {
    const TiffDirectory directory(*this, page.directory);
    const std::optional<TiffField> described = directory.field(TIFFTAG_IMAGEDESCRIPTION);
    if (described && !holds(described->offset, described->count)) {
        throw cannotRead(path(), "the file is cut short: the description of its axes is missing");
    }
    return directory.text(TIFFTAG_IMAGEDESCRIPTION);
}

}  // namespace voxkiln
