#include "core/ops/task.h"

#include "core/base/text.h"

namespace voxkiln {

std::function<Measurement::Fixed(const std::vector<double>&)> Measurement::asSetting(
    const std::string& name) {
    return [name](const std::vector<double>& found) {
        return Fixed{{}, {{name, formatNumber(found.at(0))}}};
    };
}

const Tiled* Task::tiled() const {
    if (const Swept* own = swept()) {
        return own->atOnce ? &*own->atOnce : nullptr;
    }
    return std::get_if<Tiled>(&way_);
}

const Measurement* Task::measurement() const {
    if (const auto* table = std::get_if<Tabulated>(&way_)) {
        return std::get_if<Measurement>(&table->rows);
    }
    return before_ ? &*before_ : nullptr;
}

const Table* Task::knownRows() const {
    const auto* table = std::get_if<Tabulated>(&way_);
    return table != nullptr ? std::get_if<Table>(&table->rows) : nullptr;
}

}  // namespace voxkiln
