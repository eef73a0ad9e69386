// libFuzzer's way into the targets. With --seeds=FOLDER it only writes theirs, into a folder for each.

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "tests/fuzz/targets.h"

#include <span>

using namespace sandpiper;

namespace {

fuzz::Target chosenTarget;

void writeSeeds(const std::string &folder)
{
    for (const auto &[name, target] : fuzz::allTargets()) {
        for (int number = 0; const std::string &seed : target.seeds)
            fuzz::require(
                savePrivateFile(path::join(path::join(folder, name), std::to_string(number++)), seed).has_value());
    }
}

} // namespace

extern "C" int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    for (const std::string argument : std::span(*arguments, *count)) {
        const std::string value = argument.substr(argument.find('=') + 1);
        if (argument.starts_with("--target="))
            chosenTarget = fuzz::allTargets().at(value);
        if (argument.starts_with("--seeds=")) {
            writeSeeds(value);
            std::exit(0);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, std::size_t size)
{
    chosenTarget.read({data, size});
    return 0;
}
