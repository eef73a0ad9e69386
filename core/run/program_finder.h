#pragma once

#include "core/backends/common/host_context.h"
#include "core/model/sessions/profile.h"

#include <set>

namespace sandpiper::run {

/// Finds programs as the user's shell does, and works out what a sandbox must see of this computer to run them: their
/// interpreters and libraries, and no more. The system's own programs need nothing.
class ProgramFinder
{
public:
    /// `folder` is where the user is. `project` may have been written by an agent, so nothing in it is ever run.
    ProgramFinder(HostContext context, std::string folder, std::string project);

    /// Adds a program, by its name or its path, and returns what to run inside the sandbox. Fails as NotFound if this
    /// computer does not have it.
    [[nodiscard]] Result<std::string> add(const std::string &program, const Call &call);

    /// Adds only the interpreter of a script that the sandbox has anyway.
    [[nodiscard]] Result<void> addInterpreterOf(const std::string &script, const Call &call);

    /// These are all read-only, and each is at its own path.
    [[nodiscard]] std::vector<ProfileMount> mounts() const;
    [[nodiscard]] const std::vector<std::string> &searchPath() const { return m_searchPath; }
    [[nodiscard]] const std::map<std::string, std::string> &environment() const { return m_environment; }

private:
    [[nodiscard]] Result<std::string> pastShim(const std::string &file, const Call &call) const;
    [[nodiscard]] Result<std::string> addFile(const std::string &file, const Call &call);
    [[nodiscard]] Result<void> addLibrariesOf(const std::string &file, const Call &call);
    [[nodiscard]] Result<void> addUserPackages();
    [[nodiscard]] Result<void> mount(const std::string &place);

    /// Returns the parts of the installation that a file belongs to, or nothing if it stands alone.
    [[nodiscard]] std::vector<std::string> installationOf(const std::string &file) const;

    HostContext m_context;
    std::string m_folder;
    std::string m_project;
    std::map<std::string, std::string> m_entries; ///< What to run, for each file that has been added.
    std::map<std::string, std::string> m_sources; ///< By target.
    std::vector<std::string> m_searchPath;
    std::map<std::string, std::string> m_environment;
};

} // namespace sandpiper::run
