#pragma once

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"

namespace voxkiln {

/// Opens further stacks off the UI thread, and adds them to the display.
class LayerOpener : public QObject {
    Q_OBJECT

public:
    LayerOpener(const Document& document, Display& display);

    /// Those that fail are told of, and left out. `onDone` is called after all.
    void open(const std::vector<StackReference>& stacks, const std::function<void()>& onDone = {});
    bool busy() const { return worker_.busy(); }

signals:
    void noticed(const QString& message);

private:
    Display& display_;
    Worker worker_;
};

}  // namespace voxkiln
