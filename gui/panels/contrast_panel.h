#pragma once

#include <QFrame>

class QAbstractButton;
class QComboBox;
class QLineEdit;

namespace voxkiln {

class NumberSlider;
class Workspace;

/// The channels, and the look of the selected one in all views.
class ContrastPanel : public QFrame {
public:
    explicit ContrastPanel(Workspace& workspace);

private:
    QLineEdit* makeEndField(bool isHigh);
    void setEnd(bool isHigh, const std::string& text);
    void resetLook();
    void refresh();

    Workspace& workspace_;
    QComboBox* colourMap_;
    QLineEdit* low_;
    QLineEdit* high_;
    QAbstractButton* fitStack_;
    QAbstractButton* fitPlane_;
    NumberSlider* gamma_;
};

}  // namespace voxkiln
