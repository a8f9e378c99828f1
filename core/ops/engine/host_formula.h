#pragma once

#include <functional>
#include <span>

#include "core/ops/engine/formula.h"
#include "core/ops/parameter.h"

namespace voxkiln {

/// A formula in double precision, which coordinates need and many GPUs lack.
class HostFormula {
public:
    explicit HostFormula(Formula formula);

    const Formula& formula() const { return formula_; }
    /// Each variable is a row, or one number for the whole row; so is the result. `rows` is working space.
    /// `afterCall` may change what each function has returned.
    std::span<const double> evaluate(
        std::span<const std::vector<double>> variables, std::vector<std::vector<double>>& rows,
        const std::function<void(std::string_view function, std::span<double>)>& afterCall = {}) const;
    /// Holds every value but NaN that it takes while the variables stay within these.
    Interval bounds(std::span<const Interval> variables) const;

    struct Function;

private:
    Formula formula_;
    std::vector<const Function*> functions_;  ///< for each term; null unless it is a call
};

}  // namespace voxkiln
