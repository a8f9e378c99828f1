#include "core/device/bundled_driver.h"
#include "gui/application.h"

int main(int argc, char** argv) {
    voxkiln::prepareBundledDriver();
    const voxkiln::Application application(argc, argv);
    return voxkiln::Application::run();
}
