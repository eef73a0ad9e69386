#include "tests/fuzz/targets.h"

#include "core/base/system/disk.h"

#include <algorithm>
#include <cstdio>

namespace sandpiper::fuzz {

Targets allTargets()
{
    Targets all = answerTargets();
    all.merge(requestTargets());
    all.merge(streamTargets());
    all.merge(teamTargets());
    all.merge(textTargets());
    all.merge(transcriptTargets());
    return all;
}

void require(bool promise, std::source_location place)
{
    if (promise)
        return;
    std::fprintf(stderr, "A promise was broken at %s:%u\n", place.file_name(), place.line());
    std::abort();
}

std::string jsonSeed(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string fileWith(const std::string &bytes)
{
    static const ScratchFolder folder = ScratchFolder::make().value();
    AtomicFile file = AtomicFile::create(folder.file("input.json"), 0600).value();
    require(file.write(bytes) && file.commit(AtomicFile::Existing::Replace, AtomicFile::Flush::No));
    return folder.file("input.json");
}

} // namespace sandpiper::fuzz
