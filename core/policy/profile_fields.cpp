#include "core/policy/profile_fields.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/policy/allowlist.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace sandpiper {
namespace {

constexpr std::string_view noLimit = "none";
constexpr size_t maxProfileItems = 100;

Failure notA(std::string_view text, std::string_view wanted)
{
    return fail(ErrorKind::Invalid, fmt::format("“{}” is not {}.", printable(text), wanted));
}

Result<std::uint64_t> parseSizeFrom(std::string_view text, std::uint64_t minimum)
{
    const std::uint64_t size = SP_TRY(parseSize(text));
    return size < minimum ? notA(text, "a size of at least " + formatSize(minimum)) : Result<std::uint64_t>(size);
}

Result<int> parseCountIn(std::string_view text, int minimum, int maximum)
{
    const std::optional<int> count = parseInteger<int>(text);
    return count >= minimum && count <= maximum
               ? Result<int>(*count)
               : notA(text, fmt::format("a whole number from {} to {}", minimum, maximum));
}

Result<double> parseCpus(std::string_view text)
{
    double cpus = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), cpus);
    return end == text.end() && cpus >= 0.01 && cpus <= 4096 ? Result<double>(cpus)
                                                             : notA(text, "a number of CPUs, such as 0.5");
}

/// formatSize() rounds, and a limit must come back as it was.
std::string sizeInFull(std::uint64_t bytes)
{
    for (const auto &[unit, name] : {std::pair(gibibyte, "GiB"), {mebibyte, "MiB"}, {kibibyte, "KiB"}}) {
        if (bytes % unit == 0)
            return fmt::format("{} {}", bytes / unit, name);
    }
    return std::to_string(bytes);
}

Result<std::string> parsePlaceInside(std::string_view text)
{
    std::string place = path::resolve("/", text);
    const bool isTheKernels = path::isWithin(place, "/proc") || path::isWithin(place, "/sys") || place == "/dev";
    if (!text.starts_with('/') || place == "/" || isTheKernels)
        return notA(text, "the full path of a folder in the sandbox, outside /proc and /sys");
    return place;
}

Result<void> addCapability(Profile &profile, const std::string &line)
{
    static const std::vector<std::string> known = split(
        "audit_control audit_read audit_write block_suspend bpf checkpoint_restore chown dac_override dac_read_search "
        "fowner fsetid ipc_lock ipc_owner kill lease linux_immutable mac_admin mac_override mknod net_admin "
        "net_bind_service net_broadcast net_raw perfmon setfcap setgid setpcap setuid sys_admin sys_boot sys_chroot "
        "sys_module sys_nice sys_pacct sys_ptrace sys_rawio sys_resource sys_time sys_tty_config syslog wake_alarm",
        ' ');
    std::string name = lowercase(line).substr(lowercase(line).starts_with("cap_") ? 4 : 0);
    if (std::ranges::count(known, name) == 0)
        return notA(line, "a capability, such as NET_BIND_SERVICE");
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    profile.addedCapabilities.push_back(name);
    return {};
}

Result<void> addMount(Profile &profile, const std::string &line)
{
    std::vector<std::string> parts = split(line, ':');
    std::ranges::transform(parts, parts.begin(), [](const std::string &part) { return std::string(trimmed(part)); });
    const std::string access = parts.size() == 3 ? lowercase(parts[2]) : "ro";
    if (parts.size() < 2 || parts.size() > 3 || (access != "ro" && access != "rw")
        || !(parts[0].starts_with('/') || parts[0].starts_with("~/")))
        return notA(line, "like /on/the/host:/inside, or the same with :rw");
    const std::string inside = SP_TRY(parsePlaceInside(parts[1]));
    profile.mounts.push_back({parts[0], inside, access == "rw"});
    return {};
}

Result<void> addMemoryFolder(Profile &profile, const std::string &line)
{
    const size_t colon = line.rfind(':');
    if (colon == std::string::npos)
        return notA(line, "a folder and its size, like /tmp:64m");
    const std::string place = SP_TRY(parsePlaceInside(trimmed(std::string_view(line).substr(0, colon))));
    profile.memoryFolders[place] = SP_TRY(parseSizeFrom(line.substr(colon + 1), 4 * kibibyte));
    return {};
}

Result<void> addAllowed(Profile &profile, const std::string &line)
{
    profile.network.allowlist.push_back(SP_TRY(parseAllowlistEntry(line)));
    return {};
}

Result<void> addVariable(Profile &profile, const std::string &line)
{
    static const RE2 assignment(R"(([A-Za-z_]\w*) *= *(.*))");
    std::string name;
    std::string value;
    // The line is not quoted, in case it is a secret.
    if (!RE2::FullMatch(line, assignment, &name, &value))
        return fail(ErrorKind::Invalid, "Each line must be like NAME=value.");
    profile.environment[name] = value;
    return {};
}

/// Fills in the two functions of a field.
class FieldMaker
{
public:
    explicit FieldMaker(ProfileField words)
        : m_field(std::move(words))
    {}

    ProfileField text(std::string Profile::*member, const char *pattern, const char *wanted)
    {
        m_field.get = [member](const Profile &profile) { return profile.*member; };
        const auto compiled = std::make_shared<const RE2>(pattern);
        m_field.set = [=](Profile &profile, std::string_view typed) -> Result<void> {
            if (!RE2::FullMatch(std::string(typed), *compiled))
                return notA(typed, wanted);
            profile.*member = lowercase(typed) == Profile::hostUser ? Profile::hostUser : typed;
            return {};
        };
        return m_field;
    }

    ProfileField flag(bool Profile::*member)
    {
        m_field.kind = ProfileField::Flag;
        m_field.get = [member](const Profile &profile) { return profile.*member ? "true" : "false"; };
        m_field.set = [member](Profile &profile, std::string_view typed) -> Result<void> {
            if (lowercase(typed) != "true" && lowercase(typed) != "false")
                return notA(typed, "true or false");
            profile.*member = lowercase(typed) == "true";
            return {};
        };
        return m_field;
    }

    /// `place` returns the optional in a profile, whether or not the profile is const.
    ProfileField limit(auto place, auto parse, auto format)
    {
        m_field.get = [=](const Profile &profile) {
            return place(profile) ? format(*place(profile)) : std::string(noLimit);
        };
        m_field.set = [=](Profile &profile, std::string_view typed) -> Result<void> {
            if (typed.empty())
                return fail(ErrorKind::Invalid, "The value is empty. For no limit, write none.");
            if (lowercase(typed) == noLimit)
                place(profile).reset();
            else
                place(profile) = SP_TRY(parse(typed));
            return {};
        };
        return m_field;
    }

    /// `place` is a member of a profile, or a function that returns one.
    ProfileField list(auto place, Result<void> (*add)(Profile &, const std::string &), auto format)
    {
        m_field.kind = ProfileField::List;
        m_field.get = [=](const Profile &profile) {
            std::vector<std::string> lines;
            std::ranges::transform(std::invoke(place, profile), std::back_inserter(lines), format);
            return joined(lines, "\n");
        };
        m_field.set = [=](Profile &profile, std::string_view typed) -> Result<void> {
            std::invoke(place, profile).clear();
            for (const std::string &line : split(typed, '\n')) {
                if (!trimmed(line).empty())
                    SP_TRY(add(profile, std::string(trimmed(line))));
            }
            if (std::invoke(place, profile).size() > maxProfileItems)
                return fail(ErrorKind::TooLarge, "It has more than " + counted(maxProfileItems, "line") + ".");
            return {};
        };
        return m_field;
    }

private:
    ProfileField m_field;
};

ProfileField networkField()
{
    return {"network",
            "Network",
            "Network",
            "none allowlist ask open",
            ProfileField::Choice,
            [](const Profile &profile) { return std::string(profile.network.kindName()); },
            [](Profile &profile, std::string_view typed) -> Result<void> {
                const std::optional<NetworkAccess::Kind> kind = NetworkAccess::kindNamed(lowercase(typed));
                if (!kind)
                    return notA(typed, "none, allowlist, ask or open");
                profile.network.kind = *kind;
                return {};
            }};
}

std::vector<ProfileField> describeProfileFields()
{
    const auto field = [](const char *key, const char *section, const char *label, const char *hint = "") {
        return FieldMaker({key, section, label, hint});
    };
    const auto plain = [](auto value) { return fmt::format("{}", value); };
    return {
        field("description", "", "Description")
            .text(&Profile::description, ".{0,300}", "one line of at most 300 characters"),
        field("memory", "Limits", "Memory", "Includes swap; or none")
            .limit([](auto &p) -> auto & { return p.limits.memory; },
                   [](auto text) { return parseSizeFrom(text, ResourceLimits::minMemory); }, sizeInFull),
        field("cpus", "Limits", "CPUs", "A limit, such as 0.5; or none")
            .limit([](auto &p) -> auto & { return p.limits.cpus; }, parseCpus, plain),
        field("cpu_shares", "Limits", "CPU weight", "Its share when CPUs are busy (1024 is the default); or none")
            .limit([](auto &p) -> auto & { return p.cpuShares; },
                   [](auto text) { return parseCountIn(text, 2, 262'144); }, plain),
        field("processes", "Limits", "Processes", "Threads count too; or none")
            .limit([](auto &p) -> auto & { return p.limits.processes; },
                   [](auto text) { return parseCountIn(text, 16, ResourceLimits::maxProcesses); }, plain),
        networkField(),
        field("allowlist", "Network", "Allowlist", "pypi.org, *.github.com or 10.0.0.5:5432")
            .list([](auto &p) -> auto & { return p.network.allowlist; }, addAllowed, plain),
        field("user", "Isolation", "User", "1000:1000, or host for your user; empty for the image's")
            .text(&Profile::user, R"(([\w][\w.-]{0,63}(:[\w][\w.-]{0,63})?)?)", "a user, or a user and a group"),
        field("oci_runtime", "Isolation", "OCI runtime", "Such as runsc for gVisor, or kata; empty for the default")
            .text(&Profile::ociRuntime, R"([\w.-]{0,100})", "a runtime's name"),
        field("drop_capabilities", "Isolation", "Drop every capability").flag(&Profile::dropsCapabilities),
        field("add_capabilities", "Isolation", "Add capabilities", "NET_BIND_SERVICE")
            .list(&Profile::addedCapabilities, addCapability, plain),
        field("no_new_privileges", "Isolation", "Keep programs from gaining privileges")
            .flag(&Profile::blocksNewPrivileges),
        field("pinned_image", "Isolation", "Accept only an image that is pinned by its digest")
            .flag(&Profile::needsPinnedImage),
        field("read_only_root", "Files", "Make all but the workspace and these folders read-only")
            .flag(&Profile::hasReadOnlyRoot),
        field("tmpfs", "Files", "In memory", "/tmp:64m")
            .list(&Profile::memoryFolders, addMemoryFolder,
                  [](const auto &folder) { return folder.first + ":" + sizeInFull(folder.second); }),
        field("mounts", "Files", "Mounts", "~/datasets:/data, read-only unless it ends in :rw")
            .list(&Profile::mounts, addMount,
                  [](const ProfileMount &mount) {
                      return mount.source + ":" + mount.target + (mount.isWritable ? ":rw" : "");
                  }),
        field("project", "Files", "Work in the folder's git repository, at its own path").flag(&Profile::mountsProject),
        field("environment", "Running", "Environment", "NAME=value")
            .list(&Profile::environment, addVariable,
                  [](const auto &variable) { return variable.first + "=" + variable.second; }),
        field("init", "Running", "Run an init process, which reaps ended processes").flag(&Profile::hasInit),
        field("remove_on_stop", "Running", "Remove the sandbox when it stops").flag(&Profile::removedOnStop),
    };
}

} // namespace

std::span<const ProfileField> profileFields()
{
    static const std::vector<ProfileField> fields = describeProfileFields();
    return fields;
}

Result<void> setProfileField(Profile &profile, std::string_view key, std::string_view text)
{
    const auto field = std::ranges::find(profileFields(), lowercase(trimmed(key)), &ProfileField::key);
    if (field == profileFields().end())
        return fail(ErrorKind::Invalid, "“" + printable(key) + "” is not a known setting.");
    const bool isPlain = isUtf8(text) && !contains(text, {"\0", 1});
    const Result<void> set = isPlain ? field->set(profile, trimmed(text)) : notA(text, "text");
    if (!set)
        return fail(ErrorKind::Invalid, fmt::format("{}: {}", field->key, set.error().text()));
    return {};
}

Result<NetworkAccess> allowlistOf(const std::vector<std::string> &entries, NetworkAccess::Kind kind)
{
    Profile profile{.network = {kind}};
    SP_TRY(std::ranges::find(profileFields(), "allowlist", &ProfileField::key)->set(profile, joined(entries, "\n")));
    SP_TRY(checkProfile(profile));
    return profile.network;
}

Result<void> checkProfile(const Profile &profile)
{
    const bool hasList = !profile.network.allowlist.empty();
    if (hasList && !profile.network.hasAllowlist())
        return fail(ErrorKind::Invalid, "There is an allowlist, so the network must be “allowlist” or “ask”.");
    if (!hasList && profile.network.kind == NetworkAccess::Allowlist)
        return fail(ErrorKind::Invalid, "The allowlist is empty. For no network, choose none.");
    std::multiset<std::string> places = {"/workspace"};
    for (const auto &[place, size] : profile.memoryFolders)
        places.insert(place);
    for (const ProfileMount &mount : profile.mounts)
        places.insert(mount.target);
    if (const auto twice = std::ranges::adjacent_find(places); twice != places.end())
        return fail(ErrorKind::Invalid,
                    printable(*twice)
                        + (*twice == "/workspace" ? " is reserved for the workspace." : " is given twice."));
    return {};
}

} // namespace sandpiper
