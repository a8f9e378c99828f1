#pragma once

#include <QWidget>

#include "gui/model/document/stack_properties.h"

class QComboBox;
class QLineEdit;

namespace voxkiln {

/// The control for one of a stack's properties, chosen by its declaration alone.
class PropertyField : public QWidget {
    Q_OBJECT

public:
    PropertyField(const Property& property, PropertyDraft& draft);

    /// Without one, it is of all channels.
    void setChannel(std::optional<std::int64_t> channel);
    /// Hands an edit to the draft. Throws UsageError, and then keeps what was typed.
    void commit();
    /// Shows the draft's value, unless there is an edit to commit.
    void refresh();

signals:
    /// The user has finished with it, so it should be committed.
    void edited();

private:
    const Property& property_;
    PropertyDraft& draft_;
    std::optional<std::int64_t> channel_;
    QLineEdit* line_ = nullptr;
    QComboBox* choices_ = nullptr;
    bool isChosen_ = false;
};

}  // namespace voxkiln
