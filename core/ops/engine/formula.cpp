#include "core/ops/engine/formula.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

using Term = Formula::Term;

constexpr std::size_t kLongestFormula = 4096;
constexpr int kDeepestFormula = 64;

struct FormulaFunction {
    std::string_view name;
    std::size_t operands;
};

// clang-format off
constexpr std::array<FormulaFunction, 22> kFormulaFunctions{{
    {"abs", 1}, {"sqrt", 1}, {"exp", 1}, {"log", 1}, {"log2", 1}, {"log10", 1}, {"sin", 1}, {"cos", 1}, {"tan", 1},
    {"asin", 1}, {"acos", 1}, {"atan", 1}, {"floor", 1}, {"ceil", 1}, {"round", 1}, {"isnan", 1},
    {"min", 2}, {"max", 2}, {"atan2", 2}, {"hypot", 2}, {"clip", 3}, {"where", 3}}};
// clang-format on

struct BinaryOperator {
    std::string_view sign;
    std::string_view function;
    int precedence;
};

constexpr int kComparison = 3;
constexpr int kUnary = 6;
// A sign comes before any that it starts with.
// clang-format off
constexpr std::array<BinaryOperator, 20> kBinaryOperators{{
    {"or", "or", 1}, {"||", "or", 1}, {"and", "and", 2}, {"&&", "and", 2},
    {"<=", "at_most", kComparison}, {">=", "at_least", kComparison}, {"==", "equal", kComparison},
    {"!=", "unequal", kComparison}, {"<", "less", kComparison}, {">", "greater", kComparison},
    {"+", "add", 4}, {"-", "subtract", 4}, {"−", "subtract", 4}, {"**", "power", 7}, {"^", "power", 7},
    {"*", "multiply", 5}, {"×", "multiply", 5}, {"·", "multiply", 5}, {"/", "divide", 5}, {"%", "modulo", 5}}};
// clang-format on

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool isNameLetter(char letter) {
    return isDigit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z');
}

class FormulaParser {
public:
    FormulaParser(std::string_view text, const std::vector<std::string>& variables)
        : text_(lowercase(text)), rest_(trim(text_)), variables_(variables) {}

    Formula parse() {
        expression(0, 0);
        if (!rest_.empty()) {
            fail(rest_.starts_with(',') ? "an operator (decimals take a point)" : "an operator");
        }
        return {terms_};
    }

private:
    [[noreturn]] void fail(const std::string& expected) const {
        throw UsageError("expected " + expected +
                         (rest_.empty() ? " at the end" : " before " + quote(rest_)));
    }

    bool isNext(std::string_view sign) const {
        return rest_.starts_with(sign) &&
               !(isNameLetter(sign[0]) && rest_.size() > sign.size() && isNameLetter(rest_[sign.size()]));
    }

    bool take(std::string_view sign) {
        const bool found = isNext(sign);
        rest_ = found ? trim(rest_.substr(sign.size())) : rest_;
        return found;
    }

    std::size_t add(Term term) {
        terms_.push_back(std::move(term));
        return terms_.size() - 1;
    }

    std::size_t call(std::string_view function, std::vector<std::size_t> operands) {
        return add({.kind = Term::Kind::Call, .function = function, .operands = std::move(operands)});
    }

    /// Takes the operators that bind more tightly than `above`.
    std::size_t expression(int above, int depth) {
        if (depth > kDeepestFormula) {
            throw UsageError("it is nested more than " + std::to_string(kDeepestFormula) + " deep");
        }
        std::size_t left = operand(depth);
        for (bool compared = false;;) {
            const auto* next =
                std::find_if(kBinaryOperators.data(), kBinaryOperators.data() + kBinaryOperators.size(),
                             [&](const BinaryOperator& candidate) { return isNext(candidate.sign); });
            if (next == kBinaryOperators.data() + kBinaryOperators.size() || next->precedence <= above) {
                return left;
            }
            if (compared && next->precedence == kComparison) {
                fail("'and' between two comparisons");
            }
            compared = next->precedence == kComparison;
            take(next->sign);
            // Powers group from the right, and may have a sign: 2^-x.
            left = call(next->function, {left, expression(std::min(next->precedence, kUnary), depth + 1)});
        }
    }

    std::size_t operand(int depth) {
        if (take("-") || take("−")) {
            return call("negate", {expression(kUnary, depth + 1)});
        }
        if (take("+")) {
            return expression(kUnary, depth + 1);
        }
        if (take("not") || take("!")) {
            return call("not", {expression(kComparison - 1, depth + 1)});
        }
        if (take("(")) {
            const std::size_t inner = expression(0, depth + 1);
            if (!take(")")) {
                fail("')'");
            }
            return inner;
        }
        if (rest_.empty() || (!isNameLetter(rest_[0]) && rest_[0] != '.')) {
            fail("a number or a name");
        }
        return isDigit(rest_[0]) || rest_[0] == '.' ? number() : named(depth);
    }

    std::size_t number() {
        std::size_t length = std::min(rest_.find_first_not_of("0123456789."), rest_.size());
        if (rest_.substr(length).starts_with('e')) {
            length = std::min(rest_.find_first_not_of("0123456789", length + 2), rest_.size());
        }
        const auto value = parseNumber(rest_.substr(0, length));
        if (!value || *value > FLT_MAX) {
            fail("a number that float32 can hold");
        }
        rest_ = trim(rest_.substr(length));
        return add({.number = *value});
    }

    std::size_t named(int depth) {
        const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, isNameLetter));
        take(name);
        if (const auto found = std::ranges::find(variables_, name); found != variables_.end()) {
            return add({.kind = Term::Kind::Variable,
                        .variable = static_cast<std::size_t>(found - variables_.begin())});
        }
        if (name == "pi" || name == "nan") {
            return add({.number = name == "pi" ? std::numbers::pi : std::nan("")});
        }
        std::vector<std::string> known = variables_;
        for (const FormulaFunction& function : kFormulaFunctions) {
            if (function.name == name) {
                return call(function.name, argumentsOf(function, depth));
            }
            known.emplace_back(function.name);
        }
        throw UsageError("unknown name " + quote(name) + "; " + suggest(name, known));
    }

    std::vector<std::size_t> argumentsOf(const FormulaFunction& function, int depth) {
        std::vector<std::size_t> operands;
        while (operands.size() < function.operands && take(operands.empty() ? "(" : ",")) {
            operands.push_back(expression(0, depth + 1));
        }
        if (operands.size() < function.operands || !take(")")) {
            fail(std::string(function.name) + " to have " + std::to_string(function.operands) +
                 (function.operands > 1 ? " arguments" : " argument") + " in brackets");
        }
        return operands;
    }

    std::string text_;
    std::string_view rest_;
    const std::vector<std::string>& variables_;
    std::vector<Term> terms_;
};

}  // namespace

Formula Formula::parse(std::string_view text, const std::vector<std::string>& variables) {
    if (text.size() > kLongestFormula) {
        throw UsageError("a formula may have " + std::to_string(kLongestFormula) + " characters at most");
    }
    return FormulaParser(text, variables).parse();
}

std::vector<std::string> Formula::namesIn(std::string_view text) {
    std::string words = lowercase(text);
    std::ranges::replace_if(words, std::not_fn(isNameLetter), ' ');
    std::vector<std::string> names = split(words, ' ');
    std::erase_if(names, [](const std::string& name) { return name.empty() || isDigit(name.front()); });
    return names;
}

bool Formula::uses(std::size_t variable) const {
    return std::ranges::any_of(terms, [&](const Term& term) {
        return term.kind == Term::Kind::Variable && term.variable == variable;
    });
}

std::string Formula::openclFunction(const std::string& name) const {
    const auto termName = [](std::size_t index) { return "t" + std::to_string(index); };
    std::string code = "INLINE float " + name + "(const float* variables, __global const float* numbers) {\n";
    std::size_t numbersUsed = 0;
    for (std::size_t index = 0; index < terms.size(); ++index) {
        const Term& term = terms[index];
        std::vector<std::string> operands(term.operands.size());
        std::ranges::transform(term.operands, operands.begin(), termName);
        code += "const float " + termName(index) + " = ";
        code += term.kind == Term::Kind::Number ? "numbers[" + std::to_string(numbersUsed++) + "];\n"
                : term.kind == Term::Kind::Variable
                    ? "variables[" + std::to_string(term.variable) + "];\n"
                    : "f_" + std::string(term.function) + "(" + join(operands, ", ") + ");\n";
    }
    return code + "return " + termName(terms.size() - 1) + ";\n}\n";
}

std::vector<float> Formula::numbers() const {
    std::vector<float> values;
    for (const Term& term : terms) {
        if (term.kind == Term::Kind::Number) {
            values.push_back(static_cast<float>(term.number));
        }
    }
    values.push_back(0);
    return values;
}

}  // namespace voxkiln
