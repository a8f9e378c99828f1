#pragma once

#include <QObject>

#include "core/ops/classify/classify.h"
#include "gui/model/devices/devices.h"
#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {

/// Keeps the preview in step with the document, the display and the device.
class LivePreview : public QObject {
    Q_OBJECT

public:
    LivePreview(const Document& document, const Display& display, const Devices& devices,
                Previewer& previewer);

    bool isEnabled() const { return isEnabled_; }
    void setEnabled(bool enabled);
    /// Which to preview, where the steps make several channels of one.
    std::int64_t component() const { return component_; }
    void setComponent(std::int64_t component);
    /// Takes the place of the result while a classifier is shown.
    void setTeachingView(std::optional<TeachingView> view);
    bool lacksDevice() const { return !devices_.choice() && !devices_.isSearching(); }
    /// For what the document shows. Nothing if it has a problem, or there is no device.
    std::optional<PreviewRequest> request() const;

signals:
    void enabledChanged(bool enabled);

private:
    void refresh();

    const Document& document_;
    const Display& display_;
    const Devices& devices_;
    Previewer& previewer_;
    bool isEnabled_ = true;
    std::int64_t component_ = 0;
    std::optional<TeachingView> teachingView_;
};

}  // namespace voxkiln
