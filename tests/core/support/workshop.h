#pragma once

#include <gtest/gtest.h>

#include "core/pipeline/evaluator.h"
#include "tests/core/support/reference.h"

namespace voxkiln::testing {

/// VOXKILN_TEST_SMALL asks for the few small cases that sanitizers and Oclgrind have time for.
bool isSmallRun();
DeviceInfo chosenDevice();
/// The chosen device, running the kernels and transfers meant for `kind`. Shared, so that each compiles once.
Context& contextFor(DeviceKind kind);
Context& nativeContext();
const Registry& registry();
std::vector<std::string> operationNames();

Pipeline pipelineOf(const std::vector<std::string>& steps);
Finder finderOn(Context& context);
Graph graphOf(const Volume& input, const std::vector<std::string>& steps);
/// With no limit, the device's default budget.
Evaluation evaluate(Context& context, const Node& node, std::optional<std::uint64_t> limit = {});
Evaluation evaluate(const Volume& input, const std::vector<std::string>& steps);

Volume volumeOf(const Shape& shape, DType dtype, const std::function<double(Frame, const Index3&)>& valueAt,
                const Spacing& spacing = {});
Volume volumeOf(const reference::Array& array, DType dtype);
Volume rowOf(DType dtype, const std::vector<double>& values);
/// Over the whole range of an integer type, and both signs of a float.
Volume randomVolume(const Shape& shape, DType dtype, const Spacing& spacing = {});
Volume cropOf(const Volume& volume, const Box3& box);

/// NaN matches NaN.
::testing::AssertionResult agrees(const reference::Array& found, const reference::Array& expected,
                                  double tolerance = 0);
::testing::AssertionResult hasSameBits(const Volume& a, const Volume& b);

/// Whether `action` throws an `Exception` whose message has `text`.
template <class Exception, class Action>
::testing::AssertionResult failsWith(const std::string& text, Action action) {
    try {
        action();
    } catch (const Exception& error) {
        return ::testing::AssertionResult(std::string(error.what()).find(text) != std::string::npos)
               << "the message is: " << error.what();
    }
    return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace voxkiln::testing
