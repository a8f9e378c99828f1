#include "gui/model/tables/chart.h"

#include <algorithm>
#include <cmath>

#include "core/ops/render/scale_bar.h"

namespace voxkiln {
namespace {

constexpr std::uint32_t kSelectedInChart = 0xffff7a59;

}  // namespace

std::string titleOfColumn(const std::string& column) {
    if (column == "t" || column == "t_s") {
        return column == "t" ? "time point" : "time (s)";
    }
    std::string title = column;
    for (const auto& [suffix, unit] :
         {std::pair<std::string, std::string>("_um3", " (µm³)"), {"_um2", " (µm²)"}, {"_um", " (µm)"}}) {
        if (column.ends_with(suffix)) {
            title = column.substr(0, column.size() - suffix.size()) + unit;
        }
    }
    std::ranges::replace(title, '_', ' ');
    return title;
}

std::uint32_t colourOfRegion(std::size_t number) {
    // Each can be told from the others, on black and on white, also by most colour-blind eyes.
    constexpr std::array<std::uint32_t, 7> kColours{0xffe69f00, 0xff56b4e9, 0xff00b884, 0xffe070b0,
                                                    0xffe85e20, 0xff8080ff, 0xffb8b820};
    return kColours.at(number % kColours.size());
}

TableCharts::TableCharts(const ColumnTable& table, std::vector<std::size_t> rows)
    : table_(table), rows_(std::move(rows)) {}

double TableCharts::valueAt(std::size_t row, std::size_t column) const {
    return column < table_.names().size() ? table_.numberAt(row, column).value_or(NAN) : NAN;
}

std::size_t TableCharts::indexOf(const std::string& column) const {
    return std::ranges::find(table_.names(), column) - table_.names().begin();
}

std::vector<std::string> TableCharts::numberColumns() const {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < table_.names().size(); ++column) {
        if (table_.column(column).type() != ColumnTable::Column::Type::Text) {
            names.push_back(table_.names()[column]);
        }
    }
    return names;
}

std::vector<std::size_t> TableCharts::plottedAmong(const std::vector<std::size_t>& rows) const {
    std::vector<std::size_t> both;
    std::ranges::set_intersection(rows_, rows, std::back_inserter(both));
    return both;
}

ChartSeries TableCharts::pointsOf(const std::string& x, const std::string& y,
                                  const std::vector<std::size_t>& rows) const {
    ChartSeries points{.x = std::vector<double>(rows.size()),
                       .y = std::vector<double>(rows.size()),
                       .width = 5,
                       .rows = rows};
    std::ranges::transform(rows, points.x.begin(),
                           [&, at = indexOf(x)](std::size_t row) { return valueAt(row, at); });
    std::ranges::transform(rows, points.y.begin(),
                           [&, at = indexOf(y)](std::size_t row) { return valueAt(row, at); });
    return points;
}

Chart TableCharts::histogram(const std::string& column, const std::vector<std::size_t>& selected) const {
    Chart chart{titleOfColumn(column), "count"};
    std::vector<double> values = pointsOf(column, {}, rows_).x;
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) {
        return chart;
    }
    const auto [low, high] = std::ranges::minmax(values);
    const bool isWhole = std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
    const double wanted = std::clamp(std::sqrt(static_cast<double>(values.size())), 8.0, 40.0);
    const double span = std::max(high - low, std::max(std::abs(low), 1e-30) * 1e-6);
    const double width = std::max(roundNumberBelow((low < high ? span : 1) / wanted), isWhole ? 1.0 : 0.0);
    // Whole numbers lie in the middle of their own bars.
    const double start = isWhole && width == 1 ? low - 0.5 : std::floor(low / width) * width;
    const double last = std::floor((high - start) / width);
    if (!std::isfinite(last)) {
        return chart;
    }
    const auto barsOf = [&](const std::vector<double>& counted) {
        ChartSeries bars{.kind = ChartSeries::Kind::Bars, .width = width};
        bars.x.resize(static_cast<std::size_t>(last) + 1);
        bars.y.resize(bars.x.size());
        for (std::size_t bar = 0; bar < bars.x.size(); ++bar) {
            bars.x[bar] = start + (static_cast<double>(bar) + 0.5) * width;
        }
        for (const double value : counted) {
            if (std::isfinite(value)) {
                ++bars.y[static_cast<std::size_t>(std::clamp((value - start) / width, 0.0, last))];
            }
        }
        return bars;
    };
    chart.series = {barsOf(values), barsOf(pointsOf(column, {}, plottedAmong(selected)).x)};
    chart.series.back().colour = kSelectedInChart;
    return chart;
}

Chart TableCharts::scatter(const std::string& x, const std::string& y,
                           const std::vector<std::size_t>& selected) const {
    Chart chart{
        titleOfColumn(x), titleOfColumn(y), {pointsOf(x, y, rows_), pointsOf(x, y, plottedAmong(selected))}};
    chart.series.back().colour = kSelectedInChart;
    chart.series.back().width = selected.size() == 1 ? 10 : 6;
    return chart;
}

Chart TableCharts::lines(const std::string& x, const std::string& y, const std::string& by,
                         const std::vector<std::size_t>& selected) const {
    std::vector<Table::Cell> names;
    std::vector<std::vector<std::size_t>> groups;
    for (const std::size_t row : rows_) {
        const Table::Cell name = table_.at(row, indexOf(by));
        const auto number = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
        if (number == names.size()) {
            names.push_back(name);
            groups.emplace_back();
        }
        groups[number].push_back(row);
    }
    Chart chart{titleOfColumn(x), titleOfColumn(y)};
    for (std::size_t number = 0; number < groups.size(); ++number) {
        ChartSeries& line = chart.series.emplace_back(pointsOf(x, y, groups[number]));
        const auto* name = std::get_if<std::string>(&names[number]);
        line.kind = groups[number].size() > 1 ? ChartSeries::Kind::Line : ChartSeries::Kind::Points;
        line.width = groups[number].size() > 1 ? 2 : 6;
        line.name = name != nullptr ? *name : "";
        line.colour = colourOfRegion(number);
    }
    chart.series.push_back(scatter(x, y, selected).series.back());
    return chart;
}

std::vector<std::size_t> TableCharts::rowsWithin(const std::string& x, const Interval& across,
                                                 const std::string& y, const Interval& up) const {
    const ChartSeries points = pointsOf(x, y, rows_);
    std::vector<std::size_t> rows;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
        if (points.x[at] >= across.low && points.x[at] < across.high &&
            (y.empty() || (points.y[at] >= up.low && points.y[at] <= up.high))) {
            rows.push_back(rows_[at]);
        }
    }
    return rows;
}

}  // namespace voxkiln
