#pragma once

#include "core/formats/tiff/ome_document.h"
#include "core/formats/tiff/stack.h"

namespace voxkiln {

/// Reads where, when and through which optics an Image was taken, into a stack that has its grid of pages.
/// Each page has `samples`.
void readOmeAcquisition(const OmeDocument& document, const OmeDocument::Element& image, std::int64_t samples,
                        TiffStack& stack);

}  // namespace voxkiln
