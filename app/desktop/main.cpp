#include "gui/application.h"

int main(int argc, char** argv) {
    const voxkiln::Application application(argc, argv);
    return voxkiln::Application::run();
}
