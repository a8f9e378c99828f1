#include "gui/panels/profile_panel.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QPainter>
#include <QToolButton>
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/text.h"
#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/preview/pictures.h"
#include "gui/model/preview/previewer.h"
#include "gui/panels/histogram_view.h"
#include "gui/panels/widgets.h"

namespace voxkiln {

class ProfilePlot : public QWidget {
public:
    explicit ProfilePlot(const Profile& profile) : profile_(profile) {
        setAccessibleName("Profile plot");
        setFixedHeight(fontMetrics().height() * 6);
    }

private:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        drawPlotGround(painter, *this);
        Interval values{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
        for (const std::vector<double>* curve : {&profile_.before, &profile_.after}) {
            for (const double value : *curve) {
                if (std::isfinite(value)) {
                    values = {std::min(values.low, value), std::max(values.high, value)};
                }
            }
        }
        if (values.low > values.high || profile_.distances.back() == 0) {
            return;
        }
        const auto textOf = [](double number) { return QString::fromStdString(formatNumber(number, 5)); };
        const int line = fontMetrics().height();
        const int gutter = fontMetrics().horizontalAdvance("-0.000000") + 8;
        const QRectF area = QRectF(rect()).adjusted(gutter, 6, -8, -line - 4);
        painter.setPen(palette().placeholderText().color());
        const QRectF scale(0, area.top() - 3, gutter - 6, area.height() + 8);
        painter.drawText(scale, Qt::AlignRight | Qt::AlignTop, textOf(values.high));
        painter.drawText(scale, Qt::AlignRight | Qt::AlignBottom, textOf(values.low));
        const QRectF foot(area.left(), area.bottom() + 2, area.width(), line);
        painter.drawText(foot, Qt::AlignLeft, "0");
        painter.drawText(foot, Qt::AlignRight,
                         QString::fromStdString(formatNumber(profile_.distances.back(), 4)) +
                             (profile_.calibrated ? " µm" : " px"));
        drawCurve(painter, area, values, profile_.before, QPen(palette().placeholderText(), 1));
        painter.drawText(foot.adjusted(0, 0, -foot.width() / 2 - 8, 0), Qt::AlignRight,
                         legendOf("Before", profile_.before));
        if (std::ranges::any_of(profile_.after, [](double value) { return std::isfinite(value); })) {
            drawCurve(painter, area, values, profile_.after, QPen(palette().highlight(), 2));
            painter.drawText(foot.adjusted(foot.width() / 2 + 8, 0, 0, 0), Qt::AlignLeft,
                             legendOf("After", profile_.after));
        }
    }

    QString legendOf(const QString& name, const std::vector<double>& curve) const {
        const std::optional<double> width = profile_.widthAtHalfMaximum(curve);
        return "— " + name +
               QString::fromStdString(
                   width ? ", FWHM " + formatNumber(*width, 3) + (profile_.calibrated ? " µm" : " px") : "");
    }

    void drawCurve(QPainter& painter, const QRectF& area, const Interval& values,
                   const std::vector<double>& curve, const QPen& pen) const {
        const auto pointOf = [&](std::size_t index) {
            const double height =
                values.low < values.high ? (curve[index] - values.low) / (values.high - values.low) : 0.5;
            return QPointF(area.left() + profile_.distances[index] / profile_.distances.back() * area.width(),
                           area.bottom() - height * area.height());
        };
        painter.setPen(pen);
        // Line by line: Qt takes long to stroke one path that crosses itself this often.
        for (std::size_t index = 1; index < curve.size(); ++index) {
            if (std::isfinite(curve[index - 1]) && std::isfinite(curve[index])) {
                painter.drawLine(pointOf(index - 1), pointOf(index));
            }
        }
    }

    const Profile& profile_;
};

ProfilePanel::ProfilePanel(const Document& document, Display& display, const Pictures& pictures,
                           const Previewer& previewer)
    : document_(document),
      display_(display),
      pictures_(pictures),
      previewer_(previewer),
      caption_(makeLabel({}, Tone::Quiet)),
      plot_(new ProfilePlot(profile_)) {
    setProperty("card", true);
    caption_->setMinimumWidth(1);
    auto* column = new QVBoxLayout(this);
    column->setSpacing(2);
    column->setContentsMargins(9, 4, 9, 9);
    caption_->setIndent(8);
    column->addLayout(
        makeRow({makeLabel("Profile", Tone::Heading), caption_, nullptr,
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
    setVisible(line && display_.showsSlice(display_.normal()));
    if (!line) {
        return;
    }
    const SlicePair pair(display_.normal(), pictures_.slices[display_.normal()].picture(),
                         previewer_.preview());
    profile_ = pair.picture() ? pair.profile(display_.frame().c, *line) : Profile();
    QString caption = "Drag the line or its ends. Ctrl+drag draws a new one.";
    if (pair.picture() && pair.picture()->isReduced()) {
        caption = "Zoom in to see the values before the steps.";
    } else if (pair.preview() && pair.preview()->report.estimated) {
        caption = "The values after the steps are an estimate.";
    }
    const bool hasChannels = document_.source()->info().shape.c > 1;
    caption_->setText((hasChannels ? QString("Channel %1. ").arg(display_.frame().c) : "") + caption);
    plot_->update();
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
