#pragma once

#include "core/permissions/ruleset.h"

namespace sandpiper {

/// A ruleset that is being edited, with the steps that led to it.
class RulesetDraft
{
public:
    explicit RulesetDraft(const Ruleset &stored)
        : m_stored(stored)
        , m_steps{stored}
    {}

    /// Returns the ruleset as it was when editing began, or when it was last saved.
    [[nodiscard]] const Ruleset &stored() const { return m_stored; }
    [[nodiscard]] const Ruleset &present() const { return m_steps[m_step]; }
    [[nodiscard]] bool isEdited() const { return present() != m_stored; }

    void change(Ruleset next)
    {
        if (next == present())
            return;
        m_steps.resize(++m_step);
        m_steps.push_back(std::move(next));
    }

    void noteStored(const Ruleset &stored) { m_stored = stored; }

    /// `steps` is -1 to undo and 1 to redo.
    [[nodiscard]] bool canGo(int steps) const { return m_step + steps < m_steps.size(); }
    void go(int steps) { m_step += canGo(steps) ? steps : 0; }

private:
    Ruleset m_stored;
    std::vector<Ruleset> m_steps;
    size_t m_step = 0;
};

} // namespace sandpiper
