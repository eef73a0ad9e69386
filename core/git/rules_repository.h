#pragma once

#include "core/base/system/disk.h"

#include <map>
#include <memory>

struct git_repository;

namespace sandpiper {

/// An empty repository that holds files of rules, because libgit2 applies those only within a repository.
struct RulesRepository
{
    ScratchFolder scratch;
    std::shared_ptr<git_repository> repository;

    /// Takes the text of each file by its path.
    [[nodiscard]] static Result<RulesRepository> with(const std::map<std::string, std::string> &files);
};

} // namespace sandpiper
