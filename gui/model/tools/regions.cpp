#include "gui/model/tools/regions.h"

namespace voxkiln {

bool Regions::apply() const {
    const Node* shown = document_.shownNode();
    return step() || (shown != nullptr && !document_.shownStep() && shown->kind == ResultKind::Volume &&
                      shown->info.shape.t > 1 && !isDiscrete(shown->info.content[0]));
}

std::vector<Marking> Regions::all() const {
    const std::optional<std::size_t> index = step();
    try {
        std::vector<Marking> regions =
            parseMarkings(index ? settingFor(document_.pipeline().steps[*index], "regions", 0) : "");
        for (std::size_t number = 0; number < regions.size(); ++number) {
            std::string& name = regions[number].name;
            name = name.empty() ? "Region " + std::to_string(number + 1) : name;
        }
        return regions;
    } catch (const UsageError&) {
        // The step's card says what is wrong.
        return {};
    }
}

void Regions::add(Marking region) {
    std::vector<Marking> regions = all();
    for (std::size_t number = regions.size() + 1;
         region.name.empty() || std::ranges::count(regions, region.name, &Marking::name) > 0; ++number) {
        region.name = "Region " + std::to_string(number);
    }
    regions.push_back(std::move(region));
    save(regions);
}

void Regions::replace(std::size_t number, const Marking& region) {
    if (std::vector<Marking> regions = all(); number < regions.size()) {
        regions[number] = region;
        save(regions);
    }
}

void Regions::save(const std::vector<Marking>& regions) {
    const std::vector<Step>& steps = document_.pipeline().steps;
    const std::optional<std::size_t> index = step();
    Step measuring = index ? steps[*index] : Step{.operation = "measure_regions"};
    measuring.settings["regions"] = formatMarkings(regions);
    index ? editor_.replace(*index, measuring)
          : editor_.insertAfter(steps.empty() ? std::string(kSourceId) : steps.back().id, measuring);
}

}  // namespace voxkiln
