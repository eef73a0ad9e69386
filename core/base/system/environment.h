#pragma once

#include <map>
#include <optional>
#include <string>

namespace sandpiper {

/// Environment variables as a value, so that what depends on them can be tested without changing the process.
class Environment
{
public:
    Environment() = default;
    explicit Environment(std::map<std::string, std::string> variables);
    [[nodiscard]] static Environment ofThisProcess();

    /// Returns the variable's value, or an empty string if it is not set.
    [[nodiscard]] std::string get(const std::string &name) const;
    [[nodiscard]] std::string home() const;
    [[nodiscard]] const std::map<std::string, std::string> &variables() const { return m_variables; }

    /// Returns `path` with a leading "~" replaced by the home folder.
    [[nodiscard]] std::string expandHome(const std::string &path) const;

    /// Searches PATH.
    [[nodiscard]] std::optional<std::string> findProgram(const std::string &name) const;

private:
    std::map<std::string, std::string> m_variables;
};

/// Where Sandpiper keeps its own files: the XDG folders, or SANDPIPER_HOME for all three.
struct Folders
{
    std::string settings;
    std::string data;
    std::string state;

    [[nodiscard]] static Folders from(const Environment &environment);
};

} // namespace sandpiper
