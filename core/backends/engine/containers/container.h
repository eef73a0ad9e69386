#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/sessions/session.h"

namespace sandpiper::engine {

/// Wraps an engine's response to inspecting a container.
class Container
{
public:
    explicit Container(Json facts);

    /// Inspects a container. Fails as NotFound, with a message for the operator, if it is gone.
    [[nodiscard]] static Result<Container> inspect(EngineClient &client, const std::string &idOrName, const Call &call);

    /// Works like inspect(), but makes do with the engine's list for a container that the engine cannot describe.
    [[nodiscard]] static Result<Container> inspectEvenIfDamaged(EngineClient &client, const std::string &idOrName,
                                                                const Call &call);

    /// Inspects every container, because the engine's list leaves out limits, environment and cause of death.
    /// It passes them on one at a time, because a parsed description takes tens of kilobytes.
    [[nodiscard]] static Result<void> inspectAll(EngineClient &client, const std::function<void(Container)> &take,
                                                 const Call &call);

    [[nodiscard]] SessionInfo info(const Engine &engine, const ToolCatalog &tools) const;

    /// Describes the container from the engine's answer alone, so without what its gateway allows. `dataFolder` is
    /// Sandpiper's, if the container has a gateway there.
    [[nodiscard]] SessionInfo info(const std::string &host, const ToolCatalog &tools,
                                   const std::string &dataFolder = {}) const;

    /// `network` is what the container's gateway allows, if it has one.
    [[nodiscard]] SessionDetails details(const NetworkRules &network = {}) const;
    [[nodiscard]] const Json &description() const { return m_facts; }

    [[nodiscard]] std::string id() const { return facts()["Id"].text(); }
    [[nodiscard]] std::string label(std::string_view key) const { return facts()["Config"]["Labels"][key].text(); }
    [[nodiscard]] std::string name() const;
    [[nodiscard]] SessionState state() const;
    /// Returns whether the engine is removing it, or is about to because it has ended.
    [[nodiscard]] bool isGoing() const;
    [[nodiscard]] bool hasTerminal() const;
    /// Returns the id of its first process on this computer, or nullopt if it does not run here.
    [[nodiscard]] std::optional<int> processHere() const;
    [[nodiscard]] std::string user() const;
    [[nodiscard]] std::vector<std::string> execIds() const;
    [[nodiscard]] std::vector<Mount> mounts() const; ///< By target.

    /// Returns what the container's gateway was created to allow. The kind is None if it has no gateway.
    [[nodiscard]] NetworkAccess gatewayAccess() const;

    /// Returns the health check's command as it appears in an exec event, or an empty string if there is none.
    [[nodiscard]] std::string healthCheck() const;

    /// Returns whether the path is on a file system that exists only inside the running container.
    [[nodiscard]] bool isInMemory(const std::string &file) const;

    /// Returns the innermost mount that holds the path. The container's own root has no kind.
    [[nodiscard]] Mount mountOf(const std::string &file) const;

private:
    [[nodiscard]] JsonView facts() const { return m_facts; }

    [[nodiscard]] std::vector<Fact> environment() const;
    [[nodiscard]] std::vector<std::string> command() const;

    Json m_facts;
    std::string m_damage; ///< Why the engine cannot describe it, if it cannot.
};

[[nodiscard]] bool isAnonymousVolume(const Mount &mount);

/// Reads one sample of the stats route. What an engine leaves out is unknown, not zero.
[[nodiscard]] Usage usageFromStats(JsonView stats);

} // namespace sandpiper::engine
