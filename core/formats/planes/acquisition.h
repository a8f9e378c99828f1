#pragma once

#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// Gathers where, when and how a folder's files were taken. They are added in the order of their grid.
class FolderAcquisition {
public:
    explicit FolderAcquisition(PageGrid files) : files_(std::move(files)) {}

    void add(const TiffStack& part, std::int64_t place);
    void addTo(FileContents& contents) const;

private:
    PageGrid files_;
    FileContents first_;
    std::vector<Optics> optics_;
    std::vector<Content> content_;
    std::vector<double> stamps_;
};

}  // namespace voxkiln
