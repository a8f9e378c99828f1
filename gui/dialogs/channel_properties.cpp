#include "gui/dialogs/channel_properties.h"

#include <QGridLayout>
#include <QSpinBox>

#include "gui/panels/widgets.h"

namespace voxkiln {
namespace {

constexpr std::int64_t kMostChannelColumns = 4;

}  // namespace

ChannelProperties::ChannelProperties(const VolumeInfo& stack, const MakeField& makeField)
    : stack_(stack), columns_(stack.shape.c > 1 ? std::min(stack.shape.c, kMostChannelColumns) : 0) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(8);
    if (stack.shape.c > kMostChannelColumns) {
        grid->addWidget(makeChooser(), 0, 0);
    }
    for (int column = 1; column <= std::ssize(columns_) + 1; ++column) {
        grid->setColumnStretch(column, 1);
        grid->setColumnMinimumWidth(column, fontMetrics().averageCharWidth() * 17);
        if (!columns_.empty()) {
            QLabel* heading = makeLabel("All channels", Tone::Heading);
            heading->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
            grid->addWidget(heading, 0, column);
            if (column > 1) {
                columns_[column - 2].heading = heading;
            }
        }
    }
    for (const Property& property : stackProperties()) {
        if (!property.isPerChannel) {
            continue;
        }
        const int row = grid->rowCount();
        QLabel* label = makeLabel(QString::fromStdString(property.label));
        label->setToolTip(plainToolTip(property.help));
        grid->addWidget(label, row, 0);
        grid->addWidget(makeField(property), row, 1);
        int place = 2;
        for (Column& column : columns_) {
            grid->addWidget(column.fields.emplace_back(makeField(property)), row, place++);
        }
    }
    showFrom(0);
}

QWidget* ChannelProperties::makeChooser() {
    auto* first = new QSpinBox;
    first->setAccessibleName("First channel shown");
    first->setToolTip(
        QString("The first of the %1 channels that there is room for").arg(kMostChannelColumns));
    first->setPrefix("From channel ");
    first->setRange(0, static_cast<int>(stack_.shape.c - kMostChannelColumns));
    connect(first, &QSpinBox::valueChanged, this, &ChannelProperties::showFrom);
    return first;
}

void ChannelProperties::showFrom(std::int64_t first) {
    std::int64_t channel = first;
    for (const Column& column : columns_) {
        const std::string name = stack_.channelNames.empty() ? "" : stack_.channelNames[channel];
        column.heading->setText(name.empty() ? QString("Channel %1").arg(channel)
                                             : QString("%1: ").arg(channel) +
                                                   QString::fromStdString(name).simplified());
        column.heading->setToolTip(plainToolTip(name));
        for (PropertyField* field : column.fields) {
            field->setChannel(channel);
        }
        ++channel;
    }
}

}  // namespace voxkiln
