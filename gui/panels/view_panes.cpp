#include "gui/panels/view_panes.h"

#include <QSlider>
#include <QToolButton>
#include <algorithm>
#include <cmath>

#include "gui/panels/opacity_editor.h"
#include "gui/panels/option_controls.h"
#include "gui/panels/widgets.h"
#include "gui/view/slice_view.h"
#include "gui/view/volume_canvas.h"
#include "gui/view/volume_view.h"

namespace voxkiln {
namespace {

constexpr int kAttenuationStops = 100;

/// Puts a button in the corner of `view` that lets it fill the window, or brings the others back.
void addFillButton(Viewport& view, Display& display, Filling filling) {
    QToolButton* button = makeIconButton("maximise", "Fill the window", [&display, &view, filling] {
        display.setOption(&ViewOptions::filling,
                          display.options().filling == filling ? Filling::None : filling);
        view.setFocus();
    });
    // On a plate of its own, since the picture behind it is dark in either theme.
    button->setAutoRaise(false);
    button->setFocusPolicy(Qt::NoFocus);
    button->setCursor(Qt::ArrowCursor);
    button->setIconSize({12, 12});
    auto* corner = new QHBoxLayout(&view);
    corner->setContentsMargins(4, 4, 4, 4);
    corner->addWidget(button, 0, Qt::AlignTop | Qt::AlignRight);
    const auto refresh = [button, &display, filling] {
        const bool fills = display.options().filling == filling;
        const QString text = (fills ? "Show all views" : "Fill the window with this view") +
                             QString(" (Ctrl+%1)").arg(static_cast<int>(filling) + 1);
        if (button->toolTip() != text) {
            button->setIcon(themedIcon(fills ? "restore" : "maximise"));
            button->setToolTip(text);
        }
    };
    refresh();
    QObject::connect(&display, &Display::optionsChanged, button, refresh);
}

}  // namespace

SliceGrid::SliceGrid(const ViewModels& models) : models_(models) {
    setMinimumSize(260, 200);
    for (const Axis normal : kAxes) {
        views_[normal] = new SliceView(models, normal);
        views_[normal]->setParent(this);
        addFillButton(*views_[normal], models.display, static_cast<Filling>(normal));
        connect(views_[normal], &Viewport::cameraMoved, this, [this, normal] {
            for (SliceView* other : views_) {
                if (other != views_[normal]) {
                    other->follow(*views_[normal]);
                }
            }
        });
    }
    connect(&models.display, &Display::optionsChanged, this, &SliceGrid::arrange);
    connect(&models.document, &Document::sourceChanged, this, &SliceGrid::arrange);
}

void SliceGrid::resizeEvent(QResizeEvent* /*event*/) {
    arrange();
}

void SliceGrid::arrange() {
    constexpr int kGap = 4;
    constexpr double kThinnestSide = 84;
    const Display& display = models_.display;
    if (!models_.document.source()) {
        return;
    }
    std::array<QRect, 3> places{rect(), rect(), rect()};
    if (display.showsSlice(kZ) && display.showsSlice(kY)) {
        // The side views get the depth that the stack has at the zoom that fits, within reason.
        const VolumeInfo& stack = models_.document.source()->info();
        Vector3 extent = stack.placement.steps();
        for (const Axis axis : kAxes) {
            extent[axis] *= static_cast<double>(stack.shape.space[axis]);
        }
        const int copies = display.copies();
        const double depth =
            extent[kZ] * 1.04 *
            std::min(width() / (extent[kX] + extent[kZ]) / copies, height() / (extent[kY] + extent[kZ]));
        const auto sideOf = [&](double wanted, double most) {
            return static_cast<int>(std::max(kThinnestSide, std::min(wanted, most)));
        };
        const QSize side(sideOf(depth * copies, width() * (copies == 1 ? 0.65 : 0.3)),
                         sideOf(depth, std::min(height() * 0.65, height() - kGap - kThinnestSide)));
        const QSize main = size() - side - QSize(kGap, kGap);
        places = {QRect({}, main), QRect(0, main.height() + kGap, main.width(), side.height()),
                  QRect(main.width() + kGap, 0, side.width(), main.height())};
    }
    for (const Axis normal : kAxes) {
        if (display.showsSlice(normal)) {
            views_[normal]->setGeometry(places[normal]);
        }
        views_[normal]->setVisible(display.showsSlice(normal));
    }
}

VolumePane::VolumePane(const ViewModels& models)
    : models_(models),
      attenuation_(new QSlider(Qt::Horizontal)),
      attenuationRow_(new QWidget),
      opacity_(new OpacityEditor(models.display)) {
    Display& display = models.display;
    auto* canvas = new VolumeCanvas(Viewport::kBackground);
    view_ = new VolumeView(models, *canvas);
    addFillButton(*view_, display, Filling::Volume);
    QComboBox* rendering = makeOptionChoice(
        "Rendering",
        {{"Maximum", "Maximum projection: the brightest voxel along each line of sight"},
         {"Attenuated", "Attenuated maximum: as the maximum, but what lies in front dims what lies behind"},
         {"Composite", "Composite: voxels are as opaque as the curve below says, and hide what lies behind"}},
        display, &ViewOptions::rendering);
    QCheckBox* result = makeOptionBox("Filtered", "Show the preview in its place inside the unfiltered stack",
                                      display, &ViewOptions::volumeShowsResult);
    QCheckBox* clip = makeOptionBox("Crop only", "Cut away all that lies outside the crop", display,
                                    &ViewOptions::clipToCrop);

    attenuation_->setAccessibleName("Attenuation");
    attenuation_->setToolTip("How strongly bright voxels dim those behind them");
    attenuation_->setMaximum(kAttenuationStops);
    attenuationRow_->setLayout(makeRow({makeLabel("Attenuation"), attenuation_}));
    connect(attenuation_, &QSlider::valueChanged, this, [&display](int stop) {
        display.setOption(&ViewOptions::attenuation, stop / double{kAttenuationStops});
    });

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(makeRow({rendering, nullptr, result, clip}));
    column->addWidget(canvas, 1);
    column->addWidget(attenuationRow_);
    column->addWidget(opacity_);
    connect(&display, &Display::optionsChanged, this, &VolumePane::refresh);
    refresh();
}

void VolumePane::refresh() {
    const ViewOptions& options = models_.display.options();
    const QSignalBlocker notAnEdit(attenuation_);
    attenuation_->setValue(static_cast<int>(std::lround(options.attenuation * kAttenuationStops)));
    attenuationRow_->setVisible(options.rendering == Rendering::Attenuated);
    opacity_->setVisible(options.rendering == Rendering::Composite);
}

}  // namespace voxkiln
