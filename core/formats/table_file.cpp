#include "core/formats/table_file.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/ops/parameter.h"
#include "core/volume/framed_table.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kLargestTableFile = std::uint64_t{1} << 30;
constexpr std::uint64_t kLargestModelFile = std::uint64_t{64} << 20;

/// Takes the fields as the parser finds them. Nothing may be thrown through that, so a fault is kept.
class TableFileRows {
public:
    explicit TableFileRows(char separator) : separator_(separator) {}

    void addField(std::string_view text) { fields_.emplace_back(trim(text)); }

    void endRow() {
        std::vector<std::string> fields = std::exchange(fields_, {});
        if (!fault_.empty() || std::ranges::all_of(fields, &std::string::empty)) {
            return;
        }
        if (block_.columns.empty()) {
            block_.columns = std::move(fields);
            table_.append(block_);
            block_.rows.resize(1);
            return;
        }
        if (fields.size() != block_.columns.size()) {
            fault_ = "row " + std::to_string(table_.rowCount() + 1) + " has " +
                     std::to_string(fields.size()) + " cells, and the heading has " +
                     std::to_string(block_.columns.size());
            return;
        }
        block_.rows[0].resize(fields.size());
        std::ranges::transform(fields, block_.rows[0].begin(),
                               [this](const std::string& text) { return cellOf(text); });
        table_.append(block_);
    }

    ColumnTable finish(const std::filesystem::path& path) {
        const auto isNumber = [](const std::string& name) { return parseNumber(name).has_value(); };
        if (fault_.empty() && std::ranges::all_of(block_.columns, isNumber)) {
            fault_ = "its first line must name the columns";
        }
        if (!fault_.empty()) {
            throw cannotRead(path, fault_);
        }
        return std::move(table_);
    }

private:
    Table::Cell cellOf(const std::string& text) const {
        std::string number = text;
        // Spreadsheets that write decimal commas separate their cells with something else.
        std::ranges::replace(number, ',', separator_ == ',' ? ',' : '.');
        if (const auto whole = parseInteger(number)) {
            return *whole;
        }
        const std::optional<double> real = parseNumber(number);
        return real ? Table::Cell(*real) : Table::Cell(text);
    }

    char separator_;
    std::vector<std::string> fields_;
    Table block_;
    ColumnTable table_;
    std::string fault_;
};

ColumnTable parseTableFile(std::string_view text, const std::filesystem::path& path) {
    text = text.substr(std::min(text.find_first_not_of("\r\n"), text.size()));
    const std::string_view heading = text.substr(0, text.find_first_of("\r\n"));
    const char separator = std::ranges::max(std::array{',', ';', '\t'}, {},
                                            [&](char each) { return std::ranges::count(heading, each); });
    // Excel's hint of the separator is a line of its own.
    text.remove_prefix(trim(heading).starts_with("sep=") ? heading.size() : 0);
    TableFileRows rows(separator);
    const auto onField = [](void* field, std::size_t size, void* to) {
        static_cast<TableFileRows*>(to)->addField({static_cast<const char*>(field), size});
    };
    const auto onRow = [](int /*last*/, void* to) { static_cast<TableFileRows*>(to)->endRow(); };
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
    csv_set_delim(&parser, separator);
    csv_set_space_func(&parser, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
    csv_set_blk_size(&parser, 1 << 20);
    if (csv_parse(&parser, text.data(), text.size(), onField, onRow, &rows) != text.size() ||
        csv_fini(&parser, onField, onRow, &rows) != 0) {
        throw cannotRead(path, "a quotation mark is out of place, or is not closed");
    }
    return rows.finish(path);
}

class TableFile final : public TableSource {
public:
    TableFile(std::filesystem::path path, std::uint64_t largest) : path_(std::move(path)) {
        const std::string text = readTextFile(path_, largest);
        identity_ = "table " + digest(text);
        try {
            table_ = std::make_shared<const FramedTable>(parseTableFile(text, path_));
        } catch (const UsageError& error) {
            throw cannotRead(path_, error.what());
        }
    }

    std::shared_ptr<const FramedTable> table() const override { return table_; }
    std::string identity() const override { return identity_; }
    Origin origin() const override { return {.files = {path_}}; }

private:
    std::filesystem::path path_;
    std::string identity_;
    std::shared_ptr<const FramedTable> table_;
};

}  // namespace

std::shared_ptr<const Source> openStepFile(const std::filesystem::path& path, const OpenOptions& options) {
    if (hasExtension(path, ".csv") || hasExtension(path, ".tsv")) {
        return std::make_shared<const TableFile>(path, kLargestTableFile);
    }
    if (hasExtension(path, kModelExtension)) {
        return std::make_shared<const TableFile>(path, kLargestModelFile);
    }
    return openSource(path, options);
}

}  // namespace voxkiln
