// What makes painting quick. tests/oracle/test_classify.py checks the results.

#include "core/device/kernel_runner.h"
#include "core/volume/memory_source.h"
#include "tests/core/support/workshop.h"

namespace voxkiln::testing {
namespace {

TEST(Classifying, ANewStrokeCompilesNothingAndTeachesWhatAllAtOnceWould) {
    Context& context = nativeContext();
    const auto source = std::make_shared<MemorySource>(randomVolume({.space = {6, 30, 40}}, DType::UInt16));
    const auto previewOn = [&](Evaluator& evaluator, const std::string& strokes) {
        const Graph graph(registry(),
                          pipelineOf({"classify scales=2 result=probability strokes='" + strokes + "'"}),
                          source, {}, evaluator.finder());
        return evaluator.preview(graph.result(), Box::of(graph.result().info.shape), Accuracy::Exact).volume;
    };
    Evaluator evaluator(context, MemoryBudget::forDevice(context.device()));
    std::string strokes = "class1 radius=2 plane=z 2,5,5 2,9,20; class2 radius=2 plane=z 3,20,5 3,25,30";
    previewOn(evaluator, strokes);
    const KernelRunner::Counts before = context.kernels().counts();
    Volume last;
    for (const char* more :
         {"; class3 0,0,0", "; class1 radius=3 plane=x 1,9,39 4,20,39", "; erase radius=9 2,5,5"}) {
        last = previewOn(evaluator, strokes += more);
    }
    const KernelRunner::Counts after = context.kernels().counts();
    EXPECT_EQ(after.awaited, before.awaited);
    Evaluator fresh(context, MemoryBudget::forDevice(context.device()));
    EXPECT_TRUE(hasSameBits(last, previewOn(fresh, strokes)));
}

}  // namespace
}  // namespace voxkiln::testing
