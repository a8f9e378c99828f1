#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace voxkiln {

/// Arithmetic that a user has typed. Kernels are written from its terms, and never hold its text.
struct Formula {
    struct Term {
        enum class Kind { Number, Variable, Call };

        Kind kind = Kind::Number;
        double number = 0;
        std::size_t variable = 0;
        /// A function of kernels/formula.cl, without its "f_". Operators are functions too, such as "add".
        std::string_view function;
        std::vector<std::size_t> operands;  ///< earlier terms
    };

    std::vector<Term> terms;  ///< the last is the result

    /// Throws UsageError, which says where the text is wrong.
    static Formula parse(std::string_view text, const std::vector<std::string>& variables);

    /// The words of the text that may be names, in lower case.
    static std::vector<std::string> namesIn(std::string_view text);
    bool uses(std::size_t variable) const;
    /// Defines `float NAME(const float* variables, __global const float* numbers)`, after kernels/formula.cl.
    /// Numbers stay out of the code, so that changing one compiles nothing.
    std::string openclFunction(const std::string& name) const;
    /// What that function takes as `numbers`. Never empty.
    std::vector<float> numbers() const;
};

}  // namespace voxkiln
