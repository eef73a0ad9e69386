#include "app/cli/command_context.h"
#include "app/cli/output.h"
#include "core/assurance/verify.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/model/sessions/examination.h"

#include <CLI/CLI.hpp>

#include <unistd.h>

namespace sandpiper::cli {
namespace {

struct AssuranceArguments
{
    std::string target;
    std::string image;
    std::string profile;
    bool json = false;
};

/// Verifies what a new sandbox on the host would be like.
Result<std::vector<Finding>> verifyHost(const CommandContext &context, const AssuranceArguments &arguments)
{
    const std::shared_ptr<HostHandle> host = SP_TRY(context.fleet.host(arguments.target));
    if (!host->choices().profile)
        return fail(ErrorKind::Unsupported, "Only containers, pods and built-in sandboxes can be verified.");
    const SandboxSpec spec =
        SP_TRY(context.withProfile({.name = throwAwayName(), .image = arguments.image}, *host, arguments.profile));
    const std::shared_ptr<SessionHandle> trial =
        SP_TRY(host->open(SP_TRY(host->create(spec, context.call, HostHandle::Baseline::None)).info));
    Result<std::vector<Finding>> findings = verify(*trial, context.call);
    SP_TRY(trial->change(Ability::Purge, Call().within(60s)));
    return findings;
}

Result<int> verifyContainment(const CommandContext &context, const AssuranceArguments &arguments)
{
    const bool isSession = contains(arguments.target, "/");
    if (isSession && !(arguments.image + arguments.profile).empty())
        return fail(ErrorKind::Invalid, "--image and --profile are for verifying a host; a session has its own.");
    const std::vector<Finding> findings =
        SP_TRY(isSession ? verify(*SP_TRY(context.sessionFor(Ability::Processes, arguments.target)), context.call)
                         : verifyHost(context, arguments));
    Table table({"PROPERTY", "OUTCOME", "EVIDENCE"});
    for (const Finding &finding : findings)
        table.add({finding.property, replacedAll(std::string(nameOf(finding.outcome)), "_", " "), finding.evidence});
    SP_TRY(arguments.json ? printJson(SP_TRY(parseJson(findingsAsJson(findings)))) : table.print());
    if (!arguments.json) {
        printNote(tallyOf(findings) + ".");
        for (const Finding &finding : findings) {
            if (!finding.remedy.empty())
                printNote(finding.property + ": " + finding.remedy);
        }
    }
    return isContained(findings) ? succeeded : failed;
}

Result<int> examineHosts(const CommandContext &context, const AssuranceArguments &arguments)
{
    Json array = Json::array();
    for (const std::shared_ptr<HostHandle> &host : SP_TRY(context.hosts(arguments.target))) {
        const bool takesProfile = host->choices().profile;
        const SandboxSpec spec =
            SP_TRY(context.withProfile({.image = arguments.image}, *host, takesProfile ? arguments.profile : ""));
        std::vector<Diagnosis> diagnoses = host->diagnose(spec, context.call);
        const auto weaknesses =
            takesProfile && diagnoses.empty() ? host->checkSpec(spec, context.call) : std::vector<std::string>();
        if (failedWith(weaknesses, ErrorKind::Unsupported) && !arguments.profile.empty())
            diagnoses.push_back({Diagnosis::Other, weaknesses.error()});
        SP_TRY(context.call.check());
        const std::string check = "sandpiperctl doctor " + host->name();
        std::vector<std::string> lines = {host->name() + (diagnoses.empty() ? ": ok" : ":")};
        for (const Diagnosis &diagnosis : diagnoses) {
            const Error &problem = diagnosis.problem;
            array.push_back({{"host", host->name()},
                             {"problem", diagnosis.name()},
                             {"message", problem.message},
                             {"detail", orNull(problem.detail)},
                             {"action", orNull(problem.remedy)},
                             {"check", check}});
            lines.push_back("  " + std::string(diagnosis.name()) + ": " + problem.text());
        }
        for (const std::string &weakness : weaknesses.value_or(std::vector<std::string>()))
            lines.push_back("  Weaker than its profile: " + weakness);
        if (failedWith(weaknesses, ErrorKind::ReadOnly) && !arguments.profile.empty())
            lines.emplace_back("  The profile was not checked, because the host is read-only.");
        if (!diagnoses.empty())
            lines.push_back("  To see whether that worked: " + check);
        for (const std::string &line : arguments.json ? std::vector<std::string>() : lines)
            SP_TRY(printLine(line));
    }
    if (arguments.json)
        SP_TRY(printJson(array));
    return array.empty() ? succeeded : failed;
}

} // namespace

void addAssuranceCommands(Subcommands &commands)
{
    const auto verifying =
        commands.add("verify", "Check whether a sandbox, or a new sandbox on a host, is contained", verifyContainment);
    const auto doctor = commands.add("doctor", "Explain why a host cannot be used, and how to fix it", examineHosts);
    verifying.parser.add_option("HOST[/SESSION]", verifying.arguments.target, "The session or host to verify")
        ->required();
    doctor.parser.add_option("HOST", doctor.arguments.target, "The host to check; all hosts by default");
    for (const auto &command : {verifying, doctor}) {
        command.parser.add_option("--image", command.arguments.image, "For an engine: the image that you plan to use");
        command.parser.add_option("--profile", command.arguments.profile,
                                  "The profile that you plan to use; standard by default");
        command.parser.add_flag("--json", command.arguments.json, "Print one JSON array");
    }
}

} // namespace sandpiper::cli
