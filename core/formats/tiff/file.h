#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/open.h"
#include "core/formats/tiff/page.h"

namespace voxkiln {

/// Other programs, through libtiff, follow no more directories than this.
inline constexpr std::int64_t kMostTiffPages = 1 << 20;

/// An open TIFF and the list of its pages, for one thread to learn what it holds.
class TiffFile : public TiffBytes {
public:
    /// Throws FileError if not even the first page can be read.
    TiffFile(std::filesystem::path path, Reach reach);

    /// Of the files that its metadata names.
    Reach reach() const { return reach_; }

    /// Never empty.
    const std::vector<TiffPage>& pages() const { return pages_; }
    /// Whether the list of pages broke off, so that there may have been more.
    bool brokenOff() const { return brokenOff_; }
    /// The first page's fields, which describe the file.
    const TiffDirectory& first() const { return first_; }
    /// Of the first page, in UTF-8. It can be megabytes, so it is read on first use.
    const std::string& description() const;
    std::string descriptionOf(const TiffPage& page) const;

private:
    Reach reach_;
    TiffDirectory first_;
    std::vector<TiffPage> pages_;
    bool brokenOff_ = false;
    mutable std::optional<std::string> description_;
};

}  // namespace voxkiln
