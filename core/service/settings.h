#pragma once

#include "core/base/system/environment.h"
#include "core/model/hosts/images.h"
#include "core/model/hosts/policy.h"
#include "core/policy/runtime_store.h"

namespace sandpiper::service {

/// What a client may ask for by alias. Its limits are in the policy.
struct ServedRuntime
{
    Runtime image;
    bool isBuilt = false;
    std::optional<std::string> network; ///< If nullopt, the service's setting applies.
    std::optional<std::string> ociRuntime;
    std::map<std::string, std::string> environment;
};

/// The service's settings, read from the SANDBOXD_ variables.
struct Settings
{
    std::string token;
    std::string operatorToken;
    std::string host = "127.0.0.1";
    int port = 8080;

    std::map<std::string, ServedRuntime> runtimes;
    PolicyValues policy; ///< As it is before any change.
    std::string overridesFile;

    std::string network = "none"; ///< If empty, the engine's default.
    std::string ociRuntime;
    std::string workDir = "/workspace";
    std::string workspaceRoot;
    std::optional<int> sandboxUser;
    bool keepsContainers = false;
    bool prewarms = true;
    bool hasNativeFiles = true;
    bool wantsDashboard = false;
    Milliseconds sweepInterval = 5min;
    int workers = 32;
    int runningCommands = 256;

    [[nodiscard]] static Result<Settings> from(const Environment &environment, const RuntimeStore &known);

    /// Returns whether a session's files outlast its running sandbox.
    [[nodiscard]] bool keepsFiles() const { return !workspaceRoot.empty() || keepsContainers; }
    [[nodiscard]] bool readsNatively() const { return hasNativeFiles && !workspaceRoot.empty(); }
    [[nodiscard]] bool writesNatively() const;
};

/// Reads SANDBOXD_RUNTIMES, in either of its forms, into `settings`.
[[nodiscard]] Result<void> addRuntimes(std::string_view listed, const RuntimeStore &known, Settings &settings);

} // namespace sandpiper::service
