#pragma once

#include "core/keeper/agent_tracker.h"
#include "core/keeper/protocol.h"
#include "core/keeper/work_store.h"

#include <condition_variable>
#include <list>

namespace sandpiper::keeper {

/// Holds one terminal open for any number of clients, or none. Its emulator answers the program's queries, so that they
/// get exactly one answer. Clients have threads that nothing waits for, so it must last until the process ends.
class Keeper
{
public:
    /// A client that takes no output for this long is passed over, and shown the screen afresh when it reads again.
    static constexpr Milliseconds clientTimeout = 1s;

    Keeper(WorkStore store, KeptTerminal terminal, TerminalChannel &channel, const Viewer &viewer, int scrollbackLines);

    /// Serves clients until the output ends or one of them ends the terminal. Returns what closing the channel did.
    [[nodiscard]] Result<std::optional<int>> serve(Descriptor listener, Descriptor starter);

    /// Stores how the program ended, and tells the clients.
    void finish(const Result<std::optional<int>> &ending);

    [[nodiscard]] std::string text(bool withScrollback) const;

private:
    struct Client
    {
        Descriptor socket;
        Viewer viewer;
        bool isFollowing = false;
    };
    using SharedClient = std::shared_ptr<Client>;

    [[nodiscard]] Result<void> answer(const SharedClient &client);
    [[nodiscard]] Result<void> type(const Client &client, std::string_view bytes);
    void converse(const SharedClient &client);
    void saveChanges(const std::stop_token &stop);

    // The caller of these four holds the mutex.
    void takeOutput(std::string_view bytes);
    void fitTo(const Viewer &viewer);
    void showPast(const SharedClient &client, std::string_view first);
    void deliver(const SharedClient &client, std::string_view bytes);

    WorkStore m_store;
    TerminalChannel &m_channel;
    std::stop_source m_hangUp;
    std::timed_mutex m_typing;

    mutable std::mutex m_mutex;
    std::condition_variable_any m_statusChanged;
    KeptTerminal m_terminal; ///< As it was last saved.
    terminal::Emulator m_emulator;
    AgentTracker m_tracker;
    std::list<SharedClient> m_clients; ///< Those that are to hear of the end.
    std::string m_unfinished;          ///< The start of a sequence or character whose end has not come yet.
};

} // namespace sandpiper::keeper
