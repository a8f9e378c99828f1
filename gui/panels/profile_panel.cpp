#include "gui/panels/profile_panel.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QSpinBox>
#include <QToolButton>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/pictures.h"
#include "gui/model/preview/previewer.h"
#include "gui/panels/widgets.h"
#include "gui/view/chart_view.h"

namespace voxkiln {

ProfilePanel::ProfilePanel(Display& display, const Pictures& pictures, const Previewer& previewer)
    : display_(display),
      pictures_(pictures),
      previewer_(previewer),
      caption_(makeLabel({}, Tone::Quiet)),
      width_(new QSpinBox),
      plot_(new ChartView("Profile plot")) {
    plot_->setFixedHeight(fontMetrics().height() * 9);
    width_->setAccessibleName("Profile width");
    width_->setToolTip("How many voxels across the line are averaged");
    width_->setRange(1, Display::kWidestProfile);
    width_->setKeyboardTracking(false);
    connect(width_, &QSpinBox::valueChanged, this,
            [&display](int width) { display.setOption(&ViewOptions::profileWidth, width); });
    connect(plot_, &ChartView::pointedAt, this, &ProfilePanel::pointAt);
    setProperty("card", true);
    caption_->setMinimumWidth(1);
    auto* column = new QVBoxLayout(this);
    column->setSpacing(2);
    column->setContentsMargins(9, 4, 9, 9);
    caption_->setIndent(8);
    column->addLayout(
        makeRow({makeLabel("Profile", Tone::Heading), caption_, nullptr, makeLabel("Width"), width_,
                 makeIconButton("duplicate", "Copy the profile's values", [this] { copyValues(); }),
                 makeIconButton("remove", "Close the profile",
                                [&display] { display.setOption(&ViewOptions::profile, std::nullopt); })}));
    column->addWidget(plot_);
    for (const PictureReader& reader : pictures.slices) {
        connect(&reader, &PictureReader::pictureChanged, this, &ProfilePanel::refresh);
    }
    connect(&previewer, &Previewer::changed, this, &ProfilePanel::refresh);
    connect(&display, &Display::optionsChanged, this, &ProfilePanel::refresh);
    connect(&display, &Display::placeChanged, this, &ProfilePanel::refresh);
    hide();
}

void ProfilePanel::refresh() {
    const std::optional<ProfileLine>& line = display_.options().profile;
    setVisible(line && !display_.options().isDrawingProfile && display_.showsSlice(display_.normal()));
    if (!line) {
        return;
    }
    const SlicePair pair(display_.normal(), pictures_.slices[display_.normal()].picture(),
                         previewer_.preview());
    const int width = display_.options().profileWidth;
    width_->setValue(width);
    plot(pair.picture() ? pair.profile(display_.frame().c, *line, width) : Profile());
    hint_ = "Drag the line or its ends. Ctrl+drag draws a new one.";
    if (pair.picture() && pair.picture()->isReduced()) {
        hint_ = "Zoom in to see the values before the steps.";
    } else if (pair.preview() && pair.preview()->report.estimated) {
        hint_ = "The values after the steps are an estimate.";
    }
    refreshCaption();
}

void ProfilePanel::plot(Profile profile) {
    profile_ = std::move(profile);
    const std::string unit = profile_.calibrated ? "µm" : "px";
    Chart chart{"distance (" + unit + ")",
                display_.channelCount() > 1 ? "channel " + std::to_string(display_.frame().c) : "value"};
    for (const auto& [name, curve] : {std::pair("Before", &profile_.before), {"After", &profile_.after}}) {
        if (std::ranges::any_of(*curve, [](double value) { return std::isfinite(value); })) {
            const std::optional<double> width = profile_.widthAtHalfMaximum(*curve);
            chart.series.push_back(
                {.kind = ChartSeries::Kind::Line,
                 .name = name + (width ? ", FWHM " + formatNumber(*width, 3) + " " + unit : ""),
                 .x = profile_.distances,
                 .y = *curve,
                 .width = 2});
        }
    }
    if (chart.series.size() > 1) {
        chart.series.front().isFaint = true;
        chart.series.front().width = 1.5;
    }
    plot_->setChart(std::move(chart));
}

void ProfilePanel::pointAt(std::optional<double> distance) {
    const double length = profile_.distances.empty() ? 0 : profile_.distances.back();
    const auto steps = static_cast<double>(profile_.distances.size()) - 1;
    display_.setOption(
        &ViewOptions::profileCursor,
        distance && length > 0
            ? std::optional(std::round(std::clamp(*distance / length, 0.0, 1.0) * steps) / steps)
            : std::nullopt);
}

void ProfilePanel::refreshCaption() {
    const std::optional<double> cursor = display_.options().profileCursor;
    if (!cursor || profile_.distances.empty()) {
        plot_->setCursorLine({});
        caption_->setText(hint_);
        return;
    }
    const auto at =
        static_cast<std::size_t>(std::lround(*cursor * static_cast<double>(profile_.distances.size() - 1)));
    std::string text =
        "At " + formatNumber(profile_.distances[at], 4) + (profile_.calibrated ? " µm" : " px");
    for (const auto& [name, value] :
         {std::pair(", before ", profile_.before[at]), {", after ", profile_.after[at]}}) {
        text += std::isnan(value) ? "" : name + formatNumber(value, 6);
    }
    plot_->setCursorLine(profile_.distances[at]);
    caption_->setText(QString::fromStdString(text));
}

void ProfilePanel::copyValues() const {
    const auto cell = [](double value) { return std::isnan(value) ? std::string() : formatNumber(value); };
    std::string table =
        std::string(profile_.calibrated ? "distance_um" : "distance_px") + "\tbefore\tafter\n";
    for (std::size_t index = 0; index < profile_.distances.size(); ++index) {
        table += join({formatNumber(profile_.distances[index], 10), cell(profile_.before[index]),
                       cell(profile_.after[index])},
                      "\t") +
                 "\n";
    }
    QGuiApplication::clipboard()->setText(QString::fromStdString(table));
}

}  // namespace voxkiln
