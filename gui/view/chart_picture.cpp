#include "gui/view/chart_picture.h"

#include <vtkAxis.h>
#include <vtkBrush.h>
#include <vtkChartLegend.h>
#include <vtkChartXY.h>
#include <vtkContext2D.h>
#include <vtkContextDevice2D.h>
#include <vtkContextScene.h>
#include <vtkDoubleArray.h>
#include <vtkPen.h>
#include <vtkPlotPoints.h>
#include <vtkTable.h>
#include <vtkTextProperty.h>

#include <QPainter>
#include <QPalette>
#include <cmath>

#include "core/ops/render/colour_map.h"
#include "core/ops/render/scale_bar.h"
#include "gui/view/painter_device.h"

namespace voxkiln {
namespace {

vtkColor4ub vtkColourOf(const QColor& colour) {
    return {static_cast<unsigned char>(colour.red()), static_cast<unsigned char>(colour.green()),
            static_cast<unsigned char>(colour.blue()), static_cast<unsigned char>(colour.alpha())};
}

void colourText(vtkTextProperty& text, const QColor& colour) {
    text.SetColor(colour.redF(), colour.greenF(), colour.blueF());
}

/// With a margin, except where bars stand and lines end.
Interval rangeOfChart(const Chart& chart, bool isAcross) {
    if (chart.density) {
        return chart.density->ranges[isAcross ? 0 : 1];
    }
    Interval range{HUGE_VAL, -HUGE_VAL};
    const ChartSeries::Kind kind =
        chart.series.empty() ? ChartSeries::Kind::Points : chart.series.front().kind;
    const bool hasBars = kind == ChartSeries::Kind::Bars;
    for (const ChartSeries& series : chart.series) {
        const double reach = hasBars && isAcross ? series.width / 2 : 0;
        for (const double value : isAcross ? series.x : series.y) {
            if (std::isfinite(value)) {
                range = {std::min(range.low, value - reach), std::max(range.high, value + reach)};
            }
        }
    }
    if (!(range.low <= range.high) || !std::isfinite(range.high - range.low)) {
        return {0, 1};
    }
    const double size = std::max(std::abs(range.low), std::abs(range.high));
    const bool isFlat = range.high - range.low <= 1e-5 * size;
    const double margin = isFlat                                          ? (size > 0 ? size / 20 : 1)
                          : isAcross && kind != ChartSeries::Kind::Points ? 0
                                                                          : (range.high - range.low) / 16;
    return {hasBars && !isAcross ? 0 : range.low - margin, range.high + margin};
}

/// VTK's own would leave a short axis with one number, which gives no scale.
void setTicks(vtkAxis& axis, const Interval& range, int parts, bool areWhole) {
    const double step =
        std::max(roundNumberBelow((range.high - range.low) / std::max(parts, 2)), areWhole ? 1.0 : 0.0);
    const vtkNew<vtkDoubleArray> ticks;
    for (int tick = 0; tick < 100 && (std::ceil(range.low / step) + tick) * step <= range.high; ++tick) {
        ticks->InsertNextValue((std::ceil(range.low / step) + tick) * step);
    }
    axis.SetCustomTickPositions(ticks);
}

void setUpAxis(vtkAxis& axis, const std::string& title, const Interval& range, const QPalette& palette) {
    QColor faint = palette.placeholderText().color();
    axis.SetTitle(title);
    axis.SetBehavior(vtkAxis::FIXED);
    axis.SetRange(range.low, range.high);
    axis.SetNotation(vtkAxis::PRINTF_NOTATION);
    axis.SetLabelFormat("%.7g");
    axis.GetPen()->SetColor(vtkColourOf(faint));
    colourText(*axis.GetLabelProperties(), palette.text().color());
    colourText(*axis.GetTitleProperties(), palette.text().color());
    faint.setAlpha(45);
    axis.GetGridPen()->SetColor(vtkColourOf(faint));
}

/// The outline of the bars, with gaps. As bars of VTK, those of two series would stand beside each other.
ChartSeries stepsOfBars(const ChartSeries& bars) {
    constexpr double kHalfABar = 0.46;
    ChartSeries steps = bars;
    steps.x.clear();
    steps.y.clear();
    for (std::size_t bar = 0; bar < bars.x.size(); ++bar) {
        const double left = bars.x[bar] - kHalfABar * bars.width;
        const double right = bars.x[bar] + kHalfABar * bars.width;
        steps.x.insert(steps.x.end(), {left, left, right, right});
        steps.y.insert(steps.y.end(), {0, bars.y[bar], bars.y[bar], 0});
    }
    return steps;
}

void addSeries(vtkChartXY& chart, const ChartSeries& series, const QPalette& palette) {
    using Kind = ChartSeries::Kind;
    const vtkNew<vtkTable> table;
    const std::vector<double> zeros(series.x.size());
    for (const auto& [name, values] : {std::pair("x", &series.x), {"y", &series.y}, {"zero", &zeros}}) {
        const vtkNew<vtkDoubleArray> column;
        column->SetName(name);
        column->SetNumberOfValues(std::ssize(*values));
        std::ranges::copy(*values, column->GetPointer(0));
        table->AddColumn(column);
    }
    const QColor colour = series.colour
                              ? QColor(*series.colour)
                              : (series.isFaint ? palette.placeholderText() : palette.highlight()).color();
    vtkPlot& plot = *chart.AddPlot(series.kind == Kind::Line   ? vtkChart::LINE
                                   : series.kind == Kind::Bars ? vtkChart::AREA
                                                               : vtkChart::POINTS);
    plot.SetInputData(table, 0, 1);
    plot.SetLabel(series.name);
    plot.SetLegendVisibility(!series.name.empty());
    plot.GetPen()->SetColor(vtkColourOf(colour));
    plot.GetBrush()->SetColor(vtkColourOf(colour));
    if (series.kind == Kind::Bars) {
        plot.SetInputArray(2, "zero");
    } else if (series.kind == Kind::Line) {
        plot.SetWidth(static_cast<float>(series.width));
    } else {
        vtkPlotPoints::SafeDownCast(&plot)->SetMarkerSize(static_cast<float>(series.width));
    }
}

/// On a logarithmic scale. Where there is no voxel it is clear.
QImage densityImage(const ChannelScatter& scatter) {
    QImage image(static_cast<int>(scatter.bins[0]), static_cast<int>(scatter.bins[1]), QImage::Format_ARGB32);
    const double most = std::log1p(static_cast<double>(std::ranges::max(scatter.counts)));
    const ColourMap colourOf({.contrast = {-most / 3, 1.2 * most}, .colourMap = "fire"});
    for (int at = 0; at < std::ssize(scatter.counts); ++at) {
        const auto count = static_cast<double>(scatter.counts[at]);
        image.setPixel(at % image.width(), image.height() - 1 - at / image.width(),
                       count > 0 ? colourOf(std::log1p(count)) : 0);
    }
    return image;
}

}  // namespace

ChartPicture::ChartPicture(const Chart& chart, const QSize& size, double pixelRatio, const QFont& font,
                           const QPalette& palette)
    : image(size * pixelRatio, QImage::Format_ARGB32_Premultiplied) {
    image.setDevicePixelRatio(pixelRatio);
    image.fill(Qt::transparent);
    const vtkNew<vtkChartXY> drawn;
    const Interval across = rangeOfChart(chart, true);
    const Interval up = rangeOfChart(chart, false);
    vtkAxis& bottom = *drawn->GetAxis(vtkAxis::BOTTOM);
    vtkAxis& left = *drawn->GetAxis(vtkAxis::LEFT);
    for (const ChartSeries& series : chart.series) {
        if (series.x.size() > (series.kind == ChartSeries::Kind::Line ? 1 : 0)) {
            addSeries(*drawn, series.kind == ChartSeries::Kind::Bars ? stepsOfBars(series) : series, palette);
        }
    }
    setUpAxis(bottom, chart.xTitle, across, palette);
    setUpAxis(left, chart.yTitle, up, palette);
    const bool hasBars = !chart.series.empty() && chart.series.front().kind == ChartSeries::Kind::Bars;
    setTicks(bottom, across, size.width() / 150, hasBars && chart.series.front().width >= 1);
    setTicks(left, up, size.height() / 90, hasBars);
    drawn->SetAutoAxes(false);
    drawn->SetRenderEmpty(true);
    drawn->SetHiddenAxisBorder(QFontMetrics(font).height());
    drawn->SetShowLegend(
        std::ranges::any_of(chart.series, [](const auto& series) { return !series.name.empty(); }));
    vtkChartLegend& legend = *drawn->GetLegend();
    legend.SetInline(false);
    legend.SetVerticalAlignment(vtkChartLegend::CENTER);
    legend.GetBrush()->SetOpacity(0);
    legend.GetPen()->SetLineType(vtkPen::NO_PEN);
    colourText(*legend.GetLabelProperties(), palette.text().color());

    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(font);
    const vtkNew<vtkContextScene> scene;
    scene->SetGeometry(size.width(), size.height());
    scene->AddItem(drawn);
    const vtkNew<vtkContext2D> context;
    context->Begin(deviceFor(painter, size));
    scene->Paint(context);
    context->End();

    area = {QPointF(bottom.GetPoint1()[0], size.height() - static_cast<double>(left.GetPoint2()[1])),
            QPointF(bottom.GetPoint2()[0], size.height() - static_cast<double>(left.GetPoint1()[1]))};
    toImage.translate(area.left(), area.bottom())
        .scale(area.width() / (across.high - across.low), -area.height() / (up.high - up.low))
        .translate(-across.low, -up.low);
    painter.setClipping(false);
    painter.setCompositionMode(QPainter::CompositionMode_DestinationOver);
    if (chart.density) {
        painter.drawImage(area, densityImage(*chart.density));
    }
    painter.fillRect(QRect({}, size), palette.base());
}

}  // namespace voxkiln
