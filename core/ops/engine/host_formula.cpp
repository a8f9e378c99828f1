#include "core/ops/engine/host_formula.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {

struct HostFormula::Function {
    using Operands = std::array<std::span<const double>, 3>;
    using Bounds = std::array<Interval, 3>;

    void (*overRow)(const Operands& operands, std::span<double> out);
    Interval (*bounds)(const Bounds& operands);
};

namespace {

using HostFunction = HostFormula::Function;
using OperandBounds = HostFunction::Bounds;

template <class Scalar>
double callScalar(double a, double b, double c) {
    if constexpr (std::is_invocable_v<Scalar, double>) {
        return Scalar{}(a);
    } else if constexpr (std::is_invocable_v<Scalar, double, double>) {
        return Scalar{}(a, b);
    } else {
        return Scalar{}(a, b, c);
    }
}

template <class Scalar>
void scalarOverRow(const HostFunction::Operands& operands, std::span<double> out) {
    const auto& [a, b, c] = operands;
    const auto step = [](std::span<const double> row) { return row.size() > 1 ? 1U : 0U; };
    for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = callScalar<Scalar>(a[i * step(a)], b[i * step(b)], c[i * step(c)]);
    }
}

/// For a function that only rises or only falls with each operand, while the others stay.
template <class Scalar>
Interval boundsAtCorners(const OperandBounds& of) {
    Interval bounds{Interval{}.high, Interval{}.low};
    for (int corner = 0; corner < 8; ++corner) {
        const auto end = [&](int operand) {
            return (corner >> operand & 1) != 0 ? of[operand].high : of[operand].low;
        };
        const double value = callScalar<Scalar>(end(0), end(1), end(2));
        if (std::isnan(value)) {
            return {};
        }
        bounds = {std::min(bounds.low, value), std::max(bounds.high, value)};
    }
    // The C library's functions may be off in the last place. Zero stays, because signs matter.
    const auto nudged = [](double value, double way) {
        return value * (1 + (value < 0 ? -way : way) * 1e-15);
    };
    return {nudged(bounds.low, -1), nudged(bounds.high, 1)};
}

Interval magnitudeBounds(const Interval& of) {
    return {std::max({of.low, -of.high, 0.0}), std::max(-of.low, of.high)};
}

template <class Scalar>
HostFunction boundedBy(Scalar /*function*/, Interval (*bounds)(const OperandBounds&)) {
    return {scalarOverRow<Scalar>, bounds};
}

template <class Scalar>
HostFunction monotonic(Scalar function) {
    return boundedBy(function, boundsAtCorners<Scalar>);
}

/// Rises, and is not defined below 0.
template <class Scalar>
HostFunction fromZero(Scalar function) {
    return boundedBy(function, [](const OperandBounds& of) {
        return boundsAtCorners<Scalar>({Interval{std::max(of[0].low, 0.0), of[0].high}});
    });
}

template <class Scalar>
HostFunction ofMagnitudes(Scalar function) {
    return boundedBy(function, [](const OperandBounds& of) {
        return boundsAtCorners<Scalar>({magnitudeBounds(of[0]), magnitudeBounds(of[1])});
    });
}

template <int kLimit, class Scalar>
HostFunction atMostInMagnitude(Scalar function) {
    return boundedBy(function, [](const OperandBounds&) { return Interval{-kLimit, kLimit}; });
}

template <class Scalar>
HostFunction truthValued(Scalar function) {
    return boundedBy(function, [](const OperandBounds&) { return Interval{0, 1}; });
}

constexpr auto kHostDivide = [](double a, double b) { return a / b; };
constexpr auto kHostPower = [](double a, double b) { return b == 2 ? a * a : std::pow(a, b); };
constexpr auto kHostMinimum = [](double a, double b) { return a < b || std::isnan(a) ? a : b; };
constexpr auto kHostMaximum = [](double a, double b) { return a > b || std::isnan(a) ? a : b; };

Interval quotientBounds(const OperandBounds& of) {
    return of[1].low > 0 || of[1].high < 0 ? boundsAtCorners<decltype(kHostDivide)>(of) : Interval{};
}

Interval powerBounds(const OperandBounds& of) {
    const auto atCorners = boundsAtCorners<decltype(kHostPower)>;
    if (of[0].low > 0 || (of[0].low == 0 && of[1].low > 0)) {
        return atCorners(of);
    }
    if (of[1].low != of[1].high || of[1].low <= 0) {
        return {};
    }
    return atCorners({std::fmod(of[1].low, 2) == 1 ? of[0] : magnitudeBounds(of[0]), of[1]});
}

double flooredModulo(double a, double b) {
    const double rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// The twins of kernels/formula.cl.
const std::map<std::string_view, HostFunction>& hostFunctions() {
    static const std::map<std::string_view, HostFunction> functions{
        {"add", monotonic([](double a, double b) { return a + b; })},
        {"subtract", monotonic([](double a, double b) { return a - b; })},
        {"multiply", monotonic([](double a, double b) { return a * b; })},
        {"negate", monotonic([](double a) { return -a; })},
        {"divide", boundedBy(kHostDivide, quotientBounds)},
        {"power", boundedBy(kHostPower, powerBounds)},
        {"modulo", boundedBy([](double a, double b) { return flooredModulo(a, b); },
                             [](const OperandBounds& of) {
                                 return Interval{std::min(of[1].low, 0.0), std::max(of[1].high, 0.0)};
                             })},
        {"less", truthValued([](double a, double b) { return a < b; })},
        {"greater", truthValued([](double a, double b) { return a > b; })},
        {"at_most", truthValued([](double a, double b) { return a <= b; })},
        {"at_least", truthValued([](double a, double b) { return a >= b; })},
        {"equal", truthValued([](double a, double b) { return a == b; })},
        {"unequal", truthValued([](double a, double b) { return a != b; })},
        {"and", truthValued([](double a, double b) { return a != 0 && b != 0; })},
        {"or", truthValued([](double a, double b) { return a != 0 || b != 0; })},
        {"not", truthValued([](double a) { return a == 0; })},
        {"isnan", truthValued([](double a) { return std::isnan(a); })},
        {"min", monotonic(kHostMinimum)},
        {"max", monotonic(kHostMaximum)},
        {"clip", monotonic([](double a, double low, double high) {
             return kHostMinimum(kHostMaximum(a, low), high);
         })},
        {"where",
         boundedBy([](double condition, double a, double b) { return condition != 0 ? a : b; },
                   [](const OperandBounds& of) {
                       return Interval{std::min(of[1].low, of[2].low), std::max(of[1].high, of[2].high)};
                   })},
        {"abs", ofMagnitudes([](double a) { return std::abs(a); })},
        {"hypot", ofMagnitudes([](double a, double b) { return std::hypot(a, b); })},
        {"round", monotonic([](double a) { return std::nearbyint(a); })},
        {"floor", monotonic([](double a) { return std::floor(a); })},
        {"ceil", monotonic([](double a) { return std::ceil(a); })},
        {"exp", monotonic([](double a) { return std::exp(a); })},
        {"sqrt", fromZero([](double a) { return std::sqrt(a); })},
        {"log", fromZero([](double a) { return std::log(a); })},
        {"log2", fromZero([](double a) { return std::log2(a); })},
        {"log10", fromZero([](double a) { return std::log10(a); })},
        {"sin", atMostInMagnitude<1>([](double a) { return std::sin(a); })},
        {"cos", atMostInMagnitude<1>([](double a) { return std::cos(a); })},
        {"tan",
         boundedBy([](double a) { return std::tan(a); }, [](const OperandBounds&) { return Interval{}; })},
        {"asin", atMostInMagnitude<2>([](double a) { return std::asin(a); })},
        {"acos", atMostInMagnitude<4>([](double a) { return std::acos(a); })},
        {"atan", monotonic([](double a) { return std::atan(a); })},
        {"atan2", atMostInMagnitude<4>([](double a, double b) { return std::atan2(a, b); })}};
    return functions;
}

}  // namespace

HostFormula::HostFormula(Formula formula) : formula_(std::move(formula)) {
    for (const Formula::Term& term : formula_.terms) {
        const auto found = hostFunctions().find(term.function);
        if (term.kind == Formula::Term::Kind::Call && found == hostFunctions().end()) {
            throw UsageError("the function " + quote(term.function) + " cannot be used in coordinates");
        }
        functions_.push_back(found == hostFunctions().end() ? nullptr : &found->second);
    }
}

std::span<const double> HostFormula::evaluate(
    std::span<const std::vector<double>> variables, std::vector<std::vector<double>>& rows,
    const std::function<void(std::string_view function, std::span<double>)>& afterCall) const {
    rows.resize(formula_.terms.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Formula::Term& term = formula_.terms[index];
        if (term.kind == Formula::Term::Kind::Number) {
            rows[index].assign(1, term.number);
        } else if (term.kind == Formula::Term::Kind::Variable) {
            rows[index] = variables[term.variable];
        } else {
            Function::Operands operands;
            std::size_t length = 1;
            for (std::size_t i = 0; i < operands.size(); ++i) {
                operands[i] = rows[term.operands[std::min(i, term.operands.size() - 1)]];
                length = std::max(length, operands[i].size());
            }
            rows[index].resize(length);
            functions_[index]->overRow(operands, rows[index]);
            if (afterCall) {
                afterCall(term.function, rows[index]);
            }
        }
    }
    return rows.back();
}

Interval HostFormula::bounds(std::span<const Interval> variables) const {
    std::vector<Interval> all;
    for (const Formula::Term& term : formula_.terms) {
        if (term.kind == Formula::Term::Kind::Number) {
            all.push_back(std::isnan(term.number) ? Interval{0, 0} : Interval{term.number, term.number});
        } else if (term.kind == Formula::Term::Kind::Variable) {
            all.push_back(variables[term.variable]);
        } else {
            Function::Bounds operands;
            std::ranges::transform(term.operands, operands.begin(),
                                   [&](std::size_t index) { return all[index]; });
            all.push_back(functions_[all.size()]->bounds(operands));
        }
    }
    return all.back();
}

}  // namespace voxkiln
