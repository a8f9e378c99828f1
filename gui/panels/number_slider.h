#pragma once

#include <QWidget>
#include <functional>
#include <optional>
#include <string>

#include "core/ops/parameter.h"

class QLineEdit;
class QSlider;

namespace voxkiln {

/// A slider with a field beside it. A typed number may pass the slider's ends, and is handed on unchecked.
/// Ctrl makes a drag, an arrow key or the wheel ten times finer, and Shift makes the last two ten times
/// coarser.
class NumberSlider : public QWidget {
public:
    /// `onEdit` gets the new text, which is empty after a double-click or when the field has been emptied.
    explicit NumberSlider(std::function<void(const std::string&)> onEdit);

    /// Stops on round numbers, a few hundred of them, and at least `finestStep` apart.
    void setRange(const Interval& range, double finestStep = 0);
    /// Stops on the odd numbers, which centre a window on its voxel.
    void setOddRange(const Interval& range);
    /// For a setting that may be left out.
    void setOptional(const QString& placeholder);
    /// Where the number is shown by other means.
    void hideField();
    void setText(const std::string& text);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void setStops(double first, double last, double step, double precision, double fineStep);
    void commitField();
    double value() const;
    /// To the nearest stop, or with `fine` to the nearest of the finer ones between them.
    void moveTo(double number, bool fine);
    bool nudge(double stops, Qt::KeyboardModifiers modifiers);
    bool dragFinely(const QMouseEvent& event);

    std::function<void(const std::string&)> onEdit_;
    QSlider* slider_;
    QLineEdit* field_;
    double first_ = 0;
    double step_ = 1;
    double precision_ = 1;
    double fineStep_ = 1;
    /// Where a drag with Ctrl began: the pointer's x, and the value.
    std::optional<std::pair<double, double>> fineDragStart_;
};

}  // namespace voxkiln
