#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "app/python/native/bound_pipeline.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open.h"

// The library's descriptions as dicts, lists and tuples, which _core.pyi spells out. It is a header so that
// pybind11 is compiled once.

namespace voxkiln::python {

namespace py = pybind11;
using py::literals::operator""_a;

/// Bytes that are not UTF-8, as in a file's name, come back through os.fsencode.
inline py::str textOf(const std::string& bytes) {
    return py::reinterpret_steal<py::str>(
        PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

template <class Items, class Convert>
py::list listOf(const Items& items, Convert convert) {
    py::list list;
    for (const auto& item : items) {
        list.append(convert(item));
    }
    return list;
}

inline py::list textsOf(const std::vector<std::string>& texts) {
    return listOf(texts, validUtf8);
}

inline py::tuple shapeTuple(const Shape& shape) {
    return py::make_tuple(shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]);
}

inline py::dict parameterDict(const Parameter& parameter) {
    constexpr std::array kKinds{"number", "lengths", "sizes",   "factors", "choice", "flag",
                                "input",  "indices", "numbers", "text",    "file"};
    return py::dict(
        "name"_a = parameter.name, "label"_a = parameter.label, "help"_a = parameter.help,
        "kind"_a = kKinds.at(static_cast<std::size_t>(parameter.kind)), "default"_a = parameter.defaultValue,
        "required"_a = parameter.required, "low"_a = parameter.limits.low, "high"_a = parameter.limits.high,
        "choices"_a = textsOf(parameter.choices), "accepts_number"_a = parameter.acceptsNumber,
        "advanced"_a = parameter.advanced, "only_with"_a = parameter.onlyWith, "whole"_a = parameter.isWhole);
}

inline py::dict operationDict(const Operation& operation) {
    return py::dict("name"_a = operation.name, "label"_a = operation.label, "family"_a = operation.family,
                    "help"_a = operation.help, "makes_table"_a = operation.result != ResultKind::Volume,
                    "is_generator"_a = operation.isGenerator, "runs_user_code"_a = operation.runsUserCode,
                    "parameters"_a = listOf(operation.parameters, parameterDict));
}

inline py::tuple stepTuple(const Step& step) {
    py::dict settings;
    for (const auto& [key, value] : step.settings) {
        settings[textOf(key)] = textOf(value);
    }
    return py::make_tuple(step.operation, settings, textOf(step.id), textOf(step.input), step.enabled);
}

using StepFields =
    std::tuple<std::string, std::map<std::string, std::string>, std::string, std::string, bool>;

inline Step stepOf(const StepFields& fields) {
    const auto& [operation, settings, id, input, enabled] = fields;
    return {operation, id, input, enabled, settings};
}

inline Pipeline pipelineOf(const std::vector<StepFields>& steps) {
    Pipeline pipeline;
    for (const StepFields& fields : steps) {
        pipeline.steps.push_back(stepOf(fields));
    }
    return pipeline;
}

inline py::list stepList(const Pipeline& pipeline) {
    return listOf(pipeline.steps, stepTuple);
}

/// For each column its name, and then NumPy's type and the bytes, or else None and the cells.
inline py::list columnList(const ColumnTable& table) {
    using enum ColumnTable::Column::Type;
    py::list columns;
    for (std::size_t index = 0; index < table.names().size(); ++index) {
        const ColumnTable::Column& column = table.column(index);
        const py::str name = textOf(table.names()[index]);
        if (column.type() == Integer || column.type() == Real) {
            const py::bytearray bytes(reinterpret_cast<const char*>(column.bytes().data()),
                                      column.bytes().size());
            columns.append(py::make_tuple(name, column.type() == Real ? "float64" : "int64", bytes));
            continue;
        }
        py::list cells;
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            cells.append(std::visit([](const auto& value) { return py::cast(value); }, column.at(row)));
        }
        columns.append(py::make_tuple(name, py::none(), cells));
    }
    return columns;
}

}  // namespace voxkiln::python
