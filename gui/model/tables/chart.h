#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/volume/column_table.h"
#include "gui/model/preview/channel_scatter.h"

namespace voxkiln {

struct ChartSeries {
    enum class Kind { Points, Line, Bars };

    Kind kind = Kind::Points;
    std::string name;  ///< for the legend, if it is not empty
    std::vector<double> x;
    std::vector<double> y;
    double width = 1;                     ///< of a bar along x; else in pixels
    std::optional<std::uint32_t> colour;  ///< 0xffRRGGBB, or else the theme's
    bool isFaint = false;
    std::vector<std::size_t> rows;  ///< of the table, for each point
};

/// What a plot shows. Points that are not finite are left out, and break a line.
struct Chart {
    std::string xTitle;
    std::string yTitle;
    std::vector<ChartSeries> series;
    std::optional<ChannelScatter> density;  ///< drawn behind the series
};

/// The columns of a table that hold numbers, and the charts that are made of them.
class TableCharts {
public:
    /// Only `rows` are plotted.
    TableCharts(const ColumnTable& table, std::vector<std::size_t> rows);

    std::vector<std::string> numberColumns() const;
    /// The rows of `selected`, which are ascending, are drawn over the others.
    Chart histogram(const std::string& column, const std::vector<std::size_t>& selected) const;
    Chart scatter(const std::string& x, const std::string& y, const std::vector<std::size_t>& selected) const;
    /// A line for each text in the column `by`.
    Chart lines(const std::string& x, const std::string& y, const std::string& by,
                const std::vector<std::size_t>& selected) const;
    /// With `across.high` left out, as a bar leaves it to the next.
    std::vector<std::size_t> rowsWithin(const std::string& x, const Interval& across,
                                        const std::string& y = {}, const Interval& up = {}) const;

private:
    /// NaN if it is no number.
    double valueAt(std::size_t row, std::size_t column) const;
    std::size_t indexOf(const std::string& column) const;
    ChartSeries pointsOf(const std::string& x, const std::string& y,
                         const std::vector<std::size_t>& rows) const;
    std::vector<std::size_t> plottedAmong(const std::vector<std::size_t>& rows) const;

    const ColumnTable& table_;
    std::vector<std::size_t> rows_;
};

/// Such as "volume (µm³)" for volume_um3.
std::string titleOfColumn(const std::string& column);
/// The same in the views and in the plot.
std::uint32_t colourOfRegion(std::size_t number);

}  // namespace voxkiln
