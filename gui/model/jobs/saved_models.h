#pragma once

#include "gui/model/document/document.h"

namespace voxkiln {

/// Throws Error.
void writeModel(const FramedTable& model, const std::filesystem::path& path, bool replace);

/// Strokes mean nothing in another stack. So for `steps`, which are the document's, this saves what has been
/// learnt from them into `folder`, and puts that in their place. Throws Error.
Pipeline withSavedModels(const Document& document, Pipeline steps, const std::filesystem::path& folder);

}  // namespace voxkiln
