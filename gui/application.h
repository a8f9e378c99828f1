#pragma once

#include <QApplication>

namespace voxkiln {

/// The QApplication, set up for our window.
class Application : public QApplication {
public:
    Application(int& argc, char** argv);

    /// Opens the window and what the arguments name. Returns the exit status.
    static int run();
};

}  // namespace voxkiln
