#pragma once

#include "core/library/steps.h"
#include "core/pipeline/pipeline.h"

namespace voxkiln {

struct Steps::List {
    Registry registry = Registry::builtIn();
    Pipeline pipeline;
};

}  // namespace voxkiln
