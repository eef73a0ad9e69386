#pragma once

#include "core/model/host.h"
#include "core/store/journal.h"

namespace sandpiper {

class SessionHandle;

/// How a host came to be in the fleet.
struct HostEntry
{
    HostConfig config;
    std::string title;
    std::string source; ///< Where it was found. Empty if it was only saved.
    bool saved = false;

    bool operator==(const HostEntry &) const = default;
};

/// A host behind the gate. With SessionHandle this is the only way from the window or the command line to a back end:
/// every change is checked against the read-only mark here, and leaves an entry in the journal.
class HostHandle : public std::enable_shared_from_this<HostHandle>
{
public:
    /// A host whose configuration is unusable still has a handle, whose every call says why.
    HostHandle(std::string name, Result<std::unique_ptr<Host>> backend, std::shared_ptr<Journal> journal);

    [[nodiscard]] const std::string &name() const { return m_name; }
    [[nodiscard]] bool isUsable() const { return m_backend.has_value(); }

    /// From now on changes are refused with this error, or allowed if there is none. Open terminals heed it too.
    void setRefusal(std::optional<Error> refusal);
    [[nodiscard]] Result<void> checkWritable() const;

    [[nodiscard]] Result<std::string> probe(const Call &call);
    [[nodiscard]] Result<std::vector<SessionInfo>> list(const Call &call);
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> find(const std::string &name, const Call &call);
    [[nodiscard]] Result<void> watch(HostObserver &observer, const Call &call);

    /// Adds to the journal what the host remembers of the time since `watchedUntil`.
    [[nodiscard]] Result<void> catchUp(std::optional<Timestamp> watchedUntil, const Call &call);

    [[nodiscard]] std::optional<CreateOptions> createOptions() const;
    [[nodiscard]] Result<std::vector<std::string>> images(const Call &call);
    [[nodiscard]] Result<SessionInfo> create(const SandboxSpec &spec, const Call &call);

    /// Does no I/O. The handle judges what the session can do by `info`, so open it again when that changes.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> open(const SessionInfo &info);

    /// A journal that cannot be written must not keep an operator from stopping a sandbox, so this only logs that.
    void record(const ActivityEvent &event) const;

private:
    [[nodiscard]] Result<Host *> backend() const;

    std::string m_name;
    Result<std::unique_ptr<Host>> m_backend;
    std::shared_ptr<Journal> m_journal;
    mutable std::mutex m_mutex;
    std::optional<Error> m_refusal;
};

} // namespace sandpiper
