#include "core/pipeline/node.h"

#include <set>

#include "core/base/error.h"

namespace voxkiln {
namespace {

void listBehind(const Node& node, bool throughTables, std::set<const Node*>& seen,
                std::vector<const Node*>& order) {
    if (!seen.insert(&node).second) {
        return;
    }
    for (const Node::Channel& channel : node.channels) {
        for (const NodePointer& input : channel.inputs) {
            listBehind(*input, throughTables, seen, order);
        }
        for (std::size_t index = 0; throughTables && index < channel.tables.size(); ++index) {
            listBehind(*channel.tables[index], throughTables, seen, order);
        }
    }
    order.push_back(&node);
}

}  // namespace

std::vector<const Node*> nodesBehind(const Node& last, bool throughTables) {
    std::set<const Node*> seen;
    std::vector<const Node*> order;
    listBehind(last, throughTables, seen, order);
    return order;
}

void frameRows(Table& framed, const Table& rows, const Node& node, std::optional<std::int64_t> t,
               std::optional<std::int64_t> c) {
    const bool hasSeconds = node.kind == ResultKind::Table && node.info.timing.isKnown() &&
                            (node.info.shape.t > 1 || node.info.timing.secondsAt(0) != 0);
    const std::size_t columns = rows.columns.size() + (hasSeconds ? 3 : 2);
    if (!framed.columns.empty() && framed.columns.size() != columns) {
        throw UsageError(node.name +
                         " makes different columns for different channels; use the same settings for all");
    }
    framed.columns = {"t", "c"};
    framed.columns.insert(framed.columns.end(), rows.columns.begin(), rows.columns.end());
    framed.columns.resize(columns, "t_s");
    const Table::Cell time = t ? Table::Cell(*t) : Table::Cell("all");
    const Table::Cell channel = c ? Table::Cell(*c) : Table::Cell("all");
    const Table::Cell seconds = t ? Table::Cell(node.info.timing.secondsAt(*t)) : Table::Cell("");
    framed.rows.resize(rows.rows.size());
    for (std::size_t row = 0; row < framed.rows.size(); ++row) {
        std::vector<Table::Cell>& cells = framed.rows[row];
        // Rows are reused, and to assign a cell is quicker than to make one.
        cells.resize(columns);
        cells.back() = seconds;
        cells[0] = time;
        cells[1] = channel;
        std::ranges::copy(rows.rows[row], cells.begin() + 2);
    }
}

}  // namespace voxkiln
