#pragma once

#include "core/backends/engine/engine.h"
#include "core/model/sessions/session.h"

namespace sandpiper::engine {

/// What an engine answers when a container is inspected.
class Container
{
public:
    explicit Container(Json facts);

    /// Fails as NotFound, in the operator's words, if it is gone.
    [[nodiscard]] static Result<Container> inspect(EngineClient &client, const std::string &idOrName, const Call &call);

    /// Inspects every container, because the engine's list leaves out limits, environment and cause of death.

    /// One at a time, because a description takes tens of kilobytes once it is parsed.
    [[nodiscard]] static Result<void> inspectAll(EngineClient &client, const std::function<void(Container)> &take,
                                                 const Call &call);

    [[nodiscard]] SessionInfo info(const std::string &host, const ToolCatalog &tools) const;
    [[nodiscard]] SessionDetails details() const;
    [[nodiscard]] const Json &description() const { return m_facts; }

    [[nodiscard]] std::string id() const { return facts()["Id"].text(); }
    [[nodiscard]] std::string label(std::string_view key) const { return facts()["Config"]["Labels"][key].text(); }
    [[nodiscard]] std::string name() const;
    [[nodiscard]] SessionState state() const;
    [[nodiscard]] bool hasTerminal() const;
    [[nodiscard]] std::string user() const;
    [[nodiscard]] std::vector<std::string> execIds() const;
    [[nodiscard]] std::vector<Mount> mounts() const; ///< By target.

    /// Empty unless it was made with a gateway.
    [[nodiscard]] std::vector<std::string> allowlist() const;

    /// As the engine words it in an exec event. Empty if there is none.
    [[nodiscard]] std::string healthCheck() const;

    /// Whether the path is on a file system that exists only inside the running container.
    [[nodiscard]] bool isInMemory(const std::string &file) const;

    /// The innermost that the path is on. The container's own root has no kind.
    [[nodiscard]] Mount mountOf(const std::string &file) const;

private:
    [[nodiscard]] JsonView facts() const { return m_facts; }

    [[nodiscard]] std::vector<Fact> environment() const;
    [[nodiscard]] std::vector<std::string> command() const;

    Json m_facts;
};

[[nodiscard]] bool isAnonymousVolume(const Mount &mount);

/// Reads one sample of the stats route. What an engine leaves out is unknown, not zero.
[[nodiscard]] Usage usageFromStats(JsonView stats);

} // namespace sandpiper::engine
