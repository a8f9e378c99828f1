#include "core/ops/classify/model.h"

#include <bit>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::string_view kModelMark = "Voxkiln classifier";

std::vector<std::string> modelColumns() {
    return {"entry", "index", "value"};
}

struct ModelRow {
    std::string entry;
    std::int64_t index = 0;
    double value = 0;
};

/// Of the values and not of their text, so that other line ends or a byte-order mark do no harm.
class RowChecksum {
public:
    void add(const ModelRow& row) {
        const std::array numbers{
            row.index,
            static_cast<std::int64_t>(std::bit_cast<std::int32_t>(static_cast<float>(row.value) + 0.0F))};
        bytes_.append(row.entry).append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
    }
    std::int64_t value() const { return std::stoll(digest(bytes_).substr(0, 8), nullptr, 16); }

private:
    std::string bytes_;
};

class ModelReader {
public:
    explicit ModelReader(const ColumnTable& rows) : rows_(rows) {}

    ClassifierModel read() {
        if (rows_.names() != modelColumns() || rows_.rowCount() == 0 || rowAt(0).entry != kModelMark) {
            throw UsageError("the model is none that Voxkiln has saved");
        }
        if (const std::int64_t version = take(kModelMark).index; version != ClassifierModel::kVersion) {
            throw UsageError("the model has version " + std::to_string(version) +
                             ", and this Voxkiln reads version " + std::to_string(ClassifierModel::kVersion) +
                             "; update Voxkiln");
        }
        if (rowAt(rows_.rowCount() - 1).entry != "end") {
            throw UsageError("the model is cut short; copy or save it again");
        }
        readDescription();
        while (!comes("end")) {
            require(std::ssize(model_.forest.roots) < Forest::kMostTrees);
            model_.forest.roots.push_back(static_cast<std::int32_t>(model_.forest.nodes.size()));
            readNode(0);
        }
        require(!model_.forest.roots.empty() && next_ + 1 == rows_.rowCount());
        if (rowAt(next_).index != checksum_.value()) {
            throw UsageError("the model is damaged: its checksum is wrong; copy or save it again");
        }
        return std::move(model_);
    }

private:
    void require(bool holds) const {
        if (!holds) {
            throw UsageError("the model is damaged near line " + std::to_string(next_ + 1) +
                             "; copy or save it again");
        }
    }

    ModelRow rowAt(std::size_t row) const {
        require(row < rows_.rowCount());
        const Table::Cell entry = rows_.at(row, 0);
        const double index = rows_.numberAt(row, 1).value_or(-1);
        const double value = rows_.numberAt(row, 2).value_or(NAN);
        require(std::holds_alternative<std::string>(entry) && index >= 0 && index < 0x1p32 &&
                std::abs(value) <= std::numeric_limits<float>::max());
        return {std::get<std::string>(entry), std::llround(index), value};
    }

    bool comes(std::string_view word) const { return rowAt(next_).entry.starts_with(word); }

    /// With what follows `word` as its entry.
    ModelRow take(std::string_view word) {
        ModelRow row = rowAt(next_++);
        require(row.entry.starts_with(word));
        checksum_.add(row);
        row.entry = std::string(trim(row.entry.substr(word.size())));
        return row;
    }

    void readDescription() {
        model_.dtype = take("type").entry;
        while (comes("channel")) {
            model_.channels.push_back(take("channel").entry);
        }
        std::vector<std::int32_t>& labels = model_.forest.labels;
        while (comes("class")) {
            const ModelRow row = take("class");
            require(row.index > (labels.empty() ? 0 : labels.back()) && row.index <= 255);
            labels.push_back(static_cast<std::int32_t>(row.index));
            model_.classes.push_back(row.entry);
        }
        for (double& sigma : model_.features.sigma) {
            const ModelRow row = take("sigma");
            require(row.value >= 0);
            sigma = row.value;
            model_.isPhysical = row.entry == "um";
        }
        model_.features.scales = take("scales").index;
        model_.features.hasTexture = take("texture").index != 0;
        require(model_.features.scales <= Features::kMostScales && featureCount() > 0 &&
                featureCount() <= Forest::kMostFeatures && std::ssize(labels) <= Forest::kMostClasses);
    }

    std::int64_t featureCount() const { return std::ssize(model_.channels) * model_.features.count(); }

    void readNode(std::int64_t depth) {
        std::vector<Forest::Node>& nodes = model_.forest.nodes;
        const ModelRow row = take("");
        const bool isLeaf = row.entry == "leaf";
        require(isLeaf ? row.index < std::ssize(model_.classes)
                       : row.entry == "split" && row.index < featureCount() && depth < Forest::kDeepest);
        const std::size_t place = nodes.size();
        nodes.push_back({static_cast<float>(row.value), static_cast<std::uint32_t>(row.index)});
        if (!isLeaf) {
            readNode(depth + 1);
            nodes[place].setWay(nodes.size() - place);
            readNode(depth + 1);
        }
    }

    const ColumnTable& rows_;
    std::size_t next_ = 0;
    RowChecksum checksum_;
    ClassifierModel model_;
};

}  // namespace

std::string nameInModel(const std::string& name) {
    std::string plain = validUtf8(name);
    std::ranges::replace_if(
        plain, [](unsigned char letter) { return letter < ' '; }, ' ');
    return std::string(trim(plain));
}

ClassifierModel ClassifierModel::fromRows(const ColumnTable& rows) {
    return ModelReader(rows).read();
}

Table ClassifierModel::rows() const {
    Table table{modelColumns()};
    RowChecksum checksum;
    const auto add = [&](const std::string& entry, std::int64_t index, double value = 0) {
        const ModelRow row{nameInModel(entry), index, value};
        checksum.add(row);
        table.rows.push_back({row.entry, index, value});
    };
    add(std::string(kModelMark), kVersion);
    add("type " + dtype, 0);
    for (std::int64_t channel = 0; channel < std::ssize(channels); ++channel) {
        add("channel " + channels[channel], channel);
    }
    for (std::size_t each = 0; each < classes.size(); ++each) {
        add("class " + classes[each], forest.labels[each]);
    }
    for (const Axis axis : kAxes) {
        add(isPhysical ? "sigma um" : "sigma voxels", axis, features.sigma[axis]);
    }
    add("scales", features.scales);
    add("texture", features.hasTexture ? 1 : 0);
    for (const Forest::Node& node : forest.nodes) {
        // Nine digits are enough to give the same float32 back.
        add(node.way() == 0 ? "leaf" : "split", node.feature(),
            parseNumber(formatNumber(node.threshold, 9)).value_or(0));
    }
    table.rows.push_back({"end", checksum.value(), 0.0});
    return table;
}

}  // namespace voxkiln
