#include "core/ops/filter/morphology.h"

#include "core/ops/arithmetic/subtract.h"
#include "core/ops/filter/footprint.h"

namespace voxkiln {
namespace {

/// Removes what is narrower than the window and stands out from this background.
Composition::Value addBackground(Composition& steps, const ShapedWindow& window, Background background,
                                 const Border& border) {
    const auto erode = [&](Composition::Value input) {
        return window.addExtreme(steps, input, Fold::Minimum, border);
    };
    const auto dilate = [&](Composition::Value input) {
        return window.addExtreme(steps, input, Fold::Maximum, border, true);
    };
    return background == Background::Dark ? dilate(erode(0)) : erode(dilate(0));
}

Composition composeBackground(Composition steps, const ShapedWindow& window, Background background,
                              const Border& border) {
    addBackground(steps, window, background, border);
    return steps;
}

Composition composeTopHat(Composition steps, const ShapedWindow& window, Background background,
                          const Border& border) {
    const Composition::Value level = addBackground(steps, window, background, border);
    const DType input = steps.typeOf(0);
    steps.add({background == Background::Dark ? std::vector<Composition::Value>{0, level}
                                              : std::vector<Composition::Value>{level, 0},
               isInteger(input) && !isSigned(input) ? input : DType::Float32,
               [](Context& context, const Tile& tile) {
                   return subtract(context, tile.input(), tile.inputs[1].array,
                                   tile.box.relativeTo(tile.inputs[1].box), tile.output());
               }});
    return steps;
}

template <Background kBackground>
Task prepareBackground(const Arguments& arguments) {
    const Border border = borderOf(arguments);
    return composeBackground(Composition(arguments.inputs(), border.mode), ShapedWindow::of(arguments),
                             kBackground, border)
        .task(arguments);
}

}  // namespace

DeviceArray opening(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                    const Output& output) {
    return composeBackground({input, border.mode}, {window}, Background::Dark, border)
        .apply(context, input, output);
}

DeviceArray closing(Context& context, const DeviceArray& input, const Index3& window, const Border& border,
                    const Output& output) {
    return composeBackground({input, border.mode}, {window}, Background::Bright, border)
        .apply(context, input, output);
}

DeviceArray topHat(Context& context, const DeviceArray& input, const Index3& window, Background background,
                   const Border& border, const Output& output) {
    return composeTopHat({input, border.mode}, {window}, background, border).apply(context, input, output);
}

Operation openingOperation() {
    return {.name = "opening",
            .label = "Opening",
            .family = "Morphology",
            .help = "A minimum and then a maximum. Removes bright things narrower than the box or ball.",
            .parameters = withBorder({windowSizeParameter(31), windowShapeParameter()}),
            .prepare = prepareBackground<Background::Dark>,
            .knownAnswer = {"size=4", known::edgeAndPoint, known::edge}};
}

Operation closingOperation() {
    return {.name = "closing",
            .label = "Closing",
            .family = "Morphology",
            .help = "A maximum and then a minimum. Fills dark gaps narrower than the box or ball.",
            .parameters = withBorder({windowSizeParameter(31), windowShapeParameter()}),
            .prepare = prepareBackground<Background::Bright>,
            .knownAnswer = {"size=4",
                            [](double z, double y, double x) {
                                return known::point(z, y, x) > 0 ? 0 : known::edge(z, y, x);
                            },
                            known::edge}};
}

Operation topHatOperation() {
    Parameter size = windowSizeParameter(101);
    size.help = "A window that is wider than the objects to keep.";
    size.defaultValue = "25";
    return {
        .name = "tophat",
        .label = "Subtract background (top-hat)",
        .family = "Morphology",
        .help = "Keeps what is narrower than the box or ball, and removes the uneven background under it.",
        .parameters =
            withBorder({proportional(size),
                        windowShapeParameter(),
                        {.name = "background",
                         .label = "Background",
                         .help = "Dark for fluorescence. On a bright one, dark objects come out bright.",
                         .kind = ParameterKind::Choice,
                         .defaultValue = "dark",
                         .choices = {"dark", "bright"}}}),
        .prepare = [](const Arguments& arguments) -> Task {
            const Border border = borderOf(arguments);
            return composeTopHat(Composition(arguments.inputs(), border.mode), ShapedWindow::of(arguments),
                                 arguments.choice<Background>("background"), border)
                .task(arguments);
        },
        .knownAnswer = {"size=5", known::edgeAndPoint, known::point}};
}

}  // namespace voxkiln
