#include "core/formats/csv.h"

#include <gtest/gtest.h>

#include <limits>

namespace voxkiln {
namespace {

std::string formatCsv(const Table& table) {
    return csvHeader(table) + csvRows(table);
}

std::string cell(const Table::Cell& value) {
    const std::string text = formatCsv({{"x"}, {{value}}});
    return text.substr(3, text.size() - 5);
}

TEST(Csv, HasAHeaderAndOneLineARow) {
    EXPECT_EQ(formatCsv({{"t", "mean"}, {{std::int64_t{0}, 1.5}, {std::int64_t{-1}, -0.1}}}),
              "t,mean\r\n0,1.5\r\n-1,-0.1\r\n");
}

TEST(Csv, NumbersKeepEveryDigit) {
    EXPECT_EQ(cell(std::int64_t{9007199254740993}), "9007199254740993");
    EXPECT_EQ(cell(0.1 + 0.2), "0.30000000000000004");
    EXPECT_EQ(cell(std::numeric_limits<double>::quiet_NaN()), "nan");
}

TEST(Csv, TextWithSeparatorsIsQuoted) {
    EXPECT_EQ(cell("a,b"), "\"a,b\"");
    EXPECT_EQ(cell("a;b"), "\"a;b\"");
    EXPECT_EQ(cell("a\nb"), "\"a\nb\"");
    EXPECT_EQ(cell("5\" dish"), "\"5\"\" dish\"");
}

TEST(Csv, TextIsNeverAFormula) {
    for (const std::string text : {"=1+1", "+GFP", "-control", "@A1"}) {
        EXPECT_EQ(cell(text), "'" + text);
    }
    EXPECT_EQ(cell(" =1"), "' =1");
    EXPECT_EQ(formatCsv({{"=x"}, {}}), "'=x\r\n");
}

}  // namespace
}  // namespace voxkiln
