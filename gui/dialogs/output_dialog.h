#pragma once

#include <optional>

#include "core/formats/open.h"
#include "gui/dialogs/form_dialog.h"

class QCheckBox;

namespace voxkiln {

class WindowMemory;

/// What the export and batch dialogs share: the format, its compression and the voxel type.
class OutputDialog : public FormDialog {
protected:
    OutputDialog(QWidget& parent, const QString& title, const QString& goAhead, WindowMemory& memory,
                 bool ofTable);

    /// `ownType` describes the type that the steps give.
    void addFormatRows(const QString& ownType);
    /// Called when the user changes the format, and then `choicesChanged`.
    virtual void formatChosen() {}
    virtual void choicesChanged() {}

    const std::vector<FileFormat>& formats() const { return formats_; }
    QString extension() const;
    /// Does nothing unless `name` ends in the extension of one of them.
    void chooseFormatOf(const QString& name);
    bool compress() const;
    bool sharded() const;
    std::optional<DType> dtype() const;
    /// For the next time.
    void rememberFormat();

private:
    void offerCompression();

    WindowMemory& memory_;
    bool ofTable_;
    std::vector<FileFormat> formats_;
    QComboBox* format_;
    QCheckBox* compress_ = nullptr;
    QCheckBox* sharded_ = nullptr;
    QComboBox* type_ = nullptr;
};

}  // namespace voxkiln
