#include "core/formats/csv.h"

#include "core/base/text.h"

namespace voxkiln {
namespace {

std::string field(std::int64_t number) {
    return std::to_string(number);
}

std::string field(double number) {
    return formatNumber(number);
}

std::string field(const std::string& given) {
    std::string text = validUtf8(given);
    if (trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0) {
        text.insert(text.begin(), '\'');
    }
    // Spreadsheets in decimal-comma locales split at semicolons, and some at tabs.
    if (text.find_first_of(",;\"\t\r\n") == std::string::npos && trim(text) == text) {
        return text;
    }
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted.append(letter == '"' ? 2 : 1, letter);
    }
    return quoted + "\"";
}

std::string field(const Table::Cell& cell) {
    return std::visit([](const auto& value) { return field(value); }, cell);
}

template <class Cell>
void appendRow(std::string& text, const std::vector<Cell>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        text.append(i == 0 ? 0 : 1, ',').append(field(cells[i]));
    }
    text += "\r\n";
}

}  // namespace

std::string csvHeader(const Table& table) {
    std::string text;
    appendRow(text, table.columns);
    return text;
}

std::string csvRows(const Table& table) {
    std::string text;
    for (const std::vector<Table::Cell>& row : table.rows) {
        appendRow(text, row);
    }
    return text;
}

}  // namespace voxkiln
