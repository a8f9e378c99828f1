#pragma once

#include <QFrame>

class QAbstractButton;
class QComboBox;
class QLabel;
class QLineEdit;

namespace voxkiln {

class Display;
class Document;
class LayerOpener;
class NumberSlider;

/// The channels, and the look of the selected one in all views.
class ContrastPanel : public QFrame {
public:
    explicit ContrastPanel(const Document& document, Display& display, LayerOpener& layerOpener);

private:
    /// Shown while the selected channel is a layer's.
    QWidget* makeLayerRow(LayerOpener& layerOpener);
    QLineEdit* makeEndField(bool isHigh);
    void setEnd(bool isHigh, const std::string& text);
    void resetLook();
    void refresh();

    const Document& document_;
    Display& display_;
    QComboBox* colourMap_;
    QLineEdit* low_;
    QLineEdit* high_;
    QWidget* controls_;
    QLabel* ofLabels_;
    QAbstractButton* fitStack_;
    QAbstractButton* fitPlane_;
    NumberSlider* gamma_;
};

}  // namespace voxkiln
