#pragma once

#include "core/base/result.h"
#include "core/base/system/environment.h"

#include <memory>
#include <vector>

namespace sandpiper::engine {

/// The properties of a container that can reveal which tool started it.
struct ContainerTraits
{
    std::string name;
    std::string image;
    std::string command;
    std::string workingDir;
    std::map<std::string, std::string> labels;
    std::map<std::string, std::string> environment;
    std::map<std::string, std::string> mounts; ///< Target to source, which is "tmpfs" for those.
};

struct Recognition
{
    std::string tool; ///< Empty if none fits.
    std::string tenant;
    std::string workDir;
    std::string blindSpot;
    std::optional<int> owner;
};

/// The programs that start agent sandboxes, and how to recognise their containers: the user's tools.json, then ours.
class ToolCatalog
{
public:
    /// Loads the catalogue. If the user's file cannot be used, it has only the built-in tools and reports why.
    [[nodiscard]] static std::shared_ptr<const ToolCatalog> load(const Folders &folders);

    ToolCatalog();
    ~ToolCatalog();

    [[nodiscard]] const std::optional<Error> &problem() const { return m_problem; }
    [[nodiscard]] Recognition recognise(const ContainerTraits &container) const;

    struct Tool;

private:
    std::vector<Tool> m_tools;
    std::optional<Error> m_problem;
};

} // namespace sandpiper::engine
