// voxkiln-helper, which Voxkiln starts by itself: see core/base/helper_process.h.

#include <iostream>

#include "core/base/platform.h"
#include "core/device/compile_service.h"
#include "core/helper/services.h"
#include "core/pipeline/rehearsals.h"

int main(int argc, char** /*argv*/) {
    using namespace voxkiln;
    if (argc > 1 || standardErrorIsTerminal()) {
        std::cerr << "voxkiln-helper is started by Voxkiln itself; the command is voxkiln\n";
        return 2;
    }
    try {
        ParserServices services = hdf5Services();
        services.merge(icsServices());
        services.merge(compoundFileServices());
        services.merge(pictureCodecServices());
#ifdef VOXKILN_ITK
        services.merge(itkServices());
#endif
        serveHelperRequests([&](const HelperRequest& request) {
            return request.service == kCompileService ? serveCompiling(request.argument)
                   : request.service == kRehearsalService
                       ? serveRehearsal(request.argument)
                       : serveParserCall(request, services.at(request.service));
        });
        return 0;
    } catch (const std::exception&) {
        return 1;  // the asker takes it for a crash
    }
}
