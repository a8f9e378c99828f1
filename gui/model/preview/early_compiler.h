#pragma once

#include <QObject>
#include <optional>

#include "core/pipeline/rehearsals.h"

namespace voxkiln {

class Devices;
class Document;

/// While it lives, what the presets and the document's steps need is compiled in the background.
class EarlyCompiler : public QObject {
public:
    EarlyCompiler(const Registry& registry, const Document& document, const Devices& devices);

    bool isBusy() const { return rehearsals_ && rehearsals_->isBusy(); }

private:
    void startOnDevice();
    void followSteps();

    const Registry& registry_;
    const Document& document_;
    const Devices& devices_;
    std::optional<Rehearsals> rehearsals_;
};

}  // namespace voxkiln
