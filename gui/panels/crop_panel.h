#pragma once

#include <QFrame>
#include <array>

class QSpinBox;

namespace voxkiln {

class Document;

/// The crop in numbers.
class CropPanel : public QFrame {
public:
    explicit CropPanel(Document& document);

private:
    void apply();
    void refresh();

    Document& document_;
    std::array<QSpinBox*, 3> starts_{};
    std::array<QSpinBox*, 3> sizes_{};
};

}  // namespace voxkiln
