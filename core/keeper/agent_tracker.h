#pragma once

#include "core/base/call.h"
#include "core/model/sessions/work.h"
#include "core/terminal/emulator.h"

namespace sandpiper::keeper {

/// Works out an agent's state from what passes through its terminal. Output as such tells nothing: a program that waits
/// may animate, and one that works may be silent.
class AgentTracker
{
public:
    static constexpr size_t maxNoteLength = 200;

    /// A spinner that ends sooner than this, before anything was typed, was not a task.
    static constexpr Milliseconds maxStartUpTime = 5s;

    [[nodiscard]] const AgentStatus &status() const { return m_status; }

    void takeSignal(const terminal::Signal &signal);
    void takeInput(std::string_view bytes);

    /// `exitCode` is unset if the program was ended from outside.
    void takeExit(std::optional<int> exitCode);

private:
    void takeNotification(const std::string &text);
    void takeTitle(const std::string &title);
    void set(std::optional<AgentState> state, std::string_view note = {});

    AgentStatus m_status{.since = now()};
    bool m_hasHooks = false;
    bool m_hasSpinner = false;
    bool m_hasHadInput = false;
    std::optional<AgentState> m_titleState;
};

} // namespace sandpiper::keeper
