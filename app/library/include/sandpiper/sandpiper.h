#pragma once

// Sandpiper's core for other programs: the user's own hosts, behind the same read-only marks and into the same journal.
//
//     find_package(Sandpiper REQUIRED)
//     target_link_libraries(yours PRIVATE Sandpiper::Core)

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace sandpiper::api {

/// The exception that every function here throws. Its text gives the cause, and the remedy if there is one.
class Failure : public std::runtime_error
{
public:
    using std::runtime_error::runtime_error;
};

/// Describes a session. Everything but the host in its address may have been chosen by an agent.
struct Session
{
    std::string address; ///< HOST/SESSION, as the functions below take it.
    std::string name;
    std::string state; ///< As `sandpiperctl ps` prints it.
    std::string tool;  ///< Who started it. Empty if it is not recognised as an agent sandbox.
};

struct Outcome
{
    std::optional<int> exitCode; ///< Unset if the command timed out.
    std::string output;
    std::string errorOutput;
    bool isCut = false; ///< Only the start of its output is here.
};

/// Each call blocks, and any thread may make one. None asks for a password or accepts an unknown host key.
class Console
{
public:
    /// The size limit for a file, and for each of a command's streams.
    static constexpr std::size_t mostBytes = std::size_t(64) * 1024 * 1024;

    /// Reads the user's settings, and connects to nothing.
    Console();
    ~Console();

    [[nodiscard]] std::vector<std::string> hosts() const;
    [[nodiscard]] std::vector<Session> sessions(const std::string &host) const;

    /// Creates a session, with the standard profile if the host takes profiles. An engine needs an image.
    [[nodiscard]] Session create(const std::string &host, const std::string &name, const std::string &image = {}) const;

    /// Removes a session without asking, as `sandpiperctl rm --yes` does.
    void remove(const std::string &address) const;

    /// Runs a command directly, without a shell.
    [[nodiscard]] Outcome run(const std::string &address, const std::vector<std::string> &argv,
                              std::chrono::seconds timeout) const;

    /// Reads a file, and never wakes the session to do so. A relative path starts at the work directory.
    [[nodiscard]] std::string readFile(const std::string &address, const std::string &file) const;

private:
    struct Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace sandpiper::api

#pragma GCC visibility pop
