#include "core/base/system/environment.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"

#include <pwd.h>
#include <unistd.h>

namespace sandpiper {

Environment::Environment(std::map<std::string, std::string> variables)
    : m_variables(std::move(variables))
{}

Environment Environment::ofThisProcess()
{
    std::map<std::string, std::string> variables;
    for (char **entry = environ; *entry; ++entry) {
        const std::string_view assignment = *entry;
        if (const size_t equals = assignment.find('='); equals != std::string_view::npos)
            variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
    if (const passwd *account = variables["HOME"].empty() ? getpwuid(getuid()) : nullptr)
        variables["HOME"] = account->pw_dir;
    return Environment(std::move(variables));
}

std::string Environment::get(const std::string &name) const
{
    const auto found = m_variables.find(name);
    return found == m_variables.end() ? std::string() : found->second;
}

std::string Environment::home() const
{
    return path::resolve("/", get("HOME"));
}

std::string Environment::expandHome(const std::string &path) const
{
    return path == "~" || path.starts_with("~/") ? home() + path.substr(1) : path;
}

std::optional<std::string> Environment::findProgram(const std::string &name) const
{
    for (const std::string &folder : split(get("PATH"), ':')) {
        std::string program = path::join(folder, name);
        if (folder.starts_with('/') && access(program.c_str(), X_OK) == 0)
            return program;
    }
    return std::nullopt;
}

Folders Folders::from(const Environment &environment)
{
    if (const std::string chosen = environment.get("SANDPIPER_HOME"); !chosen.empty()) {
        const std::string all = path::resolve(realPath(".").value_or("/"), environment.expandHome(chosen));
        return {all, all, all};
    }

    const auto xdg = [&](const std::string &variable, std::string_view usual) {
        const std::string chosen = environment.get(variable);
        const std::string base = path::resolve(environment.home(), chosen.starts_with('/') ? chosen : usual);
        return path::join(base, "sandpiper");
    };
    return {xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_DATA_HOME", ".local/share"),
            xdg("XDG_STATE_HOME", ".local/state")};
}

} // namespace sandpiper
