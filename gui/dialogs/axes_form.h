#pragma once

#include <QWidget>
#include <map>

#include "gui/model/document/stack_properties.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QSpinBox;

namespace voxkiln {

/// Says what a stack's planes are: names each of its axes, or splits its pages anew.
class AxesForm : public QWidget {
    Q_OBJECT

public:
    /// `source` has several planes, and was opened with `options`.
    AxesForm(std::shared_ptr<const Source> source, const OpenOptions& options);

    /// Sets the axes and the pages of `options`. Throws UsageError.
    void applyTo(OpenOptions& options) const;
    /// Whether the axis with this letter stays what it is.
    bool keeps(char letter) const;

signals:
    void edited();

private:
    QWidget* makeNames();
    QWidget* makeCounts();
    PageLayout typedLayout() const;
    std::map<char, char> typedNames() const;
    void fitDepth();
    void refresh();

    std::shared_ptr<const Source> source_;
    PageLayout layout_;
    bool wasSplit_;
    QCheckBox* split_;
    std::map<char, QComboBox*> names_;  ///< by their present letters
    std::map<char, QSpinBox*> counts_;
    QComboBox* order_;
    QLabel* sum_;
    QWidget* namesPart_;
    QWidget* countsPart_;
};

}  // namespace voxkiln
