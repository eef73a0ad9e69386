#pragma once

#include "core/gate/fleet.h"
#include "core/gate/host_cleaner.h"
#include "tests/support/daytona_stand_in.h"
#include "tests/support/real_cluster.h"
#include "tests/support/real_service.h"
#include "tests/support/real_sshd.h"

#include <QTemporaryDir>

namespace sandpiper::test {

/// A user of their own: an empty home, Sandpiper's folders in it, and a fleet. Removes every sandbox made through it.
class Desk
{
public:
    explicit Desk(Asker ask = {});
    ~Desk();

    /// A path in the scratch folder, beside the home.
    [[nodiscard]] std::string scratch(const std::string &name) const;
    [[nodiscard]] std::map<std::string, std::string> variables() const;
    [[nodiscard]] Environment environment() const { return Environment(variables()); }

    /// Those variables on top of this process's own.
    [[nodiscard]] QProcessEnvironment processEnvironment() const;
    [[nodiscard]] Fleet &fleet() { return m_fleet; }

    /// Saves the rig's "docker" or "podman", or a "folder" host, under that name. Returns why not, if it cannot.
    /// For "local", checks that bubblewrap works here. For a kind of RealService, starts one with `settings`.
    /// These start a RealSshd too: "ssh" and "ssh-system" for the machine, "ssh-folder", "ssh-docker", "sandboxd-ssh".
    /// "ssh-sftp-folder" is "ssh-folder" for an account with no shell.
    /// "kubernetes" makes claims; "kubernetes-v4" does not, and speaks the older exec protocol. "daytona" is a
    /// stand-in.
    [[nodiscard]] std::string addHost(const std::string &kind, const RealService::Settings &settings = {});
    [[nodiscard]] RealService &service() { return m_service.value(); }
    [[nodiscard]] RealCluster &cluster() { return m_cluster.value(); }
    [[nodiscard]] DaytonaStandIn &daytona() { return m_daytona.value(); }
    [[nodiscard]] RealSshd &sshd() { return m_sshd.value(); }

    /// A new session on a host that was added. This and reopen() show its live files.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> create(const std::string &host, SandboxSpec spec = {});

    /// The session as it is now.
    [[nodiscard]] Result<std::shared_ptr<SessionHandle>> reopen(const SessionInfo &session);

    /// Oldest first.
    [[nodiscard]] std::vector<ActivityEvent> activity(const SessionInfo &session);

private:
    [[nodiscard]] std::string startSshd(const std::string &kind, HostConfig &config);

    QTemporaryDir m_folder;
    std::optional<RealSshd> m_sshd;
    std::optional<RealCluster> m_cluster;
    std::optional<DaytonaStandIn> m_daytona;
    Fleet m_fleet;
    std::optional<RealService> m_service;
    std::vector<SessionInfo> m_containers;
};

/// For a dbus-daemon at the desk's own address that starts nothing.
[[nodiscard]] std::string privateBusConfiguration(const Desk &desk);

/// Writes a file on this computer, making its folders.
void writeFile(const std::string &file, std::string_view contents);

/// Runs a shell script in a session and gives its output. Any exit code but 0 is a failure.
[[nodiscard]] Result<std::string> shell(SessionHandle &session, const std::string &script);

/// Those with `part` in their names. An engine may have others, which no test may touch.
/// Whether a test that runs on many hosts should include this one. Each back end has one variant that always runs, and
/// the others run when SANDPIPER_TEST_ALL_VARIANTS is set.
[[nodiscard]] bool isVariantWanted(std::string_view kind);

[[nodiscard]] Result<std::vector<Leftover>> leftoversNamed(const HostCleaner &cleaner, const std::string &part);

[[nodiscard]] Result<std::string> contentsOf(Files &files, const std::string &file);

/// Reads until `awaited` has appeared, and gives all that was read.
std::string readUntil(TerminalChannel &terminal, std::string_view awaited);

/// Every byte value, in an order that a seed decides.
[[nodiscard]] std::string arbitraryBytes(size_t count);

} // namespace sandpiper::test
