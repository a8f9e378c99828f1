#pragma once

#include "gui/model/preview/pictures.h"
#include "gui/model/tables/table_link.h"
#include "gui/model/tools/tools.h"

namespace voxkiln {

/// What the slice views and the 3D view draw from, and what a click in them changes.
struct ViewModels {
    Document& document;
    Display& display;
    Pictures& pictures;
    const Previewer& previewer;
    TableLink& tableLink;
    Tools& tools;
};

}  // namespace voxkiln
