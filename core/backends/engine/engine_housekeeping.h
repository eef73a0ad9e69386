#pragma once

#include "core/backends/engine/containers/container.h"
#include "core/model/hosts/leftovers.h"

namespace sandpiper::engine {

class EngineHousekeeping final : public Housekeeping
{
public:
    explicit EngineHousekeeping(Engine &engine);

    Result<std::vector<Leftover>> leftovers(const CleaningRules &rules, const Call &call) override;
    Result<void> discard(const Leftover &leftover, const Call &call) override;

private:
    using Containers = std::vector<Container>;

    [[nodiscard]] Result<std::vector<Leftover>> sandboxesAmong(const Containers &all, const CleaningRules &rules,
                                                               const Call &call) const;
    [[nodiscard]] Result<std::vector<Leftover>> imagesUnusedBy(const Containers &all, const CleaningRules &rules,
                                                               const Call &call) const;
    [[nodiscard]] std::vector<Leftover> gatewaysUnusedBy(const Containers &all, const CleaningRules &rules) const;

    Engine &m_engine;
};

} // namespace sandpiper::engine
