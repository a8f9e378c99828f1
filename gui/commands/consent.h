#pragma once

#include <functional>

#include "core/pipeline/pipeline.h"

class QWidget;

namespace voxkiln {

class Document;
class Projects;

/// Every way for steps to come in from outside leads through here. Calls `load` once the user has agreed to
/// run any custom code in `incoming`, and to lose any unsaved work.
void askToLoadSteps(QWidget& parent, const Document& document, const Projects& projects,
                    const Pipeline& incoming, const std::function<void()>& load);

}  // namespace voxkiln
