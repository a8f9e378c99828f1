#pragma once

#include <QWidget>

#include <functional>
#include "gui/dialogs/property_field.h"

class QLabel;

namespace voxkiln {

/// A row for each property that a channel has. The first column sets all channels, and each other column one.
class ChannelProperties : public QWidget {
public:
    using MakeField = std::function<PropertyField*(const Property&)>;

    ChannelProperties(const VolumeInfo& stack, const MakeField& makeField);

private:
    struct Column {
        QLabel* heading = nullptr;
        std::vector<PropertyField*> fields;
    };

    QWidget* makeChooser();
    void showFrom(std::int64_t first);

    VolumeInfo stack_;
    std::vector<Column> columns_;  ///< of single channels
};

}  // namespace voxkiln
