#include "app/cli/command_line.h"
#include "core/device/bundled_driver.h"

int main(int argc, char** argv) {
    voxkiln::prepareBundledDriver();
    return voxkiln::runCommandLine(argc, argv);
}
