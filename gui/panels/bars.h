#pragma once

#include <QFrame>

#include "gui/panels/widgets.h"

// Strips across the top of the window. They tell without interrupting, and are hidden when idle.

namespace voxkiln {

/// Makes `bar` such a strip, in which the first widget takes the spare room.
void layOutBar(QFrame& bar, std::initializer_list<QWidget*> widgets);

class MessageBar : public QFrame {
public:
    MessageBar();

    /// An empty text hides the bar.
    void tell(const QString& text, Tone tone = Tone::Normal);
    /// Adds a button to what was last told.
    void offer(const QString& label, std::function<void()> action);
    /// Runs `action`, and tells the user if it throws Error. `onFileError` may then offer a way out.
    void attempt(const QString& what, const std::function<void()>& action,
                 const std::function<void()>& onFileError = {});

private:
    QLabel* text_;
    QPushButton* offer_;
    std::function<void()> offered_;
};

}  // namespace voxkiln
