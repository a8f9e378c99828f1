#include "core/pipeline/node.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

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

/// The numbers of a description that steps can depend on, as bytes.
std::string fingerprintOf(const VolumeInfo& info) {
    std::vector<double> numbers{info.timing.interval.value_or(0), info.timing.start};
    const auto add = [&](const auto& list) { numbers.insert(numbers.end(), list.begin(), list.end()); };
    for (const Axis axis : kAxes) {
        numbers.push_back(info.spacing[axis].value_or(0));
        add(info.placement.rows[axis]);
        add(info.toWorld().rows[axis]);
    }
    add(info.timing.stamps);
    for (std::int64_t c = 0; c < info.shape.c; ++c) {
        numbers.insert(numbers.end(), {static_cast<double>(info.content[c]), info.saturationOf(c)});
    }
    for (const Recorded::Part& part : info.recorded.parts) {
        std::ranges::for_each(part.bounds, add);
    }
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)};
}

}  // namespace

NodePointer sourceNode(std::shared_ptr<const Source> source, const std::string& id) {
    Node node{id, id, digest(source->identity() + fingerprintOf(source->info())), ResultKind::Volume,
              source->info()};
    if (const auto* rows = dynamic_cast<const TableSource*>(source.get())) {
        node.kind = ResultKind::Table;
        node.known = rows->table();
    }
    node.source = std::move(source);
    return std::make_shared<const Node>(std::move(node));
}

std::vector<const Node*> nodesBehind(const Node& last, bool throughTables) {
    std::set<const Node*> seen;
    std::vector<const Node*> order;
    listBehind(last, throughTables, seen, order);
    return order;
}

std::shared_ptr<const Inquiry> awaitedBy(const Node& node) {
    for (const Node* step : nodesBehind(node)) {
        if (step->awaited) {
            return step->awaited;
        }
    }
    return nullptr;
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
